//go:build linux || darwin

package proctree

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"slices"
	"syscall"
	"time"
)

const termGrace = 300 * time.Millisecond // from SIGTERM to SIGKILL

// identity names one process for a whole boot, which a pid alone does not.
type identity struct {
	pid     int
	started int64
}

type process struct {
	identity
	parent, session int
	dead            bool // it has exited, and only waits to be reaped
}

// search finds the processes of some trees. It remembers those it has seen,
// because killing a parent cuts the only link to some of its children.
type search struct {
	markers  [][]byte
	oldest   int64 // no member started before this
	roots    map[int]bool
	known    map[identity]bool
	sessions map[int]bool
}

func newSearch() *search {
	return &search{oldest: math.MaxInt64, roots: map[int]bool{}, known: map[identity]bool{}, sessions: map[int]bool{}}
}

func (s *search) add(marker string, root identity) {
	s.markers = append(s.markers, []byte(marker+"="))
	s.oldest = min(s.oldest, root.started)
	if root.pid != 0 {
		s.roots[root.pid], s.known[root] = true, true
	}
}

func (s *search) kill() error {
	start := time.Now()
	for round := 0; ; round++ {
		pids, err := s.living()
		if err != nil || len(pids) == 0 {
			return err
		}
		// A signal that fails shows in the next round.
		elapsed := time.Since(start)
		for _, pid := range pids {
			if round == 0 {
				_ = syscall.Kill(pid, syscall.SIGTERM)
			} else if elapsed >= termGrace {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
		if round > 0 && elapsed > killPatience {
			return fmt.Errorf("processes %v could not be killed", pids)
		}
		time.Sleep(pollInterval)
	}
}

// living returns the members that still run.
func (s *search) living() ([]int, error) {
	others, err := listProcesses()
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	// This program has a marker itself if an agent was the one to restart it.
	self := os.Getpid()
	others = slices.DeleteFunc(others, func(p process) bool { return p.started < s.oldest || p.pid == self })
	for _, p := range others {
		if !s.known[p.identity] && s.marked(p.pid) {
			s.known[p.identity] = true
		}
	}

	var living []int
	members := map[int]bool{}
	for found := -1; found != len(members); {
		found = len(members)
		for _, p := range others {
			belongs := s.known[p.identity] || members[p.parent] || s.sessions[p.session]
			if !belongs || members[p.pid] {
				continue
			}
			members[p.pid], s.known[p.identity] = true, true
			if p.session == p.pid || s.roots[p.session] {
				s.sessions[p.session] = true
			}
			if !p.dead {
				living = append(living, p.pid)
			}
		}
	}
	return living, nil
}

func (s *search) marked(pid int) bool {
	env := environment(pid)
	return slices.ContainsFunc(s.markers, func(marker []byte) bool { return bytes.Contains(env, marker) })
}
