package cli

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/kernel/internal/lab"
	"github.com/perfnb/perfnb/kernel/internal/library"
	"github.com/perfnb/perfnb/kernel/internal/server"
	"github.com/perfnb/perfnb/kernel/internal/session"
)

// kernelCommand is what Jupyter runs.
func kernelCommand(e *env) *cobra.Command {
	var installedPath string
	cmd := &cobra.Command{
		Use:    "kernel CONNECTION_FILE",
		Short:  "Serve a Jupyter front end",
		Hidden: true,
		// `jupyter run` and some editors append arguments of their own.
		Args:               cobra.MinimumNArgs(1),
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(_ *cobra.Command, args []string) error {
			if err := lab.RestoreEnvironment(installedPath); err != nil {
				return err
			}
			e.Settings.Interactive = true
			if name := os.Getenv("JPY_SESSION_NAME"); filepath.Ext(name) == ".ipynb" {
				e.Settings.Cell.Notebook = filepath.Base(name)
			}
			commands := &magics{settings: e.Settings, home: filepath.Dir(e.Settings.Store)}
			return server.Serve(args[0], session.Options{Settings: e.Settings, Commands: commands})
		},
	}
	cmd.Flags().StringVar(&installedPath, "path", "", "`folders` to search for programs after those on the PATH")
	return cmd
}

func installCommand(e *env) *cobra.Command {
	var prefix string
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Register the kernel with Jupyter and VS Code",
		Long: "Register the kernel with Jupyter and VS Code, under the name perfnb. It remembers this shell's PATH,\n" +
			"so that it finds Go and the JDK however it is started. Run this again if you move them or perfnb.",
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			dir, err := lab.InstallKernel(prefix)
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

func labCommand(e *env) *cobra.Command {
	var ip net.IP
	var port int
	var noBrowser bool
	cmd := &cobra.Command{
		Use:   "lab [FOLDER] [-- JUPYTER_OPTION...]",
		Short: "Open JupyterLab with the kernel and the bundled notebooks",
		Long: "Open JupyterLab in a folder (by default this one), with copies of the bundled notebooks in " + lab.NotebookFolder + ".\n" +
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
			command, err := lab.Command(cmd.Context(), func(message string) { fmt.Fprintln(e.Stderr, message) })
			if err != nil {
				return err
			}
			if noBrowser {
				command = append(command, "--no-browser")
			}
			return lab.Exec(e.Stdout, append(command, extra...), strings.Join(args, ""), ip, port)
		},
	}
	cmd.Flags().IPVar(&ip, "ip", net.ParseIP(lab.Loopback), "listen on this `address`; in a container, 0.0.0.0")
	cmd.Flags().IntVar(&port, "port", 0, "listen on this `port` (default: the first free one from 8888)")
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the address to open")
	return cmd
}
