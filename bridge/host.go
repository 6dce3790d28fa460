package bridge

import (
	"path/filepath"
	"strconv"
	"sync/atomic"

	"github.com/agora/agora/pkg/textfile"
)

// Host is the DSH process that runs the plugin.
type Host struct {
	// Home is DSH's home folder, and Cwd the folder in which it was started.
	Home string `json:"home"`
	Cwd  string `json:"cwd"`
	// Profile, such as "web", and Version are empty if DSH does not reveal them.
	Profile string `json:"profile"`
	Version string `json:"version"`
	// DataDir is the place under Home for the plugin's files. It may not exist yet.
	DataDir string `json:"-"`

	id         string
	peer       *peer
	lastMethod atomic.Int64
}

// Abs resolves a path against the folder in which DSH was started, and a leading
// ~ to the user's home, if there is one.
func (h *Host) Abs(path string) string {
	abs, err := textfile.Abs(h.Cwd, path)
	if err != nil {
		return filepath.Join(h.Cwd, path)
	}
	return abs
}

// warn tells the user, once, on DSH's standard error.
func (h *Host) warn(message string) { _ = h.peer.notify("warn", message) }

// newMethod returns the name of a method that has not been used.
func (h *Host) newMethod(kind string) string {
	return kind + "/" + strconv.FormatInt(h.lastMethod.Add(1), 10)
}
