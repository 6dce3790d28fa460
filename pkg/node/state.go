package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/textfile"
)

// lockPatience covers a process that was killed just now and is not yet gone.
const lockPatience = 500 * time.Millisecond

// identity is what a node keeps from one process to the next.
type identity struct {
	NodeID     string `json:"node_id"`
	InstanceID string `json:"instance_id"`
	Boot       int64  `json:"boot"`
	// Folders are its implicit workspaces, oldest first.
	Folders []folderUse `json:"folders,omitempty"`
}

// state is a node's locked folder.
type state struct {
	identity
	file       string // holds identity
	lock       *flock.Flock
	spool      spool
	processDir string
}

// openState locks dir and counts one more boot in it.
func openState(dir, nodeID string) (*state, error) {
	s := &state{
		file:       filepath.Join(dir, "node.json"),
		lock:       flock.New(filepath.Join(dir, "lock")),
		spool:      spool{dir: filepath.Join(dir, "spool"), refusedDir: filepath.Join(dir, "refused")},
		processDir: filepath.Join(dir, "processes"),
	}
	for _, sub := range []string{s.spool.dir, s.spool.refusedDir, s.processDir} {
		if err := os.MkdirAll(sub, 0o700); err != nil {
			return nil, fmt.Errorf("create the node's state folder: %w", err)
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	switch _, err := s.lock.TryLockContext(ctx, lockPatience/20); {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("another process is running a node from %s; stop it, or give this node another id and state folder", dir)
	case err != nil:
		return nil, fmt.Errorf("lock the node's state folder: %w", err)
	}
	if err := s.boot(nodeID); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *state) boot(nodeID string) error {
	switch data, err := os.ReadFile(s.file); {
	case errors.Is(err, fs.ErrNotExist):
		s.identity = identity{NodeID: nodeID, InstanceID: uuid.NewString()}
	case err != nil:
		return fmt.Errorf("read the node's identity: %w", err)
	case agora.DecodeJSON(data, &s.identity) != nil || s.InstanceID == "":
		return fmt.Errorf("%s is damaged; delete it to start as a new instance", s.file)
	case s.NodeID != nodeID:
		return fmt.Errorf("%s belongs to node %s; give node %s a state folder of its own", filepath.Dir(s.file), s.NodeID, nodeID)
	}
	// The random step tells apart two machines that were started from one image.
	s.Boot += 1 + rand.Int64N(1<<24)
	if err := writeJSON(s.file, s.identity); err != nil {
		return fmt.Errorf("save the node's identity: %w", err)
	}
	return nil
}

func (s *state) close() error { return s.lock.Unlock() }

// writeJSON replaces a file atomically and durably.
func writeJSON(path string, v any) error {
	data, err := agora.EncodeJSON(v)
	if err != nil {
		return err
	}
	return textfile.WritePrivate(path, data)
}
