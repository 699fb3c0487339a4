package edits

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
)

func isJVMSource(name string) bool {
	return slices.Contains([]string{".java", ".kt", ".scala", ".groovy"}, filepath.Ext(name))
}

// jvmBenchmarks finds the classes that differ, or that name one which does. A benchmark
// method that only one side has makes no difference to the others.
func jvmBenchmarks(dirs [2]string, files []string) func(measure.ID) bool {
	sources, edited := map[string][]string{}, map[string]bool{}
	for _, name := range files {
		class := strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
		base, head := members(read(dirs[0], name)), members(read(dirs[1], name))
		if len(base) > 0 && len(head) > 0 {
			sources[class] = append(sources[class], slices.Concat(head...)...)
			if !slices.Equal(sharedWith(base, head), sharedWith(head, base)) {
				edited[class] = true
			}
		}
	}
	isEdited := func(word string) bool { return edited[word] }
	for known := 0; known < len(edited); {
		known = len(edited)
		for class, words := range sources {
			if slices.ContainsFunc(words, isEdited) {
				edited[class] = true
			}
		}
	}
	return func(id measure.ID) bool {
		own := lists.Filter(strings.Split(id.Name, "."), func(part string) bool { return sources[part] != nil })
		return slices.ContainsFunc(own, isEdited) || len(own) == 0 && len(edited) > 0
	}
}

// jvmToken matches a comment, a literal, a word or a mark.
var jvmToken = regexp.MustCompile(`//.*|(?s:/\*.*?\*/|""".*?""")|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|@?[\pL\pN_$]+|\S`)

// members divides a file's tokens into its imports and its classes' members.
func members(source string) (found [][]string) {
	var member []string
	depth := 0
	for _, token := range jvmToken.FindAllString(source, -1) {
		switch {
		case strings.HasPrefix(token, "//") || strings.HasPrefix(token, "/*"):
			continue
		case token == "{" || token == "(":
			depth++
		case token == "}" || token == ")":
			depth--
		}
		member = append(member, token)
		if depth <= 1 && (token == "{" || token == ";" || token == "}") {
			found, member = append(found, member), nil
		}
	}
	if member != nil {
		found = append(found, member)
	}
	return found
}

// sharedWith returns a file's tokens, without the imports and benchmarks whose names another lacks.
func sharedWith(file, other [][]string) []string {
	names := lists.Map(other, optionalName)
	return slices.Concat(lists.Filter(file, func(member []string) bool {
		return slices.Contains(names, optionalName(member)) || optionalName(member) == ""
	})...)
}

// optionalName returns the name of a Java import or benchmark method, or "" for any other member.
func optionalName(member []string) string {
	switch {
	case member[0] == "import" && member[len(member)-1] == ";":
		return "import " + member[len(member)-2]
	case (strings.HasPrefix(member[0], "@") || member[0] == "public") && slices.Contains(member, "@Benchmark"):
		for i := 1; i < len(member); i++ {
			if member[i] == "(" && !strings.HasPrefix(member[i-1], "@") {
				return member[i-1]
			}
		}
	}
	return ""
}
