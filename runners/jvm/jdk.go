// Package jvm finds the JDKs that are installed.
package jvm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/process"
)

// ErrNotInstalled is wrapped by the errors that report a missing JDK, compiler
// or Maven.
var ErrNotInstalled = errors.New("not installed")

const installJDK = "Install a JDK from 17 to 25 (Debian and Ubuntu: `sudo apt install default-jdk-headless`; " +
	"macOS: `brew install --cask temurin`), or set JAVA_HOME to one"

// JDK is an installed Java runtime, usually with its compiler.
type JDK struct {
	// Home is its top folder, with links resolved.
	Home string
	// Version is the full version, such as "25.0.3+9-LTS", and Major its feature
	// release, such as 25.
	Version string
	Major   int
	Vendor  string
}

// Find returns the JDK that spec names:
//
//   - "" or "default": that of $JAVA_HOME, else of the java on PATH, else the newest in the usual folders;
//   - "newest": the first JDK of the highest feature release that [All] lists;
//   - a number such as "25": the first JDK of that feature release that [All] lists;
//   - a path: a JDK's home, or its java command.
func Find(ctx context.Context, spec string) (*JDK, error) {
	spec = strings.TrimSpace(spec)
	if spec == "" || spec == "default" {
		return findDefault(ctx)
	}
	if spec == "newest" {
		if all := All(ctx); len(all) > 0 {
			return slices.MaxFunc(all, func(a, b *JDK) int { return a.Major - b.Major }), nil
		}
		return findDefault(ctx)
	}
	major, err := strconv.Atoi(spec)
	if err != nil {
		jdk, err := open(ctx, spec)
		if err != nil {
			return nil, fmt.Errorf("%w. Name a JDK by its home folder or by a version such as 21", err)
		}
		return jdk, nil
	}
	all := All(ctx)
	if i := slices.IndexFunc(all, func(j *JDK) bool { return j.Major == major }); i >= 0 {
		return all[i], nil
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("JDK %d is %w, nor is any other. %s", major, ErrNotInstalled, installJDK)
	}
	return nil, fmt.Errorf("JDK %d is %w (found %s). Install it, or give its home folder instead of the number",
		major, ErrNotInstalled, strings.Join(lists.Map(all, (*JDK).String), ", "))
}

func findDefault(ctx context.Context) (*JDK, error) {
	// A broken JAVA_HOME is not passed over: the user meant that JDK and no other.
	if home := os.Getenv("JAVA_HOME"); home != "" {
		jdk, err := open(ctx, home)
		if err != nil {
			return nil, fmt.Errorf("JAVA_HOME: %w. Set it to a JDK's home folder, or unset it", err)
		}
		return jdk, nil
	}
	if all := All(ctx); len(all) > 0 {
		return all[0], nil
	}
	return nil, fmt.Errorf("a JDK is needed but %w. %s", ErrNotInstalled, installJDK)
}

// All lists each JDK once: that of $JAVA_HOME, that of the java on PATH, and
// then those in the usual folders, newest first.
func All(ctx context.Context) []*JDK {
	var all []*JDK
	add := func(path string) {
		if jdk, err := open(ctx, path); err == nil && !slices.ContainsFunc(all, func(j *JDK) bool { return j.Home == jdk.Home }) {
			all = append(all, jdk)
		}
	}
	if home := os.Getenv("JAVA_HOME"); home != "" {
		add(home)
	}
	if java, err := exec.LookPath("java"); err == nil {
		add(java)
	}
	chosen := len(all)
	for _, folder := range usualFolders() {
		entries, _ := os.ReadDir(folder) // Most of them do not exist.
		for _, entry := range entries {
			add(filepath.Join(folder, entry.Name()))
		}
	}
	slices.SortStableFunc(all[chosen:], func(a, b *JDK) int { return slices.Compare(numbers(b.Version), numbers(a.Version)) })
	return all
}

