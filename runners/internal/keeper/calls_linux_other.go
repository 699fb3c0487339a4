//go:build linux && !amd64

package keeper

// These are arm64's. On any other architecture, no program is native, so none is traced.
const (
	nativeArch            = 0xc00000b7 // AUDIT_ARCH_AARCH64
	bindCall, connectCall = 200, 203
)

var pathCalls = map[int64]pathCall{
	56:  {kind: Opened, at: true, flags: true}, // openat
	437: {kind: Opened, at: true},              // openat2
	221: {kind: Executed},                      // execve
	281: {kind: Executed, at: true},            // execveat
	79:  {kind: Found, at: true},               // newfstatat
	291: {kind: Found, at: true},               // statx
	48:  {kind: Found, at: true},               // faccessat
	439: {kind: Found, at: true},               // faccessat2
}
