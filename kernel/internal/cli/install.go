package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/internal/atomicfile"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/kernel/internal/library"
)

func init() { register(shell, installCommand) }

func installCommand(e *env) *cobra.Command {
	var prefix string
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Register the kernel with Jupyter and VS Code",
		Long: "Register the kernel with Jupyter and VS Code, under the name perfnb. It remembers this shell's PATH,\n" +
			"so that it finds Go and the JDK however it is started. Run this again if you move them or perfnb.",
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			dir, err := installKernel(prefix)
			if err != nil {
				return err
			}
			fmt.Fprintf(e.Stdout, "Registered the kernel %q in %s.\nChoose %q in Jupyter or VS Code, or run `perfnb lab`.\n",
				ipynb.KernelName, dir, ipynb.DisplayName)
			if _, err := exec.LookPath("go"); err != nil {
				fmt.Fprintln(e.Stderr, "Magics will work, but", library.ErrNoGo)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&prefix, "prefix", "", "register it under this `folder`, such as a virtual environment, instead of for this user")
	return cmd
}

// installKernel writes the kernel's specification and returns its folder.
func installKernel(prefix string) (dir string, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot register the kernel: %w; choose another place with --prefix or JUPYTER_DATA_DIR", err)
		}
	}()
	if dir = filepath.Join(prefix, "share", "jupyter"); prefix == "" {
		if dir, err = jupyterDataDir(); err != nil {
			return "", err
		}
	}
	if dir, err = filepath.Abs(filepath.Join(dir, "kernels", ipynb.KernelName)); err != nil {
		return "", err
	}
	program, err := lastingExecutable(dir)
	if err != nil {
		return "", err
	}
	spec, err := json.MarshalIndent(map[string]any{
		"argv":           []string{program, "kernel", "--path=" + os.Getenv("PATH"), "{connection_file}"},
		"display_name":   ipynb.DisplayName,
		"language":       "go",
		"interrupt_mode": "message",
	}, "", "  ")
	if err != nil {
		return "", err
	}
	return dir, atomicfile.Write(filepath.Join(dir, "kernel.json"), append(spec, '\n'), 0o644)
}

// jupyterDataDir follows jupyter_core.paths.jupyter_data_dir.
func jupyterDataDir() (string, error) {
	if dir := os.Getenv("JUPYTER_DATA_DIR"); dir != "" {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	if runtime.GOOS == "darwin" {
		return filepath.Join(home, "Library", "Jupyter"), err
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "jupyter"), err
}

// lastingExecutable returns this program's path. Under `go run`, which leaves
// its program in a temporary place, it is that of a copy in dir.
func lastingExecutable(dir string) (string, error) {
	program, err := os.Executable()
	if err != nil || !strings.Contains(program, string(filepath.Separator)+"go-build") {
		return program, err
	}
	data, err := os.ReadFile(program)
	if err != nil {
		return "", err
	}
	program = filepath.Join(dir, "perfnb")
	return program, atomicfile.Write(program, data, 0o755)
}
