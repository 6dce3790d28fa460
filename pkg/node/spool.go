package node

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/agora/agora/pkg/agora"
)

// result is a finished attempt, in the form that the spool keeps.
type result struct {
	// The JSON of Completion leaves these two ids out.
	NodeID     string `json:"node_id"`
	DispatchID string `json:"dispatch_id"`
	Attempt    int    `json:"attempt"`
	// Earlier are the unacknowledged events that come before those of Completion.
	Earlier []page `json:"earlier,omitempty"`
	// Completion has the other unacknowledged events, which may be more than one request can carry.
	Completion agora.DispatchCompleteParams `json:"completion"`
}

const resultExtension = ".json"

func (r *result) fileName() string {
	return fmt.Sprintf("%s.%d%s", url.QueryEscape(r.DispatchID), r.Attempt, resultExtension)
}

// spool is a folder with one file for each result that the store lacks, and for
// each page of events that waits on disk.
type spool struct {
	dir, refusedDir string
	maxPageBytes    int64
	pageBytes       atomic.Int64 // of the pages that this process has on disk
}

func (s *spool) save(r *result) error {
	s.syncPages(r.Earlier)
	return writeJSON(filepath.Join(s.dir, r.fileName()), r)
}

func (s *spool) list() ([]string, error) {
	entries, err := os.ReadDir(s.dir)
	var names []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), resultExtension) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func (s *spool) load(name string) (*result, error) {
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil {
		return nil, err
	}
	r := &result{}
	if err := agora.DecodeJSON(data, r); err != nil {
		return nil, err
	}
	if r.fileName() != name {
		return nil, errors.New("the file does not hold the result that it is named for")
	}
	r.Completion.NodeID, r.Completion.ID = r.NodeID, r.DispatchID
	return r, nil
}

// remove needs no sync: a result that comes back is sent again, which is harmless.
func (s *spool) remove(name string) error { return os.Remove(filepath.Join(s.dir, name)) }

// setAside moves a file to where it is kept for a person, and returns its new path.
func (s *spool) setAside(name string) (string, error) {
	path := filepath.Join(s.refusedDir, name)
	return path, os.Rename(filepath.Join(s.dir, name), path)
}
