//go:build unix

package main

import (
	"bytes"
	"database/sql"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

func execSQL(t *testing.T, path, statement string) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	check.OK(t, err)
	check.OK(t, check.Err(db.Exec(statement)))
	check.OK(t, db.Close())
}

func TestHomeOfTheOriginalIsAdopted(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	settings := strings.ReplaceAll(string(read(t, "../../pkg/config/testdata/dsh-agora.json")), "~/.agora", m.Home)
	writeSettings(t, m, settings)
	oldDB := filepath.Join(m.Home, "agora.db")
	execSQL(t, oldDB, "CREATE TABLE tasks (id TEXT)")
	before := read(t, oldDB)

	server := m.Serve("agora", "start")
	far := proc.NewMachine(t).With("AGORA_SERVER_URL=" + server.URL)
	check.Equal(t, "with auth off, from this machine", far.Run("agora", "run", "hello"), "hello\n")
	far.With("AGORA_API_TOKEN=change-me").Start("agora", "run", "hello").Exits(1)

	check.Equal(t, "agora.json", string(read(t, filepath.Join(m.Home, "agora.json"))), settings)
	check.Equal(t, "agora.db", read(t, oldDB), before)
	check.Equal(t, "the home's mode", mode(t, m.Home), 0o700)

	// Of its keys, only those that leave something open are warned of, and once.
	server.Kill()
	for _, started := range []proc.Server{server, m.Serve("agora-store")} {
		started.Stderr.Await(`any user of this machine is the admin.*\n.*not enforced" key=permissions `)
		check.Equal(t, "warnings", strings.Count(strings.ToLower(started.Stderr.String()), "warn"), 2)
	}
}

func TestHomeIsPrivateAndKeepsNoGivenToken(t *testing.T) {
	t.Parallel()
	const adminToken = "a-long-token-from-the-environment"
	plain := proc.NewMachine(t)
	m := plain.With("AGORA_API_TOKEN=" + adminToken)
	server := m.Serve("agora", "start")
	m.Run("agora", "run", "hello")
	secrets := []string{adminToken, clientToken(m, "a"), nodeToken(m, "b")}
	check.Contains(t, plain.Start("agora", "agents").Exits(1).Stderr.String(), "Set AGORA_API_TOKEN")
	check.Contains(t, launchMCP(t, plain, plainMCPSettings).refusal(args{"action": "agents"}), "agora tokens issue mcp")

	written := []byte(server.Stdout.String() + server.Stderr.String())
	server.Kill()
	check.OK(t, filepath.WalkDir(m.Home, func(path string, entry fs.DirEntry, err error) error {
		check.OK(t, err)
		check.Equal(t, "others' access to "+path, mode(t, path)&0o077, 0)
		if !entry.IsDir() {
			written = append(written, read(t, path)...)
		}
		return nil
	}))
	for _, secret := range secrets {
		if bytes.Contains(written, []byte(secret)) {
			t.Errorf("%s is in the home or the log", secret)
		}
	}
}

func TestDatabaseThatCannotBeUsedIsLeftUntouched(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		prepare func(t *testing.T, m proc.Machine, path string)
		want    string
	}{
		"Foreign": {func(t *testing.T, _ proc.Machine, path string) {
			execSQL(t, path, "CREATE TABLE tasks (id TEXT)")
		}, "not an Agora store"},
		"NotADatabase": {func(_ *testing.T, m proc.Machine, path string) {
			m.WriteFile(filepath.Base(path), "my notes\n")
		}, "not an Agora store"},
		"Newer": {func(t *testing.T, m proc.Machine, path string) {
			server := m.Serve("agora-store", "--db", path)
			server.Signal(syscall.SIGTERM)
			server.Exits(0)
			execSQL(t, path, "PRAGMA user_version = 9999")
		}, "newer Agora"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := proc.NewMachine(t)
			path := filepath.Join(m.Dir, "some.db")
			tc.prepare(t, m, path)
			before := read(t, path)
			for _, program := range [][]string{{"agora", "start"}, {"agora-store"}} {
				check.Contains(t, m.Start(append(program, "--db", path)...).Exits(1).Stderr.String(), path, tc.want, "--db NEW_FILE")
				check.Equal(t, "the file", read(t, path), before)
			}
			m.Serve("agora", "start", "--db", "new.db")
		})
	}
}
