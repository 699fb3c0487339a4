package keeper

const (
	nativeArch            = 0xc000003e // AUDIT_ARCH_X86_64
	bindCall, connectCall = 49, 42
)

var pathCalls = map[int64]pathCall{
	2:   {kind: Opened, flags: true},           // open
	257: {kind: Opened, at: true, flags: true}, // openat
	437: {kind: Opened, at: true},              // openat2
	59:  {kind: Executed},                      // execve
	322: {kind: Executed, at: true},            // execveat
	4:   {kind: Found},                         // stat
	6:   {kind: Found},                         // lstat
	262: {kind: Found, at: true},               // newfstatat
	332: {kind: Found, at: true},               // statx
	21:  {kind: Found},                         // access
	269: {kind: Found, at: true},               // faccessat
	439: {kind: Found, at: true},               // faccessat2
}
