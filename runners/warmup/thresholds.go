package warmup

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/montanaflynn/stats"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/steady"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

const thresholdsFact = "JIT thresholds"

// thresholdFlag matches a threshold in -XX:+PrintFlagsFinal, and in our fact.
var thresholdFlag = regexp.MustCompile(`\b(Tier[34](?:Invocation|MinInvocation|Compile|BackEdge)Threshold) *:?= *(\d+)`)

func thresholdFacts(flags string) []measure.Fact {
	found := lists.Map(thresholdFlag.FindAllStringSubmatch(flags, -1), func(m []string) string { return m[1] + "=" + m[2] })
	if found == nil {
		return nil
	}
	return []measure.Fact{{Name: thresholdsFact, Value: strings.Join(found, " ")}}
}

// prediction is the batch in which a compilation's threshold is first met.
type prediction struct {
	method, tier string
	osr          bool
	rule         string
	batch        float64
}

// predict applies HotSpot's tiered policy to two methods: the callee, which each
// batch calls `calls` times, and batch itself, which loops as many times.
func predict(flag map[string]float64, callee string, calls float64) []prediction {
	var predictions []prediction
	for _, tier := range []string{"3", "4"} {
		value := func(name string) float64 { return flag["Tier"+tier+name+"Threshold"] }
		rule := func(name string) string {
			return fmt.Sprintf("Tier%s%sThreshold = %s", tier, name, report.Digits(value(name), 1))
		}
		whole := prediction{"batch", tier, false, rule("MinInvocation"), value("MinInvocation")}
		if n := value("Compile") / (calls + 1); n > whole.batch {
			whole.rule, whole.batch = rule("Compile"), n
		}
		if n := value("Invocation"); n < whole.batch {
			whole.rule, whole.batch = rule("Invocation"), n
		}
		predictions = append(predictions,
			prediction{callee, tier, false, rule("Invocation"), value("Invocation") / calls},
			prediction{"batch", tier, true, rule("BackEdge"), value("BackEdge") / calls}, whole)
	}
	return predictions
}

// began returns the batch in which a process began the predicted compilation.
func (p prediction) began(s steady.Series) (int, bool) {
	for _, e := range s.Events {
		if e.Kind == steady.Compiling && strings.HasSuffix(e.Name, "::"+p.method) &&
			strings.Contains(e.Detail, "tier "+p.tier) && strings.Contains(e.Detail, "OSR") == p.osr {
			return e.Iteration, true
		}
	}
	return 0, false
}

// Thresholds sets the JVM's own tier thresholds against the batches in which
// compilation began, for a Java workload on a set's first arm. The callee is the
// method that batch calls, such as "mix" or "run".
func Thresholds(set *measure.Set, callee string) report.Block {
	block := report.Block{Title: "Thresholds and compilations", Experiment: set.Name}
	flag := map[string]float64{}
	for _, m := range thresholdFlag.FindAllStringSubmatch(measure.FactValue(set.Environment, thresholdsFact), -1) {
		flag[m[1]], _ = strconv.ParseFloat(m[2], 64)
	}
	calls, err := strconv.ParseFloat(measure.FactValue(set.Subject, callsFact), 64)
	if err != nil || len(flag) == 0 || len(set.Rows) == 0 || set.Rows[0].Find("time", set.Arms[0].Name) == nil {
		block.Prose = show.Paragraphs("These measurements are not of a Java workload on HotSpot, so they have no thresholds.")
		return block
	}
	times := set.Rows[0].Find("time", set.Arms[0].Name)
	processes := lists.Map(times.Processes, func(p measure.Process) steady.Series {
		s, _ := steady.Process(times.Metric, p, steady.Options{})
		return s
	})
	block.Table = show.Table(0, "compilation", "threshold", "#met in batch", "#began in batch", "#range", "#processes")
	for _, p := range predict(flag, callee, calls) {
		var began []float64
		for _, s := range processes {
			if batch, ok := p.began(s); ok {
				began = append(began, float64(batch))
			}
		}
		name := p.method + ", tier " + p.tier
		if p.osr {
			name += ", OSR"
		}
		median, span := report.Text("never"), report.Cell{}
		if middle, err := stats.Median(began); err == nil {
			median = report.Count(int(math.Ceil(middle)))
			span = report.Value(slices.Min(began), report.Digits(slices.Min(began), 1)+" to "+report.Digits(slices.Max(began), 1))
		}
		block.Table.Rows = append(block.Table.Rows, []report.Cell{
			report.Text(name), report.Text(p.rule), report.Count(int(math.Ceil(p.batch))), median, span,
			report.Value(float64(len(began)), fmt.Sprintf("%d of %d", len(began), len(processes))),
		})
	}
	block.Caption = "Met in batch is worked out from the threshold alone, and began in batch is the median over processes. " +
		"The JVM looks at its counters only now and then, counts for tier 4 only in tier-3 code, and queues the work for another thread. " +
		"Its policy has shortcuts too, so a compilation may also come sooner."
	return block
}
