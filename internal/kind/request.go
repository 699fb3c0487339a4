package kind

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfnb/perfnb/runners/process"
)

// BodyLine is the cell's line on which a cell magic's body starts.
const BodyLine = 2

// Request holds what every kind is told by the flags or the cell.
type Request struct {
	// Values are those of the kind's own flag, and Passed the arguments after --.
	Values, Passed []string
	Name, Bench    string
	// Arms names the arms, and Revisions says that they are two git revisions.
	Arms      []string
	Revisions bool
	Params    map[string][]string
	Env       []string
	// Time is how long a process should measure, if the user chose.
	Time, Timeout time.Duration
	// Body is a cell's source, and Variables holds its notebook's parameters.
	Body      string
	Variables map[string]string
}

// PerArm is a flag that is given once for all arms, or once for each.
type PerArm struct {
	Flag   string
	Values []string
}

// CountArms returns how many arms there are, or the remedy if there is only one.
func (r Request) CountArms(remedy string, lists ...PerArm) (int, error) {
	count := 2
	if !r.Revisions {
		count = len(slices.MaxFunc(lists, func(a, b PerArm) int { return len(a.Values) - len(b.Values) }).Values)
	}
	if count < 2 {
		return 0, errors.New("there is nothing to compare with; " + remedy)
	}
	for _, list := range lists {
		if n := len(list.Values); n > 1 && n != count {
			return 0, fmt.Errorf("%s is given %d times for %d arms; give it once, or once for each", list.Flag, n, count)
		}
	}
	if len(r.Arms) > 0 && (len(r.Arms) != count || slices.Contains(r.Arms, "")) {
		return 0, fmt.Errorf("--arms needs a name for each of the %d arms, with commas between", count)
	}
	return count, nil
}

// Variation ends a title with the benchmarks chosen and the flags that make arms.
func (r Request) Variation(lists ...[]string) (text string) {
	if r.Bench != "" {
		text = " matching " + r.Bench
	}
	for _, values := range lists {
		if len(values) > 1 {
			text += ", " + Against(values)
		}
	}
	return text
}

// ForArm returns an arm's value of a flag, or the zero value if there is none.
func ForArm[T any](values []T, arm int) (value T) {
	if len(values) > 0 {
		value = values[min(arm, len(values)-1)]
	}
	return value
}

// In ends a title with the place of its benchmarks, unless that is the current folder.
func In(place string) string {
	if place == "." {
		return ""
	}
	return " in " + place
}

// Against makes a title of what tells the arms apart.
func Against(values []string) string {
	values = slices.Clone(values)
	for i, v := range values {
		if values[i] = strings.Join(strings.Fields(v), " "); values[i] == "" {
			values[i] = "defaults"
		}
	}
	return strings.Join(values, " vs ")
}

// SplitEach splits each line into words, as a shell would.
func SplitEach(lines []string) (lists [][]string, err error) {
	for _, line := range lines {
		words, err := process.Split(line)
		if err != nil {
			return nil, err
		}
		lists = append(lists, words)
	}
	return lists, nil
}

// ParseParams reads the values of --param.
func ParseParams(scans []string) (map[string][]string, error) {
	params := map[string][]string{}
	for _, scan := range scans {
		name, list, ok := strings.Cut(scan, "=")
		if !ok || name == "" || list == "" {
			return nil, fmt.Errorf("--param takes a name and its values, such as size=10,1000, not %q", scan)
		}
		for item := range strings.SplitSeq(list, ",") {
			values, err := expandRange(item)
			if err != nil {
				return nil, fmt.Errorf("--param %s: %w", scan, err)
			}
			params[name] = append(params[name], values...)
		}
	}
	return params, nil
}

// expandRange turns FROM..TO[..STEP] into its integers, and leaves all else alone.
func expandRange(item string) (values []string, err error) {
	const longest = 1000
	var numbers []int64
	for part := range strings.SplitSeq(item, "..") {
		n, err := strconv.ParseInt(part, 10, 62) // narrow enough that sums cannot overflow
		if err != nil {
			return []string{item}, nil
		}
		numbers = append(numbers, n)
	}
	if len(numbers) == 1 {
		return []string{item}, nil
	}
	from, to, step := numbers[0], numbers[1], append(numbers, 1)[2]
	if len(numbers) > 3 || from > to || step < 1 || (to-from)/step >= longest {
		return nil, fmt.Errorf("a range must rise from its first number to its second, in at most %d steps of its third", longest)
	}
	for n := from; n <= to; n += step {
		values = append(values, strconv.FormatInt(n, 10))
	}
	return values, nil
}

// UsedVariables returns those that the Body reads as a shell would.
func (r Request) UsedVariables() map[string]string {
	used := maps.Clone(r.Variables)
	maps.DeleteFunc(used, func(name, _ string) bool {
		return !strings.Contains(r.Body, "$"+name) && !strings.Contains(r.Body, "${"+name)
	})
	return used
}
