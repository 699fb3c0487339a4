package strequal_test

import (
	"fmt"

	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/runners/strequal"
)

// A run of fewer rows keeps the hypotheses that those rows can test.
func ExampleEquals_Testable() {
	harness := strequal.Equals{Rows: "latin1/4096/equal"}
	kept, warnings := harness.Testable(
		verdict.Claim("S1").All(strequal.Latin1).Faster(),
		verdict.Claim("S2").All(strequal.Mixed).Faster(),
	)
	fmt.Println(kept[0].ID(), "is tested.", warnings[0].Warnings.Items[0].Message)
	// Output:
	// S1 is tested. The verdict leaves out S2, which the chosen rows cannot test.
}
