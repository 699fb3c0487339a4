package main

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/internal/scrub"
)

func TestOnlyNoiseIsAWarning(t *testing.T) {
	for body, want := range map[string]int{
		`"rows": [{}], "hypotheses": [{"result": "inconclusive"}]`:                        statusInconclusive,
		`"rows": [{}], "omitted": [{"reason": "broken"}, {"reason": "added"}]`:            statusInconclusive,
		`"rows": [{}], "omitted": [{"reason": "excluded"}, {"reason": "missing"}]`:        statusFail,
		`"rows": [{}], "hypotheses": [{"result": "refuted"}, {"result": "inconclusive"}]`: statusFail,
		`"rows": [{}], "experiments": [{"unlike": ["Sum"]}]`:                              statusFail,
		`"rows": [], "omitted": [{"reason": "broken"}]`:                                   statusFail,
	} {
		var found bundleReport
		must(t, json.Unmarshal([]byte(`{"verdict": "INCONCLUSIVE", `+body+`}`), &found))
		if status, notice := found.result("").decide(inputs{}); status != want || notice == "" {
			t.Errorf("%s: status %d with %q, want %d with a notice", body, status, notice, want)
		}
	}
}

func TestALongErrorFitsTheSummary(t *testing.T) {
	markdown := errorResult(errors.New("it broke\n" + strings.Repeat("é\n", 1<<20) + "the cause")).markdown
	if len(markdown) > 1<<20 || !strings.Contains(markdown, "it broke") || !strings.HasSuffix(markdown, "the cause\n") {
		t.Errorf("got %d bytes, want the first line and the end within 1 MiB", len(markdown))
	}
}

func TestOnlyQuotesAndSpaceAreSpecialInArgs(t *testing.T) {
	got, err := splitWords("--bench ^A\\.b$\n --jmh build/*.jar --go-flags '' --cmd=\"sh -c 'a  b'\"")
	want := []string{"--bench", `^A\.b$`, "--jmh", "build/*.jar", "--go-flags", "", "--cmd=sh -c 'a  b'"}
	if must(t, err); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnErrorIsPublishedWithoutSecrets(t *testing.T) {
	const mark = "zq"
	t.Setenv("DEPLOY_TOKEN", mark+`from"env`)
	err := errors.New("fetching https://ci:" + mark + "remote@example.org/a failed\nrefused " + mark + `typed1 and "` + mark + `from\"env"`)
	if r := errorResult(err, "--cmd", "app --api-key "+mark+"typed1"); strings.Contains(r.markdown+r.finding, mark) || !strings.Contains(r.markdown, "example.org/a failed") {
		t.Errorf("got %+v", r)
	}
}

func TestTheJobsLogIsScrubbedHoweverItIsCut(t *testing.T) {
	const mark = "zq"
	t.Setenv("DEPLOY_TOKEN", mark+"from-env")
	key := "-----BEGIN RSA " + "PRIVATE KEY-----\n" + strings.Repeat(mark+"A1b2C3d4E5f6G7\n", 8) + "-----END RSA " + "PRIVATE KEY-----\n"
	var out strings.Builder
	log := &jobLog{out: &out, log: scrub.NewLog("--cmd", "app --api-key "+mark+"typed1")}
	for piece := range slices.Chunk([]byte("building\n"+key+"https://ci:"+mark+"remote@example.org\n"+mark+"remote "+mark+"from-env\nrefused "+mark+"typed1"), 3) {
		_, _ = log.Write(piece)
	}
	if log.flush(len(log.held)); strings.Contains(out.String(), mark) || !strings.HasSuffix(out.String(), "refused $API_KEY") {
		t.Errorf("the log is %q", &out)
	}
}
