//go:build !linux

package command

import "github.com/perfnb/perfnb/runners/process"

// treeUsage needs Linux.
func treeUsage([]int) process.Usage { return process.Usage{} }
