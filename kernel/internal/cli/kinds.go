package cli

// Each kind of benchmark registers itself with package kind.
import (
	_ "github.com/perfnb/perfnb/runners/command" // --cmd
	_ "github.com/perfnb/perfnb/runners/gobench" // --go
	_ "github.com/perfnb/perfnb/runners/jmh"     // --jmh
)
