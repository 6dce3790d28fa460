//go:build linux || darwin

package proctree

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// The id is in the variable's name, so that a tree inside a tree has both markers.
const markerPrefix = "AGORA_TREE_"

// Shell returns the command that runs line through the platform's shell.
func Shell(line string) *exec.Cmd { return exec.Command("/bin/sh", "-c", line) }

type platform struct {
	marker string
	root   identity
	record string // a file named for the marker, holding root
}

func (t *platform) start(cmd *exec.Cmd, dir string) error {
	t.marker = markerPrefix + rand.Text()
	cmd.Env = append(cmd.Environ(), t.marker+"=1")
	// A session, unlike a mere group, also keeps the command off the operator's terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}

	// The record comes first, so that no crash leaves a process without one. It
	// needs no sync: if the machine goes down, so does the tree.
	var record *os.File
	if dir != "" {
		t.record = filepath.Join(dir, t.marker)
		var err error
		if record, err = os.OpenFile(t.record, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
			return fmt.Errorf("record the process: %w", err)
		}
		defer record.Close()
	}
	if err := cmd.Start(); err != nil {
		return errors.Join(err, t.forget())
	}
	// If either step fails, the marker still finds the tree.
	root, _ := readProcess(cmd.Process.Pid)
	t.root = identity{pid: cmd.Process.Pid, started: root.started}
	if record != nil {
		_, _ = fmt.Fprintln(record, t.root.pid, t.root.started, bootID())
	}
	return nil
}

func (t *platform) kill() error {
	s := newSearch()
	s.add(t.marker, t.root)
	s.sessions[t.root.pid] = true
	return s.kill()
}

func (t *platform) close() error {
	_ = syscall.Kill(-t.root.pid, syscall.SIGKILL) // the group is usually empty already
	return t.forget()
}

func (t *platform) forget() error {
	if t.record == "" {
		return nil
	}
	return os.Remove(t.record)
}

// KillSurvivors ends the trees that an earlier program recorded in dir and never
// closed. It does not mistake a process that reuses one of their ids for theirs.
func KillSurvivors(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	s := newSearch()
	var records []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), markerPrefix) {
			record := filepath.Join(dir, entry.Name())
			s.add(entry.Name(), recordedRoot(record))
			records = append(records, record)
		}
	}
	if len(records) == 0 {
		return nil
	}
	if err := s.kill(); err != nil {
		return err
	}
	for _, record := range records {
		err = errors.Join(err, os.Remove(record))
	}
	return err
}

// recordedRoot returns no process if the record is unfinished or predates this boot.
func recordedRoot(record string) identity {
	var root identity
	var boot string
	data, _ := os.ReadFile(record)
	if _, err := fmt.Sscan(string(data), &root.pid, &root.started, &boot); err != nil || boot != bootID() {
		return identity{}
	}
	return root
}

// KillStrays ends the processes that were started with a variable set to a value
// that is theirs alone, and their descendants. It is for those that another
// program started, and does nothing on Windows.
func KillStrays(variable, value string) error {
	s := newSearch()
	s.markers, s.oldest = [][]byte{[]byte(variable + "=" + value + "\x00")}, 0
	return s.kill()
}
