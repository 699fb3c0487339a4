package cli

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/internal/atomicfile"
	"github.com/perfnb/perfnb/kernel/internal/library"
	"github.com/perfnb/perfnb/notebooks"
)

func init() { register(shell, labCommand) }

const (
	// labCopies is the folder that receives the bundled notebooks.
	labCopies  = "perfnb-notebooks"
	labAddress = "127.0.0.1"
	labPort    = 8888
)

func labCommand(e *env) *cobra.Command {
	var ip net.IP
	var port int
	var noBrowser bool
	cmd := &cobra.Command{
		Use:   "lab [FOLDER] [-- JUPYTER_OPTION...]",
		Short: "Open JupyterLab with the kernel and the bundled notebooks",
		Long: "Open JupyterLab in a folder (by default this one), with copies of the bundled notebooks in " + labCopies + ".\n" +
			"A copy that is already there is never replaced. If JupyterLab is not installed, it is set up once in a\n" +
			"private virtual environment. It asks for a token, and listens on this machine only unless given --ip.",
		RunE: func(cmd *cobra.Command, args []string) error {
			var extra []string
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, extra = args[:dash], args[dash:]
			}
			if len(args) > 1 {
				return errors.New("lab takes one folder; put options for Jupyter after --")
			}
			root, err := filepath.Abs(strings.Join(args, ""))
			if err != nil {
				return err
			}
			command, err := library.JupyterLab(cmd.Context(), func(message string) { fmt.Fprintln(e.Stderr, message) })
			if err != nil {
				return err
			}
			if noBrowser {
				command = append(command, "--no-browser")
			}
			return openLab(e, append(command, extra...), root, ip, port)
		},
	}
	cmd.Flags().IPVar(&ip, "ip", net.ParseIP(labAddress), "listen on this `address`; in a container, 0.0.0.0")
	cmd.Flags().IntVar(&port, "port", 0, "listen on this `port` (default: the first free one from 8888)")
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the address to open")
	return cmd
}

// openLab replaces this process with JupyterLab, which then has the terminal
// and Ctrl-C to itself.
func openLab(e *env, command []string, root string, ip net.IP, port int) error {
	port, err := freePort(ip, port)
	if err != nil {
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
	if _, err := installKernel(private); err != nil {
		return err
	}
	// The token goes in a file, since other users can read a command line.
	token, config := rand.Text(), filepath.Join(private, "config.json")
	data, err := json.Marshal(map[string]map[string]any{"IdentityProvider": {"token": token}})
	if err == nil {
		err = atomicfile.Write(config, data, 0o600)
	}
	if err != nil {
		return err
	}
	command = append(command, "--config="+config, "--ip="+ip.String(), "--port="+strconv.Itoa(port),
		"--ServerApp.port_retries=0", "--ServerApp.root_dir="+root, "--LabApp.default_url="+page,
		"--MappingKernelManager.default_kernel_name=perfnb", "--log-level=WARN", "--allow-root")
	search := append([]string{filepath.Join(private, "share", "jupyter")}, filepath.SplitList(os.Getenv("JUPYTER_PATH"))...)
	err = errors.Join(os.Setenv("JUPYTER_PATH", strings.Join(search, string(filepath.ListSeparator))), os.Chdir(root))
	if err != nil {
		return err
	}
	if ip.IsUnspecified() {
		ip = net.ParseIP(labAddress) // A browser cannot open "every address".
	}
	fmt.Fprintf(e.Stdout, "JupyterLab is starting. Open http://%s%s?token=%s\nPress Ctrl-C twice to stop it.\n",
		net.JoinHostPort(ip.String(), strconv.Itoa(port)), page, token)
	return fmt.Errorf("cannot start JupyterLab: %w", syscall.Exec(command[0], command, os.Environ()))
}

// freePort checks the port that was asked for, or finds one if that is 0.
func freePort(ip net.IP, asked int) (int, error) {
	first, last := asked, asked
	if asked == 0 {
		first, last = labPort, labPort+100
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
	if err := os.MkdirAll(filepath.Join(root, labCopies), 0o755); err != nil {
		return "", err
	}
	for _, name := range notebooks.Names() {
		path := filepath.Join(root, labCopies, name+".ipynb")
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		data, _ := notebooks.Read(name)
		if err := atomicfile.Write(path, data, 0o644); err != nil {
			return "", err
		}
		if name == "quickstart" {
			page = "/lab/tree/" + labCopies + "/quickstart.ipynb"
		}
	}
	return page, nil
}
