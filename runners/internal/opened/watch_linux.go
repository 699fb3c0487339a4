package opened

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Watcher watches some trees, through inotify(7).
type Watcher struct {
	fd      int
	roots   []string
	folders map[int32]folder
}

// folder is a watched folder: a tree, and a path relative to its top.
type folder struct {
	tree int
	name string
}

// Watch starts to watch the trees. It fails where the host cannot, and nothing
// may then be taken for unread.
func Watch(roots []string) (*Watcher, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, err
	}
	w := &Watcher{fd: fd, roots: roots, folders: map[int32]folder{}}
	for tree, root := range roots {
		if err := w.add(tree, root, func(string) {}); err != nil {
			return nil, errors.Join(err, w.Close())
		}
	}
	w.drain() // the walk's own
	return w, nil
}

// add watches a folder of a tree and those below it, and names the files there.
func (w *Watcher) add(tree int, dir string, found func(name string)) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, _ := filepath.Rel(w.roots[tree], path) // path is below the root
		if !entry.IsDir() {
			found(name)
			return nil
		}
		watch, err := unix.InotifyAddWatch(w.fd, path, unix.IN_OPEN|unix.IN_CREATE|unix.IN_MOVED_TO)
		w.folders[int32(watch)] = folder{tree, name}
		return err
	})
}

// Close ends the watch.
func (w *Watcher) Close() error { return unix.Close(w.fd) }

// drain returns what was opened in each tree since the last call, and whether
// that is all of it.
func (w *Watcher) drain() (opened []map[string]bool, complete bool) {
	for range w.roots {
		opened = append(opened, map[string]bool{})
	}
	complete = true
	buffer := make([]byte, 64<<10)
	for {
		n, err := unix.Read(w.fd, buffer)
		if err != nil {
			return opened, complete && errors.Is(err, unix.EAGAIN)
		}
		for events := buffer[:n]; len(events) > 0; {
			var event unix.InotifyEvent
			head, _ := binary.Decode(events, binary.NativeEndian, &event) // the kernel gives whole events
			name := bytes.TrimRight(events[head:head+int(event.Len)], "\x00")
			events = events[head+int(event.Len):]
			if event.Mask&(unix.IN_OPEN|unix.IN_CREATE|unix.IN_MOVED_TO) == 0 {
				complete = false // the queue overflowed, or a folder was removed
				continue
			}
			in := w.folders[event.Wd]
			path := filepath.Join(in.name, string(name))
			opened[in.tree][path] = true
			// What a benchmark builds on first use, such as a tool or a corpus, may differ too.
			if event.Mask&unix.IN_OPEN == 0 && event.Mask&unix.IN_ISDIR != 0 {
				err := w.add(in.tree, filepath.Join(w.roots[in.tree], path), func(name string) { opened[in.tree][name] = true })
				complete = complete && err == nil
			}
		}
	}
}
