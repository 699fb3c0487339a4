package kind

import (
	"fmt"
	"strconv"
	"strings"
)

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
