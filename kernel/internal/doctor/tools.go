// Package doctor finds out what a host has, and how finely it can measure.
package doctor

import (
	"bytes"
	"context"
	"regexp"
	"sync"
	"time"

	"github.com/perfnb/perfnb/internal/ansi"
	"github.com/perfnb/perfnb/internal/kind"
	"github.com/perfnb/perfnb/runners/process"
)

// Tool is a program as this host has it.
type Tool struct {
	kind.Tool
	// Version is empty if the tool is missing or does not run.
	Version string `json:"version"`
}

// commonTools are those that belong to no particular kind of benchmark.
var commonTools = []kind.Tool{
	{Name: "git", Use: "ab --git", Remedy: "install git", VersionCommand: []string{"git", "--version"}},
	{Name: "Node.js", Use: "JavaScript workloads", Remedy: "install Node.js", VersionCommand: []string{"node", "--version"}},
	{Name: "npm", Use: "charts that are interactive offline", Remedy: "install npm", VersionCommand: []string{"npm", "--version"}},
	{Name: "JupyterLab", Use: "interactive notebooks", Remedy: "perfnb lab sets it up", VersionCommand: []string{"jupyter-lab", "--version"}},
}

var versionPattern = regexp.MustCompile(`\d+(\.\d+)*`)

// findTools asks each tool for its version.
func findTools(ctx context.Context) []Tool {
	var needed []kind.Tool
	for _, k := range kind.All() {
		needed = append(needed, k.Tools...)
	}
	needed = append(needed, commonTools...)
	tools := make([]Tool, len(needed))
	var group sync.WaitGroup
	for i := range tools {
		tools[i].Tool = needed[i]
		group.Go(func() {
			var output bytes.Buffer
			if _, err := process.Run(ctx, process.Command{Args: needed[i].VersionCommand, Stdout: &output, Timeout: time.Minute}); err == nil {
				tools[i].Version = versionPattern.FindString(ansi.Strip(output.String())) // Maven colours even in batch mode
			}
		})
	}
	group.Wait()
	return tools
}
