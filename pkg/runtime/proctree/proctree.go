// Package proctree starts a command so that it can be ended together with
// everything that it started, even after the program that started it crashed.
//
// On Windows a tree is a job object. On Linux and macOS it is a new session
// whose processes inherit a marker in their environment; a process belongs to
// the tree if it has the marker, or its parent or session leader belongs. This
// is housekeeping and not a sandbox: a process that drops its environment,
// leaves its session and loses its parent is out of reach.
package proctree

import (
	"os/exec"
	"time"
)

const (
	killPatience = 3 * time.Second // from the first try to giving up
	pollInterval = 20 * time.Millisecond
)

// Tree is a running command and its descendants.
type Tree struct {
	platform
	exited chan struct{}
	err    error
}

// Start starts cmd, whose standard streams must be files or nil. Until
// [Tree.Close] the tree is recorded in the folder dir, for [KillSurvivors];
// an empty dir keeps no record.
func Start(cmd *exec.Cmd, dir string) (*Tree, error) {
	t := &Tree{exited: make(chan struct{})}
	if err := t.start(cmd, dir); err != nil {
		return nil, err
	}
	go func() {
		t.err = cmd.Wait()
		close(t.exited)
	}()
	return t, nil
}

// Exited is closed when the command itself has exited. Descendants may live on.
func (t *Tree) Exited() <-chan struct{} { return t.exited }

// Wait waits for [Tree.Exited] and returns what [exec.Cmd.Wait] returned.
func (t *Tree) Wait() error {
	<-t.exited
	return t.err
}

// Kill returns when every process of the tree has ended, or with an error about
// those that will not. On Unix they get SIGTERM and, 300 ms later, SIGKILL.
func (t *Tree) Kill() error { return t.kill() }

// Close ends the command and its background jobs, and forgets the tree. Call it
// once. On Unix it spares daemons, meaning processes that left the command's
// process group, since other work may rely on them.
func (t *Tree) Close() error { return t.close() }
