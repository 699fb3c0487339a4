package cli

// Each kind of benchmark registers itself with package kind.
import (
	_ "github.com/perfnb/perfnb/runners/cargo"       // --cargo
	_ "github.com/perfnb/perfnb/runners/command"     // --cmd
	_ "github.com/perfnb/perfnb/runners/gbench"      // --gbench
	_ "github.com/perfnb/perfnb/runners/gobench"     // --go
	_ "github.com/perfnb/perfnb/runners/interpreted" // %%bench python and node
	_ "github.com/perfnb/perfnb/runners/jmh"         // --jmh
	_ "github.com/perfnb/perfnb/runners/pytest"      // --pytest
)
