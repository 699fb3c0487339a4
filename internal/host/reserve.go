package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	// lockVariable overrides the lock file, for hosts whose experiments are
	// kept apart by other means.
	lockVariable = "PERFNB_LOCK"
	// defaultLock is not under $TMPDIR, which differs between users and jobs.
	defaultLock = "/tmp/perfnb.lock"
	// HolderVariable tells descendants which process holds the lock.
	HolderVariable = "PERFNB_LOCK_HOLDER"
)

// lockPath gives each node of a cluster a lock of its own, wherever nodes could meet at one:
// a named file may be on a shared disk, and one machine may be divided into several nodes.
func lockPath() string {
	path := cmp.Or(os.Getenv(lockVariable), defaultLock)
	name, _ := os.Hostname()
	if node := Node(); node != "" && (path != defaultLock || !strings.HasPrefix(name+".", node+".")) {
		return path + "." + node
	}
	return path
}

// Reserve waits until no other perfnb experiment is building or measuring on
// the host, and keeps others waiting until release is called or the process
// ends. It calls waiting if it has to wait.
func Reserve(ctx context.Context, waiting func()) (release func(), err error) {
	self := strconv.Itoa(os.Getpid())
	if holder := os.Getenv(HolderVariable); holder != "" && holder != self {
		return func() {}, nil // perfnb is measuring perfnb, and would wait for ever
	}
	path := lockPath()
	// Linux refuses O_CREATE on another user's file in /tmp, so the file is created
	// and opened in separate steps. If making it fails, opening it says why.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o444); err == nil {
		_ = file.Chmod(0o444)
		_ = file.Close()
	}
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	locked, err := lock.TryLock()
	if errors.Is(err, fs.ErrPermission) {
		// Another user may have just made the file, and be about to open it to all.
		time.Sleep(time.Second)
		locked, err = lock.TryLock()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot take the host's lock: %w; set %s to a file that you can create", err, lockVariable)
	}
	if !locked {
		waiting()
		if _, err := lock.TryLockContext(ctx, 250*time.Millisecond); err != nil {
			return nil, err
		}
	}
	release = func() {
		_ = os.Unsetenv(HolderVariable)
		_ = lock.Unlock() // exiting releases it too
	}
	return release, os.Setenv(HolderVariable, self)
}
