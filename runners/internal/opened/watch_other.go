//go:build !linux

package opened

import "errors"

// Watcher watches some trees. Only Linux has one.
type Watcher struct{ roots []string }

// Watch always fails here, so nothing may be taken for unread.
func Watch([]string) (*Watcher, error) { return nil, errors.ErrUnsupported }

// Close ends the watch.
func (*Watcher) Close() error { return nil }

func (*Watcher) drain() ([]map[string]bool, bool) { return nil, false }
