package queue

import (
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// The driver is pure Go, so no preloaded library can reach its syncs, and a
// tracer would slow other calls too. This wraps xSync in SQLite's default VFS.

type (
	openFunc = func(tls *libc.TLS, vfs, name, file uintptr, flags int32, outFlags uintptr) int32
	syncFunc = func(tls *libc.TLS, file uintptr, flags int32) int32
)

var (
	delayedSyncs atomic.Int64

	addedDelay time.Duration
	realOpen   openFunc
	realSync   syncFunc
	patching   sync.Mutex
)

// delaySyncs makes each sync in this process that much slower. Call it once, before opening a database.
func delaySyncs(delay time.Duration) {
	tls := libc.NewTLS()
	defer tls.Close()
	vfs := cast[*sqlite3.Tsqlite3_vfs](sqlite3.Xsqlite3_vfs_find(tls, 0))
	addedDelay, realOpen = delay, cast[openFunc](vfs.FxOpen)
	vfs.FxOpen = cast[uintptr](openWithSlowSync)
}

func openWithSlowSync(tls *libc.TLS, vfs, name, file uintptr, flags int32, outFlags uintptr) int32 {
	code := realOpen(tls, vfs, name, file, flags, outFlags)
	if code != sqlite3.SQLITE_OK {
		return code
	}
	patching.Lock()
	defer patching.Unlock()
	// Files share a few tables of methods, which all have the same xSync.
	methods := cast[*sqlite3.Tsqlite3_io_methods](cast[*sqlite3.Tsqlite3_file](file).FpMethods)
	if slow := cast[uintptr](slowSync); methods.FxSync != slow {
		realSync, methods.FxSync = cast[syncFunc](methods.FxSync), slow
	}
	return code
}

func slowSync(tls *libc.TLS, file uintptr, flags int32) int32 {
	delayedSyncs.Add(1)
	time.Sleep(addedDelay)
	return realSync(tls, file, flags)
}

// cast converts between a pointer or a top-level function and the uintptr that the driver keeps it as.
func cast[To, From any](v From) To { return *(*To)(unsafe.Pointer(&v)) }
