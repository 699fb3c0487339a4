package guard

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/jmh"
)

// The releases that [Groovy] compares by default: one from before the change, and
// the first with it.
const (
	DefaultBase = "5.1.3"
	DefaultHead = "6.0.0"
)

// Files in Groovy's jars.
const (
	guardsClass   = "org/codehaus/groovy/vmplugin/v8/IndyGuardsFiltersAndSignatures.class"
	selectorClass = "org/codehaus/groovy/vmplugin/v8/Selector.class"
	classicClass  = "org/codehaus/groovy/runtime/callsite/CallSiteArray.class"
	releaseInfo   = "META-INF/groovy-release-info.properties"
)

var (
	versionSpec = regexp.MustCompile(`^\d+\.\d+[\w.-]*$`)
	versionLine = regexp.MustCompile(`(?m)^ImplementationVersion=(\S+)`)
)

// build is one Groovy, with its jars found.
type build struct {
	// release is the version to ask Maven for, or "" for a build on disk.
	release string
	jars    []string
}

// Fetch downloads with Maven all that the study needs for its default releases,
// so that it can run offline. Like the study, it goes on without Groovy 6's
// classic call sites if they cannot be had, and tells say (which may be nil).
func Fetch(ctx context.Context, say func(message string)) error {
	if err := jmh.Fetch(ctx, say); err != nil {
		return err
	}
	for _, release := range []string{DefaultBase, DefaultHead} {
		b, err := findBuild(ctx, say, release)
		if err != nil {
			return err
		}
		if _, err := b.withClassic(ctx, say); err != nil && say != nil {
			say(err.Error())
		}
	}
	return ctx.Err()
}

// findBuild takes a version, or a classpath of jars and folders.
func findBuild(ctx context.Context, say func(string), spec string) (b build, err error) {
	if versionSpec.MatchString(spec) && !strings.HasSuffix(spec, ".jar") {
		b.release = spec
		if b.jars, err = jvmtool.Resolve(ctx, say, "org.apache.groovy:groovy:"+spec); err != nil {
			return b, err
		}
	} else {
		for _, entry := range filepath.SplitList(spec) {
			jars, err := jarsAt(entry)
			if err != nil {
				return b, err
			}
			b.jars = append(b.jars, jars...)
		}
	}
	switch cores := b.jarsWith(guardsClass); len(cores) {
	case 0:
		return b, fmt.Errorf("%s holds no Groovy 4 or later; %s", spec, specRemedy)
	case 1:
		return b, nil
	default:
		return b, fmt.Errorf("%s holds both %s and %s, and only the first would be measured; name one jar",
			spec, filepath.Base(cores[0]), filepath.Base(cores[1]))
	}
}

const specRemedy = "give a version such as " + DefaultHead + ", a groovy jar, or the folder of an installed Groovy"

// jarsAt returns a jar itself, or those of an installation's lib folder, or
// those of any other folder.
func jarsAt(path string) ([]string, error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			path = filepath.Join(home, rest)
		}
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, specRemedy)
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	names, _ := fs.Glob(os.DirFS(path), "lib/*.jar")
	if len(names) == 0 {
		names, _ = fs.Glob(os.DirFS(path), "*.jar")
	}
	return lists.Map(names, func(name string) string { return filepath.Join(path, name) }), nil
}

// withClassic returns the build with classic call sites, which from Groovy 6 are
// a module of their own.
func (b build) withClassic(ctx context.Context, say func(string)) (build, error) {
	if len(b.jarsWith(classicClass)) > 0 {
		return b, nil
	}
	if b.release == "" {
		return b, fmt.Errorf("the jars of %s have no classic call sites; add its groovy-callsite jar after a %q", b, filepath.ListSeparator)
	}
	module := "org.apache.groovy:groovy-callsite:" + b.release
	jars, err := jvmtool.Resolve(ctx, say, module)
	if err != nil {
		// This goes into reports, and Maven's own words would name the user's mirrors.
		return b, cmp.Or(ctx.Err(), fmt.Errorf("the classic call sites of %s are in groovy-callsite, which Maven could not fetch "+
			"(`mvn -U dependency:get -Dartifact=%s` says why)", b, module))
	}
	b.jars = slices.Concat(b.jars, slices.DeleteFunc(jars, func(jar string) bool { return slices.Contains(b.jars, jar) }))
	return b, nil
}

// specialised reports whether the build has the change: that it declares a test
// for each of two to four classes, and that its linker uses their handles. A class
// file spells both out among its constants.
func (b build) specialised() bool {
	guards, selector := b.read(guardsClass), b.read(selectorClass)
	for arity := 2; arity < controlArity; arity++ {
		descriptor := "(" + strings.Repeat("Ljava/lang/Class;", arity) + strings.Repeat("Ljava/lang/Object;", arity) + ")Z"
		if !bytes.Contains(guards, []byte(descriptor)) || !bytes.Contains(selector, fmt.Append(nil, "SAME_CLASSES_", arity)) {
			return false
		}
	}
	return true
}

// String returns the name and version that the jars give.
func (b build) String() string {
	if match := versionLine.FindSubmatch(b.read(releaseInfo)); match != nil {
		return "Groovy " + string(match[1])
	}
	return "Groovy of unknown version"
}

// jarsWith returns the jars that have a file.
func (b build) jarsWith(name string) []string {
	return lists.Filter(b.jars, func(jar string) bool { return readJar(jar, name) != nil })
}

// read returns a file as the JVM would find it, or nil.
func (b build) read(name string) []byte {
	for _, jar := range b.jars {
		if data := readJar(jar, name); data != nil {
			return data
		}
	}
	return nil
}

func readJar(path, name string) []byte {
	jar, err := zip.OpenReader(path)
	if err != nil {
		return nil
	}
	defer jar.Close()
	data, _ := fs.ReadFile(jar, name)
	return data
}
