package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/gofrs/flock"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/textfile"
)

// A server holds homeLock for its whole life, and runningLock only once
// runningFile is its own. So a file that a killed server left never counts,
// not even while its successor starts.
const (
	homeLock    = "home.lock"
	runningLock = "server.lock"
	runningFile = "server.json"
)

// Running is what a home's live server says about itself.
type Running struct {
	URL string `json:"url"`
	PID int    `json:"pid"`
	// DB is the path of its SQLite file, or just "postgres://", since the rest may hold a password.
	DB string `json:"db"`
	// Certificate is the [agora.ContentHash] of its TLS certificate, if it has one.
	Certificate string `json:"certificate_sha256,omitzero"`
	// TokenFromEnv says that its admin token is not the one in the home.
	TokenFromEnv bool `json:"token_from_env,omitzero"`
}

// ErrNotRunning says that no server is using the home.
var ErrNotRunning = errors.New("no server is running")

// Running returns the home's live server, or [ErrNotRunning]. It creates nothing.
func (h Home) Running() (Running, error) {
	probe := flock.New(h.Path(runningLock), flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	_ = probe.Close()
	var record []byte
	if err == nil && !free {
		record, err = os.ReadFile(h.Path(runningFile))
	}
	var r Running
	switch {
	case free, errors.Is(err, fs.ErrNotExist):
		return r, ErrNotRunning
	case err != nil:
		return r, err
	}
	if err := agora.DecodeJSON(record, &r); err != nil {
		return r, fmt.Errorf("%s is damaged (%w); restart the server", h.Path(runningFile), err)
	}
	return r, nil
}

// Database returns the [Running.DB] of the home's live server. With none, it is
// the [Server.DB] that a server with these settings would open.
func (h Home) Database(s *Settings) (string, error) {
	r, err := h.Running()
	if errors.Is(err, ErrNotRunning) {
		return s.server(h, "").DB, nil
	}
	return r.DB, err
}

// Tenancy is one server's sole use of a home. The system ends it if the process dies.
type Tenancy struct {
	// Server is the settings to open the server with.
	Server Server

	home          Home
	held, running *flock.Flock
}

// Occupy prepares the home for a server with these settings. It fails if
// another server is using the home.
func (h Home) Occupy(s *Settings) (*Tenancy, error) {
	token, err := h.Init(s.APIAuth)
	if err != nil {
		return nil, err
	}
	t := &Tenancy{Server: s.server(h, token), home: h, held: flock.New(h.Path(homeLock)), running: flock.New(h.Path(runningLock))}
	switch won, err := t.held.TryLock(); {
	case err != nil:
		return nil, err
	case won:
		return t, nil
	}
	var where string
	if r, err := h.Running(); err == nil {
		where = fmt.Sprintf(" at %s (process %d)", r.URL, r.PID)
	}
	return nil, fmt.Errorf("a server is already running for %s%s; use that one, stop it, or choose another --home", h.Dir, where)
}

// Publish tells the home's commands where the server listens.
func (t *Tenancy) Publish(url string) error {
	r := Running{URL: url, PID: os.Getpid(), DB: t.Server.DB, TokenFromEnv: Env(EnvAPIToken) != ""}
	if IsPostgres(r.DB) {
		r.DB = "postgres://"
	}
	if pair, err := t.Server.Certificate(); err != nil {
		return err
	} else if pair != nil {
		r.Certificate = agora.ContentHash(pair.Certificate[0])
	}
	_ = os.Remove(t.home.Path(runningFile)) // on a full disk, the room that a killed server's record frees is enough
	if err := textfile.WritePrivate(t.home.Path(runningFile), append(agora.ObjectOf(r), '\n')); err != nil {
		return err
	}
	return t.running.Lock()
}

// Close withdraws the address and frees the home.
func (t *Tenancy) Close() error {
	err := t.running.Close()
	_ = os.Remove(t.home.Path(runningFile)) // without its lock it means nothing
	return errors.Join(err, t.held.Close())
}
