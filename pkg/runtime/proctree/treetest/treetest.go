//go:build linux || darwin

// Package treetest helps tests start awkward process trees and see them end.
package treetest

import (
	"bufio"
	"errors"
	"io"
	"log"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/agora/agora/pkg/textfile"
)

const detachArgument = "-treetest.detach"

// Main must come first in the TestMain of a package that uses [Detached].
func Main() {
	if len(os.Args) != 3 || os.Args[1] != detachArgument {
		return
	}
	if _, err := syscall.Setsid(); err != nil {
		log.Fatal(err)
	}
	log.Fatal(syscall.Exec("/bin/sh", []string{"sh", "-c", os.Args[2]}, os.Environ()))
}

// Detached returns a shell command that runs script in a session of its own.
func Detached(script string) string {
	self, _ := os.Executable() // without it the command fails, and the test with it
	return textfile.Quote(self) + " " + detachArgument + " " + textfile.Quote(script)
}

// Scripts for processes that hold a [Lifeline]. Each announces itself and stays.
const (
	Sleeper  = "echo >&3; sleep 60"
	Stubborn = "trap '' TERM; " + Sleeper
)

// Lifeline is a named pipe that every process of a tree keeps open. Its end
// shows that they are all dead, which a pid cannot: it may be a zombie's, or reused.
type Lifeline struct {
	t      testing.TB
	path   string
	beats  chan struct{}
	broken chan struct{}
}

// NewLifeline returns a lifeline for one tree.
func NewLifeline(t testing.TB) *Lifeline {
	l := &Lifeline{t: t, path: filepath.Join(t.TempDir(), "lifeline"), beats: make(chan struct{}, 1000), broken: make(chan struct{})}
	if err := syscall.Mkfifo(l.path, 0o600); err != nil {
		t.Fatal(err)
	}
	go l.listen()
	return l
}

func (l *Lifeline) listen() {
	pipe, err := os.Open(l.path)
	if err != nil {
		return
	}
	defer pipe.Close()
	for lines := bufio.NewReader(pipe); err == nil; {
		if _, err = lines.ReadString('\n'); err == nil {
			l.beats <- struct{}{}
		}
	}
	if errors.Is(err, io.EOF) {
		close(l.broken)
	}
}

// Hold returns script with the lifeline open as descriptor 3.
func (l *Lifeline) Hold(script string) string {
	return "exec 3>" + textfile.Quote(l.path) + "; " + script
}

const patience = 20 * time.Second

// Started waits until n more processes have announced themselves.
func (l *Lifeline) Started(n int) {
	l.t.Helper()
	for range n {
		select {
		case <-l.beats:
		case <-time.After(patience):
			l.t.Fatal("a process of the tree did not start")
		}
	}
}

// EndsWithin reports whether every process is dead before d has passed.
func (l *Lifeline) EndsWithin(d time.Duration) bool {
	select {
	case <-l.broken:
		return true
	case <-time.After(d):
		return false
	}
}

// Ended fails the test unless every process dies, long before it would by itself.
func (l *Lifeline) Ended() {
	l.t.Helper()
	if !l.EndsWithin(patience) {
		l.t.Fatal("a process of the tree is still alive")
	}
}
