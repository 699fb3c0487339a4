// Package lab registers the kernel with Jupyter, and starts JupyterLab.
package lab

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/perfnb/perfnb/internal/atomicfile"
	"github.com/perfnb/perfnb/kernel/internal/library"
	"github.com/perfnb/perfnb/notebooks"
	"github.com/perfnb/perfnb/runners/process"
)

const (
	// NotebookFolder receives the copies of the bundled notebooks.
	NotebookFolder = "perfnb-notebooks"
	// Loopback is the address that only this machine can reach.
	Loopback   = "127.0.0.1"
	firstPort  = 8888
	pipPackage = "jupyterlab>=4,<5"
)

// Exec replaces this process with JupyterLab's command, which then has the terminal
// and Ctrl-C to itself. It serves the folder root, on any free port if port is 0,
// and prints the address to open on out.
func Exec(out io.Writer, command []string, root string, ip net.IP, port int) error {
	root, err := filepath.Abs(root)
	if err != nil {
		return err
	}
	if port, err = freePort(ip, port); err != nil {
		return err
	}
	page, err := copyNotebooks(root)
	if err != nil {
		return fmt.Errorf("cannot copy the bundled notebooks: %w; give lab a folder that you can write", err)
	}
	private, err := library.CacheDir(filepath.Join("lab", strconv.Itoa(port)))
	if err != nil {
		return err
	}
	if _, err := InstallKernel(private); err != nil {
		return err
	}
	// The token goes in a file, since other users can read a command line.
	token, config := rand.Text(), filepath.Join(private, "config.json")
	if err := atomicfile.Write(config, fmt.Appendf(nil, `{"IdentityProvider":{"token":%q}}`, token), 0o600); err != nil {
		return err
	}
	command = append(command, "--config="+config, "--ip="+ip.String(), "--port="+strconv.Itoa(port),
		"--ServerApp.port_retries=0", "--ServerApp.root_dir="+root, "--LabApp.default_url="+page,
		"--MappingKernelManager.default_kernel_name=perfnb", "--log-level=WARN", "--allow-root")
	search := append([]string{filepath.Join(private, "share", "jupyter")}, filepath.SplitList(os.Getenv("JUPYTER_PATH"))...)
	if err := errors.Join(os.Setenv("JUPYTER_PATH", strings.Join(search, string(filepath.ListSeparator))), os.Chdir(root)); err != nil {
		return err
	}
	if ip.IsUnspecified() {
		ip = net.ParseIP(Loopback) // A browser cannot open "every address".
	}
	fmt.Fprintf(out, "JupyterLab is starting. Open http://%s%s?token=%s\nPress Ctrl-C twice to stop it.\n",
		net.JoinHostPort(ip.String(), strconv.Itoa(port)), page, token)
	return fmt.Errorf("cannot start JupyterLab: %w", syscall.Exec(command[0], command, os.Environ()))
}

// freePort checks the port that was asked for, or finds one if that is 0.
func freePort(ip net.IP, asked int) (int, error) {
	first, last := asked, asked
	if asked == 0 {
		first, last = firstPort, firstPort+100
	}
	var err error
	for port := first; port <= last; port++ {
		var listener net.Listener
		if listener, err = net.Listen("tcp", net.JoinHostPort(ip.String(), strconv.Itoa(port))); err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("%w; choose another with --port or --ip", err)
}

// copyNotebooks adds the bundled notebooks that a folder lacks. It returns the
// page to open: the quickstart the first time, and later wherever the user was.
func copyNotebooks(root string) (page string, err error) {
	page = "/lab"
	if err := os.MkdirAll(filepath.Join(root, NotebookFolder), 0o755); err != nil {
		return "", err
	}
	for _, name := range notebooks.Names() {
		path := filepath.Join(root, NotebookFolder, name+".ipynb")
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		data, _ := notebooks.Read(name)
		if err := atomicfile.Write(path, data, 0o644); err != nil {
			return "", err
		}
		if name == "quickstart" {
			page = "/lab/tree/" + NotebookFolder + "/quickstart.ipynb"
		}
	}
	return page, nil
}

// Command returns the command that starts the user's JupyterLab. If there is
// none it installs a private one, and says so.
func Command(ctx context.Context, say func(string)) ([]string, error) {
	if path, err := exec.LookPath("jupyter-lab"); err == nil {
		return []string{path}, nil
	}
	dir, err := library.CacheDir("jupyterlab")
	if err != nil {
		return nil, err
	}
	private := []string{filepath.Join(dir, "bin", "python"), "-m", "jupyterlab"}
	// The marker is written last, so an installation that was cut short is repeated.
	marker := filepath.Join(dir, "installed")
	if _, err := os.Stat(marker); err == nil {
		if _, err := os.Stat(private[0]); err == nil {
			return private, nil
		}
	}
	python, err := exec.LookPath("python3")
	if err != nil {
		return nil, errors.New("JupyterLab needs Python 3, which is not on the PATH; install it, or use `perfnb run`, which does without")
	}
	say("setting up JupyterLab in " + dir + " (first use only; it takes a minute or so)")
	if _, err := process.Run(ctx, process.Command{Args: []string{python, "-m", "venv", "--clear", dir}}); err != nil {
		return nil, fmt.Errorf("cannot make a virtual environment (on Debian and Ubuntu, install python3-venv): %w", err)
	}
	if _, err := process.Run(ctx, process.Command{Args: []string{private[0], "-m", "pip", "install", "--quiet", pipPackage}}); err != nil {
		return nil, fmt.Errorf("cannot install JupyterLab; check pip's access to its package index: %w", err)
	}
	return private, os.WriteFile(marker, nil, 0o644)
}
