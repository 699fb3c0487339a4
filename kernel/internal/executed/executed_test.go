package executed

import (
	"testing"

	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

func TestAReportBearsTheDayOfItsMeasurements(t *testing.T) {
	notebook, err := ipynb.Parse("old", []byte(`{"nbformat": 4, "cells": [{"cell_type": "code", "source": "%ab a b", "execution_count": 1,
		"outputs": [{"output_type": "display_data", "data": {"application/vnd.perfnb+json":
		{"raw": {"format": "measurements", "data": {"set": {"design": {"started": "2021-03-04T10:00:00Z"}}}}}}}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	if r, err := New(notebook, "old", ""); err != nil || r.Document.Date != "2021-03-04" {
		t.Errorf("the date is %q (%v)", r.Document.Date, err)
	}
}