// usualFolders lists where package managers, version managers and IDEs put JDKs.
var usualFolders = func() []string {
	folders := []string{"/usr/lib/jvm", "/usr/lib64/jvm", "/usr/java", "/opt/java", "/Library/Java/JavaVirtualMachines"}
	if home, err := os.UserHomeDir(); err == nil {
		for _, folder := range []string{
			".sdkman/candidates/java", ".jdks", ".gradle/jdks", ".asdf/installs/java",
			".local/share/mise/installs/java", "Library/Java/JavaVirtualMachines",
		} {
			folders = append(folders, filepath.Join(home, folder))
		}
	}
	return folders
}

// open identifies the JDK at path, which is a home folder or a java command.
func open(ctx context.Context, path string) (*JDK, error) {
	candidates := []string{path, filepath.Join(path, "bin/java"), filepath.Join(path, "Contents/Home/bin/java")}
	at := slices.IndexFunc(candidates, isProgram)
	if at < 0 {
		return nil, fmt.Errorf("%s is not a JDK: it has no bin/java", path)
	}
	java, err := filepath.EvalSymlinks(candidates[at])
	if err == nil {
		java, err = filepath.Abs(java)
	}
	if err != nil {
		return nil, err
	}
	jdk := &JDK{Home: filepath.Dir(filepath.Dir(java))}
	release, _ := os.ReadFile(filepath.Join(jdk.Home, "release"))
	facts := properties(string(release))
	jdk.Version, jdk.Vendor = cmp.Or(facts["JAVA_RUNTIME_VERSION"], facts["JAVA_VERSION"]), facts["IMPLEMENTOR"]
	if jdk.Version == "" {
		// A version manager's shim, or macOS's stub: only running it tells.
		var out bytes.Buffer
		command := process.Command{Args: []string{java, "-XshowSettings:properties", "-version"}, Stderr: &out, Timeout: time.Minute}
		if _, err := process.Run(ctx, command); err != nil {
			return nil, fmt.Errorf("%s does not run: %w", java, err)
		}
		facts = properties(out.String())
		jdk.Version, jdk.Vendor = facts["java.runtime.version"], facts["java.vendor"]
		if jdk.Home, err = filepath.EvalSymlinks(facts["java.home"]); err != nil {
			return nil, fmt.Errorf("%s does not say where its JDK is", java)
		}
	}
	version := numbers(strings.TrimPrefix(jdk.Version, "1.")) // JDK 8 calls itself 1.8.
	if len(version) == 0 {
		return nil, fmt.Errorf("%s does not state its version", java)
	}
	jdk.Major = version[0]
	return jdk, nil
}

// properties reads lines of the form name=value or name = "value".
func properties(text string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(line, "="); ok {
			values[strings.TrimSpace(name)] = strings.Trim(strings.TrimSpace(value), `"`)
		}
	}
	return values
}

// numbers returns the numbers of a version, up to its build or pre-release part.
func numbers(version string) []int {
	if i := strings.IndexAny(version, "+-"); i >= 0 {
		version = version[:i]
	}
	var parts []int
	for _, field := range strings.FieldsFunc(version, func(r rune) bool { return r == '.' || r == '_' }) {
		n, err := strconv.Atoi(field)
		if err != nil {
			break
		}
		parts = append(parts, n)
	}
	return parts
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// Tool returns the path of one of the JDK's commands, such as "java" or "jcmd".
func (j *JDK) Tool(name string) string { return filepath.Join(j.Home, "bin", name) }

// String returns the version and the vendor, such as "JDK 17.0.15+6 (Debian)".
// It leaves out the path, so that it can go into a report.
func (j *JDK) String() string { return "JDK " + j.Fact().Value }

// Fact describes the JDK for a report's environment.
func (j *JDK) Fact() measure.Fact {
	if j.Vendor == "" {
		return measure.Fact{Name: "JDK", Value: j.Version}
	}
	return measure.Fact{Name: "JDK", Value: j.Version + " (" + j.Vendor + ")"}
}
