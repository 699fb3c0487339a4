package bundle

import "regexp"

var outputFlag = regexp.MustCompile(`^(-o\S+|--output=.*|--(json|markdown|keep-private)(=.*)?)$`)

// firstReleaseCell returns the cell that the first release wrote for a command. It
// dropped whatever looked like an output flag, so it serves only to verify.
func firstReleaseCell(command []string) string {
	var kept []string
	for i := 0; i < len(command); i++ {
		switch word := command[i]; {
		case word == "--":
			return oneOffCell(append(kept, command[i:]...), "")
		case word == "-o" || word == "--output":
			i++
		case !outputFlag.MatchString(word):
			kept = append(kept, word)
		}
	}
	return oneOffCell(kept, "")
}
