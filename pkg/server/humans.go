package server

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/agora/agora/pkg/api"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/textfile"
)

// Users returns the people who can sign in.
func (s *Server) Users() hub.Users { return s.hub.Users() }

// WithUsers calls f with the users of the store at location, which a server in
// another process may be using. It never creates or migrates a store.
func WithUsers(ctx context.Context, location string, f func(hub.Users) error) error {
	db, err := store.Open(ctx, location, &store.Options{Beside: true})
	if err != nil {
		return err
	}
	return errors.Join(f(hub.New(db, hub.Options{}).Users()), db.Close())
}

// AddUserCommand returns the command that adds a user to this store. It names a
// SQLite file, but no PostgreSQL URL, which may hold a password.
func (s *Server) AddUserCommand() string {
	path, err := filepath.Abs(s.settings.DB)
	if err != nil || config.IsPostgres(s.settings.DB) {
		return api.AddUserCommand
	}
	return api.AddUserCommand + " --db " + textfile.Quote(path)
}

// HasUser reports whether anyone can sign in.
func (s *Server) HasUser(ctx context.Context) (bool, error) {
	admins, err := s.Users().Admins(ctx)
	return len(admins) > 0, err
}

// SetupCode returns a new code for a first-run link; see [hub.Hub.SetupCode].
func (s *Server) SetupCode(ctx context.Context) (string, error) { return s.hub.SetupCode(ctx) }
