package kernel_test

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/kernel/internal/jupyter"
)

// TestGoCells goes through what gonb does differently, in one kernel that has no
// module proxy.
func TestGoCells(t *testing.T) {
	t.Parallel()
	module := t.TempDir()
	write(t, filepath.Join(module, "go.mod"), "module example.com/mine/v2\n\ngo 1.22\n\nrequire example.com/dep v1.0.0\n\nreplace example.com/dep => ./dep\n")
	write(t, filepath.Join(module, "dep", "go.mod"), "module example.com/dep\n")
	write(t, filepath.Join(module, "dep", "dep.go"), "package dep\n\nconst Answer = 42\n")
	write(t, filepath.Join(module, "internal", "work", "work.go"), "package work\n\nimport \"example.com/dep\"\n\nconst Answer = dep.Answer\n")
	dir := filepath.Join(module, "notebooks")
	write(t, filepath.Join(dir, "año 名前", "here"), "found")
	open(t, t.TempDir()).run("%ls") // The first use builds gonb, which does need the proxy.
	kernel := open(t, dir, "GOPROXY=off")
	check := func(name string, body func(*notebook)) { t.Run(name, func(t *testing.T) { body(kernel.in(t)) }) }
	const importsBoth = "import \"example.com/mine/v2/internal/work\"\n%%\nfmt.Println(work.Answer, nb.Effort())"

	check("declarations last and errors cite our counts", func(n *notebook) {
		n.run("%version")
		n.run("!true")
		declared := n.run("// A comment.\nfunc half(n int) int {\n\treturn 100 / n\n}")
		n.run("%version")
		a := n.fails("%%\nfmt.Println(half(4))\nhalf(0)", fmt.Sprintf("cell [%d], line 3: panic: runtime error: integer divide by zero", declared.Count))
		if declared.Count != 3 || a.Count != 5 || !strings.HasPrefix(a.printed, "25\n") && !strings.Contains(a.printed, "\n25\n") {
			n.Errorf("counts %d and %d, and output %q", declared.Count, a.Count, a.printed)
		}
		a = n.fails("%version\n%%\n\nnothing()", "line 4: undefined: nothing")
		if trace := a.outputs[len(a.outputs)-1].Traceback; len(trace) != 2 || trace[1] != "    nothing()" {
			n.Errorf("the traceback is %q", trace)
		}
	})
	check("blocks arrive in three forms", func(n *notebook) {
		n.run("%%params\nwho = <b>名前")
		a := n.run("%%\nnb.Show(report.Block{Prose: &report.Prose{Paragraphs: []string{nb.Param(\"who\")}}})\nnb.Param(\"who\")")
		var block report.Block
		data := a.outputs[0].Data
		if err := json.Unmarshal(data[report.MIMEType], &block); err != nil || block.Prose.Paragraphs[0] != "<b>名前" {
			n.Fatalf("got %s, %v", data[report.MIMEType], err)
		}
		contains(n.T, data.Text("text/html"), "&lt;b&gt;名前")
		contains(n.T, data.Text("text/plain"), "<b>名前")
		n.fails("%%\nnb.Param(\"whom\")", `no parameter is named "whom" (declared: who)`)
	})
	check("the notebook's module and ours are there, also after a reset", func(n *notebook) {
		contains(n.T, n.run(importsBoth).printed, "42 standard")
		n.run("%reset")
		contains(n.T, n.run(importsBoth).printed, "42 standard")
	})
	check("cd and env reach Go cells and magics, and the store stays", func(n *notebook) {
		n.run("%cd \"año 名前\"\n%env GREETING=\"a \\\"b\\\"\"")
		a := n.run(`!cat here; echo " $GREETING"
%%
text, _ := os.ReadFile("here")
session, _ := os.ReadFile(os.Getenv("PERFNB_SESSION") + "/settings.json")
fmt.Printf("Go %s %s %s\n%s", text, os.Getenv("GREETING"), os.Getenv("GONB_JUPYTER_KERNEL_ID"), session)`)
		contains(n.T, a.printed, "found a \"b\"\n", `Go found a "b" `+kernelID, `/notebooks/.perfnb"`)
		n.fails("%env GREETING olá", "not ASCII")
		n.run("%cd ..")
	})
	check("measuring at package level is refused", func(n *notebook) {
		n.fails(`var r = nb.Verify(runners.Experiment{Name: "early", Harness: command.Harness{Commands: []command.Command{{Line: "true"}}}})`, "%%")
		contains(n.T, n.run("%rm r").printed, "removed var r")
	})
	check("input is relayed", func(n *notebook) {
		n.watch = func(m *jupyter.Message) {
			if m.Header.Type == "input_request" {
				_ = n.SendStdin(jupyter.NewMessage(m, "input_reply", map[string]string{"value": "7"}))
			}
		}
		contains(n.T, n.run("%%\ngonbui.RequestInput(\"n?\", false)\nvar n int\nfmt.Scan(&n)\nfmt.Println(n * 6)").printed, "42")
		n.fails("%with_inputs\n!read status; exit $status", "line 2", "exit status 7")
	})
	check("widgets are relayed", func(n *notebook) {
		opened := n.send("comm_open", map[string]any{"comm_id": "c1", "target_name": "gonb_comm", "kernel_id": kernelID, "data": struct{}{}})
		for m := range n.Published {
			if m.Header.Type == "comm_msg" && m.Parent.ID == opened.Header.ID {
				contains(n.T, string(m.Content), "c1", "comm_open_ack")
				break
			}
		}
	})
	check("an unknown comm target is closed", func(n *notebook) {
		opened := n.send("comm_open", map[string]any{"comm_id": "c2", "target_name": "jupyter.widget.control", "data": struct{}{}})
		for m := range n.Published {
			if m.Parent.ID == opened.Header.ID && m.Header.Type != "status" {
				contains(n.T, m.Header.Type+string(m.Content), "comm_close", "c2")
				break
			}
		}
	})
	check("a dead gonb fails its cell and is replaced", func(n *notebook) {
		n.run("func kept() {}")
		running := n.submit("%%\nos.WriteFile(\"asleep\", nil, 0o644)\ntime.Sleep(time.Hour)")
		n.awaitFile("asleep")
		doomed := descendants(n.T, n.process.Pid)
		for id, name := range doomed {
			if pid, _ := strconv.Atoi(id); name == "gonb" {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			} else if !strings.HasPrefix(name, "gonb_") {
				delete(doomed, id)
			}
		}
		contains(n.T, n.await(running).Value, "gonb was ended by signal 9", "new gonb")
		expectGone(n.T, doomed)
		a := n.fails("%%\nkept()", "line 2: undefined: kept")
		contains(n.T, a.shown, "lost the declarations")
		contains(n.T, n.run("%%\nfmt.Println(os.Getenv(\"GREETING\"))").printed, `a "b"`)
	})
}

