package lab

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/atomicfile"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

// InstallKernel writes the kernel's specification under a prefix, or for this user
// if that is empty, and returns its folder.
func InstallKernel(prefix string) (dir string, err error) {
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
	program, err := permanentExecutable(dir)
	if err != nil {
		return "", err
	}
	spec, _ := json.MarshalIndent(map[string]any{ // Strings can always be written.
		"argv":           []string{program, "kernel", "--path=" + os.Getenv("PATH"), "{connection_file}"},
		"display_name":   ipynb.DisplayName,
		"language":       "go",
		"interrupt_mode": "message",
	}, "", "  ")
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

// permanentExecutable returns this program's path. Under `go run`, which leaves
// its program in a temporary place, it is that of a copy in dir.
func permanentExecutable(dir string) (string, error) {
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

// RestoreEnvironment makes up for a front end that was started from a desktop
// or as a service, with little of the user's environment. installedPath is the
// PATH that [InstallKernel] recorded.
func RestoreEnvironment(installedPath string) error {
	if account, err := user.Current(); err == nil && os.Getenv("HOME") == "" {
		if err := os.Setenv("HOME", account.HomeDir); err != nil {
			return err
		}
	}
	path := filepath.SplitList(os.Getenv("PATH"))
	for _, dir := range append(filepath.SplitList(installedPath), "/usr/local/go/bin", "/usr/bin", "/bin") {
		if _, err := os.Stat(dir); err == nil && filepath.IsAbs(dir) && !slices.Contains(path, dir) {
			path = append(path, dir)
		}
	}
	return os.Setenv("PATH", strings.Join(path, string(filepath.ListSeparator)))
}
