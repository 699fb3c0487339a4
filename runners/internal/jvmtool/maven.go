package jvmtool

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/perfnb/perfnb/internal/atomicfile"
	"github.com/perfnb/perfnb/runners/jvm"
	"github.com/perfnb/perfnb/runners/process"
)

// classpathGoal is pinned, since Maven's default version of the plugin varies.
// It needs Maven 3.6.3 or later.
const classpathGoal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"

// coordinates matches group:artifact:version[:classifier]. No part can hold a
// character that means something in XML.
var coordinates = regexp.MustCompile(`^([\w.-]+):([\w.-]+):([\w.+-]+)(?::([\w.-]+))?$`)

// findMaven returns the path of the user's mvn: that on PATH, or else the one under
// $MAVEN_HOME, $M2_HOME or SDKMAN!.
func findMaven() (string, error) {
	for _, place := range []string{"mvn", "$MAVEN_HOME/bin/mvn", "$M2_HOME/bin/mvn", "$HOME/.sdkman/candidates/maven/current/bin/mvn"} {
		// An unset variable must not lead to the system's /bin.
		if place = os.ExpandEnv(place); place != "/bin/mvn" {
			if mvn, err := exec.LookPath(place); err == nil {
				return mvn, nil
			}
		}
	}
	return "", fmt.Errorf("fetching Java libraries needs Maven, which is %w. Install it "+
		"(Debian and Ubuntu: `sudo apt install maven`; macOS: `brew install maven`), or put mvn on PATH", jvm.ErrNotInstalled)
}

// Resolve returns the jars of Maven artifacts and of all that they need at run
// time. Each artifact is group:artifact:version, with :classifier if it has one.
//
// It runs the user's mvn, so their mirrors, proxies and local repository apply,
// and tells say (which may be nil) beforehand. The answer for released versions
// is remembered in the user's cache folder while the jars exist.
func Resolve(ctx context.Context, say func(message string), artifacts ...string) ([]string, error) {
	if len(artifacts) == 0 {
		return nil, nil
	}
	pom, err := projectFor(artifacts)
	if err != nil {
		return nil, err
	}
	cache := cacheFile(pom, artifacts)
	if cache != "" {
		if jars := readClasspath(cache); jars != nil {
			return jars, nil
		}
		// Maven 3 does not lock its local repository against another Maven.
		lock := flock.New(filepath.Join(filepath.Dir(cache), "lock"))
		if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err == nil {
			defer lock.Close()
		}
		if jars := readClasspath(cache); jars != nil {
			return jars, nil
		}
	}
	if say != nil {
		say("fetching " + strings.Join(artifacts, ", ") + " with Maven")
	}
	jars, err := runMaven(ctx, pom)
	if err != nil {
		return nil, fmt.Errorf("resolving %s: %w", strings.Join(artifacts, ", "), err)
	}
	// Without the cache, the next call is only slower.
	if cache != "" {
		_ = atomicfile.Write(cache, []byte(Classpath(jars...)), 0o666)
	}
	return jars, nil
}

// projectFor returns a pom.xml that depends on the artifacts.
func projectFor(artifacts []string) (string, error) {
	var pom strings.Builder
	pom.WriteString("<project><modelVersion>4.0.0</modelVersion><groupId>perfnb</groupId>" +
		"<artifactId>classpath</artifactId><version>1</version><packaging>pom</packaging><dependencies>\n")
	for _, artifact := range artifacts {
		part := coordinates.FindStringSubmatch(artifact)
		if part == nil {
			return "", fmt.Errorf("%q is not a Maven artifact: write group:artifact:version, such as org.openjdk.jmh:jmh-core:1.37", artifact)
		}
		fmt.Fprintf(&pom, "<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version>", part[1], part[2], part[3])
		if part[4] != "" {
			fmt.Fprintf(&pom, "<classifier>%s</classifier>", part[4])
		}
		pom.WriteString("</dependency>\n")
	}
	pom.WriteString("</dependencies></project>\n")
	return pom.String(), nil
}

// cacheFile returns where the project's classpath is remembered, or "" if it
// cannot be.
func cacheFile(pom string, artifacts []string) string {
	moving := func(artifact string) bool {
		version := strings.Split(artifact, ":")[2]
		return strings.HasSuffix(version, "SNAPSHOT") || version == "LATEST" || version == "RELEASE"
	}
	dir, err := os.UserCacheDir()
	if err != nil || slices.ContainsFunc(artifacts, moving) {
		return ""
	}
	dir = filepath.Join(dir, "perfnb", "maven")
	if os.MkdirAll(dir, 0o777) != nil {
		return ""
	}
	return filepath.Join(dir, fmt.Sprintf("%x", sha256.Sum256([]byte(pom))))
}

// readClasspath returns the jars that a file lists, or nil unless all exist.
func readClasspath(file string) []string {
	text, err := os.ReadFile(file)
	if err != nil || len(text) == 0 {
		return nil
	}
	jars := filepath.SplitList(strings.TrimSpace(string(text)))
	for _, jar := range jars {
		if _, err := os.Stat(jar); err != nil {
			return nil
		}
	}
	return jars
}

func runMaven(ctx context.Context, pom string) ([]string, error) {
	mvn, err := findMaven()
	if err != nil {
		return nil, err
	}
	jdk, err := jvm.Find(ctx, "")
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "perfnb-maven-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "pom.xml"), []byte(pom), 0o666); err != nil {
		return nil, err
	}
	var log strings.Builder
	_, err = process.Run(ctx, process.Command{
		Args: []string{mvn, "--batch-mode", "--quiet", classpathGoal,
			"-Dmdep.outputFile=classpath", "-DincludeScope=runtime", "-DoutputEncoding=UTF-8"},
		Dir: dir, Env: []string{"JAVA_HOME=" + jdk.Home}, Stdout: &log,
	})
	if err != nil {
		if _, cause, ok := strings.Cut(log.String(), "[ERROR] "); ok && ctx.Err() == nil {
			// What follows the blank [ERROR] line is Maven's advice on its own flags.
			cause, _, _ = strings.Cut(cause, "\n[ERROR] \n")
			return nil, fmt.Errorf("mvn failed: %s\nCheck the artifacts' names, the network, and any mirror or proxy in Maven's settings.xml",
				strings.TrimSpace(strings.ReplaceAll(cause, " -> [Help 1]", "")))
		}
		return nil, err
	}
	jars := readClasspath(filepath.Join(dir, "classpath"))
	if jars == nil {
		return nil, fmt.Errorf("mvn listed no jars: %s", log.String())
	}
	return jars, nil
}