func TestAGoCellFetchesAModuleUnlessForbidden(t *testing.T) {
	t.Parallel()
	// The proxy is a folder, which holds one module.
	proxy, dir := t.TempDir(), t.TempDir()
	versions := filepath.Join(proxy, "example.com", "far", "@v")
	write(t, filepath.Join(versions, "list"), "v1.0.0\n")
	write(t, filepath.Join(versions, "v1.0.0.info"), `{"Version": "v1.0.0"}`)
	write(t, filepath.Join(versions, "v1.0.0.mod"), "module example.com/far\n")
	write(t, filepath.Join(versions, "v1.0.0.zip"), zipOf(t, "example.com/far@v1.0.0/far.go", "package far\n\nconst Word = \"fetched\"\n"))
	open(t, dir).run("%ls")
	// The rest of the module graph comes from the module cache, which this fills.
	runIn(t, testenv.Root(), "go", "mod", "graph").expect(t, 0)
	downloads := filepath.Join(strings.TrimSpace(runIn(t, dir, "go", "env", "GOMODCACHE").stdout), "cache", "download")
	n := open(t, dir, "GOPROXY=file://"+proxy+",file://"+downloads, "GOSUMDB=off", "GOMODCACHE="+t.TempDir(), "GOFLAGS=-modcacherw")
	const cell = "import \"example.com/far\"\n%%\nfmt.Println(far.Word)"
	n.fails("%noautoget\n"+cell, "example.com/far")
	contains(t, n.run("%autoget\n"+cell).printed, "fetched")
}

func zipOf(t *testing.T, name, text string) string {
	t.Helper()
	var archive strings.Builder
	writer := zip.NewWriter(&archive)
	file, err := writer.Create(name)
	if err == nil {
		_, err = file.Write([]byte(text))
	}
	if err = errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.String()
}
