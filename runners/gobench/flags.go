package gobench

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/gobench/internal/pace"
	"github.com/perfnb/perfnb/runners/gobench/internal/testbin"
	"github.com/perfnb/perfnb/runners/internal/lockstep"
	"github.com/perfnb/perfnb/runners/internal/observe"
)

// testFlags is what GOFLAGS and the user's arguments ask of the test binaries.
type testFlags struct {
	bench, skip, benchtime string
	// procs holds the values of -cpu.
	procs []string
	// args holds the flags that are passed on as they are.
	args []string
}

var (
	ownFlag = regexp.MustCompile(`^--?(test\.)?(bench|benchtime|count|run|v)(=|$)`)
	// goflag is an entry of GOFLAGS, which may be quoted as a whole.
	goflag = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
)

func splitGOFLAGS(goflags string) []string {
	words := goflag.FindAllString(goflags, -1)
	for i, word := range words {
		if len(word) > 1 && (word[0] == '"' || word[0] == '\'') {
			words[i] = word[1 : len(word)-1]
		}
	}
	return words
}

// cutFlag splits "-name=value", and returns no name for a word that is no flag.
func cutFlag(word string) (name, value string, hasValue bool) {
	if !strings.HasPrefix(word, "-") {
		return "", "", false
	}
	return strings.Cut(strings.TrimLeft(word, "-"), "=")
}

// readTestFlags takes from GOFLAGS the flags of `go test` that bear on a
// benchmark's figures. The user's pattern and arguments override them.
func readTestFlags(goflags, bench string, args []string) (f testFlags, err error) {
	var cpu string
	for _, word := range splitGOFLAGS(goflags) {
		name, value, _ := cutFlag(word)
		switch name = strings.TrimPrefix(name, "test."); name {
		case "bench":
			f.bench = value
		case "benchtime":
			f.benchtime = value
		case "cpu":
			cpu = value
		case "skip":
			f.skip = value
		case "short", "parallel", "memprofilerate":
			f.args = append(f.args, "-test."+name+"="+cmp.Or(value, "true"))
		}
	}
	taken := map[string]*string{"test.cpu": &cpu, "test.skip": &f.skip}
	for i := 0; i < len(args); i++ {
		name, value, hasValue := cutFlag(args[i])
		switch {
		case ownFlag.MatchString(args[i]):
			return f, fmt.Errorf("%s cannot be passed on, because perfnb decides what each process runs; use --bench, --benchtime or --rounds", args[i])
		case taken[name] != nil && hasValue:
			*taken[name] = value
		case taken[name] != nil && i+1 < len(args):
			i++
			*taken[name] = args[i]
		default:
			f.args = append(f.args, args[i])
		}
	}
	for _, field := range strings.Fields(strings.ReplaceAll(cpu, ",", " ")) {
		n, err := strconv.Atoi(field)
		if err != nil || n <= 0 {
			return f, fmt.Errorf("-cpu takes a list of positive numbers, not %q", cpu)
		}
		f.procs = lists.AddNew(f.procs, strconv.Itoa(n))
	}
	f.bench = cmp.Or(bench, f.bench, ".")
	return f, cmp.Or(testbin.CheckPattern(f.bench), testbin.CheckPattern(f.skip))
}

// length says how long each process is. A chosen time overrides that of GOFLAGS.
func (f testFlags) length(chosen time.Duration, effort runners.Effort) (pace.Row, error) {
	row := timedRow(chosen, effort)
	if chosen > 0 || f.benchtime == "" {
		return row, nil
	}
	if d, _ := time.ParseDuration(f.benchtime); d > 0 {
		return timedRow(d, effort), nil
	}
	if digits, ok := strings.CutSuffix(f.benchtime, "x"); ok {
		row.Count, _ = strconv.Atoi(digits)
	}
	if row.Fixed = true; row.Count <= 0 {
		return row, fmt.Errorf("GOFLAGS has -benchtime=%s, which is neither a time nor a count such as 100x", f.benchtime)
	}
	return row, nil
}

// processTime is how long each process measures. Many short processes tell more
// than a few long ones, because most variation is between processes.
func processTime(effort runners.Effort) time.Duration {
	return cmp.Or(map[runners.Effort]time.Duration{runners.Quick: 50, runners.Thorough: 300}[effort], 100) * time.Millisecond
}

// timedRow returns a row whose processes take the chosen time, unless that is 0.
func timedRow(chosen time.Duration, effort runners.Effort) pace.Row {
	return pace.Row{Time: cmp.Or(chosen, processTime(effort)), Fixed: chosen > 0}
}

func lengthFact(row pace.Row) measure.Fact {
	fact := measure.Fact{Name: "Time measured in each process", Value: row.Time.String()}
	if row.Count > 0 {
		return measure.Fact{Name: "Iterations in each process", Value: strconv.Itoa(row.Count)}
	} else if !row.Fixed {
		fact.Value += ", or longer where a benchmark needs it"
	}
	return fact
}

// setPace has the suite measure its rows at the lengths that they choose.
func setPace(suite *runners.Suite, rows []*pace.Row, folders, trees []string) {
	suite.Observe = observe.Trial(folders, trees, func(ctx context.Context, row int) {
		for arm := range rows[row].Arms {
			_, _ = rows[row].Run(ctx, arm, "50ms")
		}
	})
	suite.Measure = func(ctx context.Context, row, arm int) ([]runners.Reading, error) {
		s, err := rows[row].Measure(ctx, arm)
		return s.Readings, err
	}
	suite.Calibrate = func(ctx context.Context, row int, stored map[string]string) (map[string]string, error) {
		return rows[row].Calibrate(ctx, stored)
	}
	suite.Postpone = func(_ context.Context, row int) bool { return rows[row].CanWait() }
	suite.Lengthen = func(ctx context.Context, row int) bool { return rows[row].Lengthen(ctx) }
	suite.Turns = func(ctx context.Context, row int) lockstep.Fit { return rows[row].Fit(ctx) }
	suite.Expected = func(row int) time.Duration { return rows[row].Expected() }
}
