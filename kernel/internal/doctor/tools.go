// Package doctor finds out what a host has, and how finely it can measure.
package doctor

import (
	"bytes"
	"context"
	"regexp"
	"sync"
	"time"

	"github.com/perfnb/perfnb/internal/ansi"
	"github.com/perfnb/perfnb/runners/process"
)

// Tool is a program that some part of perfnb uses.
type Tool struct {
	Name string `json:"name"`
	// Version is empty if the tool is missing or does not run.
	Version string `json:"version"`
	Use     string `json:"use"`
	Remedy  string `json:"remedy"`

	ask []string
}

var versionPattern = regexp.MustCompile(`\d+(\.\d+)*`)

// Tools asks each tool for its version.
func Tools(ctx context.Context) []Tool {
	tools := []Tool{
		{Name: "Go", Use: "Go cells and Go benchmarks", Remedy: "install Go", ask: []string{"go", "version"}},
		{Name: "git", Use: "ab --git", Remedy: "install git", ask: []string{"git", "--version"}},
		{Name: "JDK", Use: "JMH and the JVM studies", Remedy: "install a JDK, 17 to 25", ask: []string{"javac", "-version"}},
		{Name: "Maven", Use: "fetching JMH and Java libraries", Remedy: "install Maven", ask: []string{"mvn", "--batch-mode", "--version"}},
		{Name: "Node.js", Use: "JavaScript workloads", Remedy: "install Node.js", ask: []string{"node", "--version"}},
		{Name: "npm", Use: "charts that are interactive offline", Remedy: "install npm", ask: []string{"npm", "--version"}},
		{Name: "objdump", Use: "disassembling compiled code", Remedy: "install binutils", ask: []string{"objdump", "--version"}},
		{Name: "perf", Use: "finding hot machine code, on Linux", Remedy: "install linux-perf", ask: []string{"perf", "--version"}},
		{Name: "JupyterLab", Use: "interactive notebooks", Remedy: "perfnb lab sets it up", ask: []string{"jupyter-lab", "--version"}},
	}
	var asking sync.WaitGroup
	for i := range tools {
		asking.Go(func() {
			var said bytes.Buffer
			if _, err := process.Run(ctx, process.Command{Args: tools[i].ask, Stdout: &said, Timeout: time.Minute}); err == nil {
				tools[i].Version = versionPattern.FindString(ansi.Strip(said.String())) // Maven colours even in batch mode
			}
		})
	}
	asking.Wait()
	return tools
}
