// Package echarts obtains the pinned copy of Apache ECharts that reports inline.
package echarts

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/perfnb/perfnb/internal/atomicfile"
	"github.com/perfnb/perfnb/runners/process"
)

const (
	version = "5.6.0"
	member  = "package/dist/echarts.min.js"
	// digest is the SHA-256 of member in the published package.
	digest = "bf4a223524e40b77c304bec67e1222cf551f14880cf42c69dc046558e11c07b1"
	// sizeLimit is several times the size of member.
	sizeLimit = 8 << 20
	// timeout bounds the download, which a report can do without.
	timeout = time.Minute
	// retryAfter keeps a host with no network from waiting that long for every report.
	retryAfter = 10 * time.Minute
)

// Library returns the text of echarts.min.js. The first call downloads it with
// the user's own npm and its settings, and keeps it in the user's cache folder.
// Every copy is checked against a pinned hash.
func Library(ctx context.Context) ([]byte, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return download(ctx)
	}
	dir := filepath.Join(cache, "perfnb", "echarts-"+version)
	path, timeoutMark := filepath.Join(dir, "echarts.min.js"), filepath.Join(dir, "timed-out")
	if library, err := os.ReadFile(path); err == nil && matchesDigest(library) {
		return library, nil
	}
	if info, err := os.Stat(timeoutMark); err == nil && time.Since(info.ModTime()) < retryAfter {
		return nil, fmt.Errorf("npm timed out downloading echarts@%s a few minutes ago; delete %s to try again now", version, timeoutMark)
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	library, err := download(limited)
	// A cache that cannot be written costs only another download.
	switch {
	case err == nil:
		_ = atomicfile.Write(path, library, 0o644)
	case ctx.Err() == nil && limited.Err() != nil:
		_ = atomicfile.Write(timeoutMark, nil, 0o644)
		err = fmt.Errorf("npm did not download echarts@%s within %v; check its registry and proxy settings", version, timeout)
	}
	return library, err
}

func matchesDigest(library []byte) bool { return fmt.Sprintf("%x", sha256.Sum256(library)) == digest }

func download(ctx context.Context) ([]byte, error) {
	if _, err := exec.LookPath("npm"); err != nil {
		return nil, errors.New("npm is needed to download ECharts, once; install Node.js, which includes it")
	}
	dir, err := os.MkdirTemp("", "perfnb-echarts-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if _, err := process.Run(ctx, process.Command{Dir: dir, Args: []string{
		"npm", "pack", "echarts@" + version, "--ignore-scripts", "--prefer-offline",
		"--fetch-retries=0", "--no-update-notifier", "--loglevel=error",
	}}); err != nil {
		return nil, fmt.Errorf("downloading echarts@%s: %w", version, err)
	}
	library, err := extract(filepath.Join(dir, "echarts-"+version+".tgz"))
	if err != nil {
		return nil, fmt.Errorf("unpacking echarts@%s: %w", version, err)
	}
	if !matchesDigest(library) {
		return nil, fmt.Errorf("the echarts@%s that npm downloaded is not the published one; check npm's registry setting", version)
	}
	return library, nil
}

func extract(archive string) ([]byte, error) {
	file, err := os.Open(archive)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	for entries := tar.NewReader(unzipped); ; {
		header, err := entries.Next()
		if err != nil {
			return nil, fmt.Errorf("looking for %s: %w", member, err)
		}
		if header.Name == member {
			return io.ReadAll(io.LimitReader(entries, sizeLimit))
		}
	}
}
