//go:build unix

package main

import (
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/postgres"
	"github.com/agora/agora/pkg/testkit/proc"
)

// users runs agora dashboard users with these lines on stdin, and returns all that it printed.
func users(t *testing.T, m proc.Machine, code int, args string, lines ...string) string {
	t.Helper()
	cmd := m.Command(strings.Fields("agora dashboard users " + args)...)
	cmd.Stdin = strings.NewReader(strings.Join(lines, "\r\n"))
	p := proc.Start(t, cmd).Exits(code)
	return p.Stdout.String() + p.Stderr.String()
}

func TestUsersAreManagedBesideTheServer(t *testing.T) {
	const password = testkit.Password
	for _, database := range []string{"SQLite", "PostgreSQL"} {
		t.Run(database, func(t *testing.T) {
			t.Parallel()
			m := proc.NewMachine(t)
			if database == "PostgreSQL" {
				m = m.With("AGORA_DB=" + postgres.Database(t))
			}
			check.Contains(t, users(t, m, 1, "add admin", password), "Start the server first")
			if _, err := os.Stat(m.Home); err == nil {
				t.Error("a home was created")
			}
			server := m.Serve("agora-store")
			m.AddUser(agora.RoleAdmin)
			check.Contains(t, users(t, m, 1, "add member", "not the password", password), "not an admin's password")
			check.Contains(t, users(t, m, 0, "add --username member", password, password), "Added the member member")
			check.Contains(t, users(t, m, 0, "list", password), "admin   admin\nmember  member\n")

			session := testkit.SignIn(t, server.URL, agora.RoleMember)
			page, err := session.HTTP.Get(server.URL + "/dashboard")
			check.OK(t, err)
			check.OK(t, page.Body.Close())
			check.Equal(t, "the dashboard's status", page.StatusCode, http.StatusOK)
			users(t, m, 0, "passwd member", password, "another password")
			if _, err := session.Whoami(t.Context(), agora.None{}); !errors.Is(err, agora.ErrNoToken) {
				t.Errorf("the old session got %v", err)
			}
			check.Contains(t, users(t, m, 0, "remove member --json", password), `"username":"member"`)
		})
	}
}

func TestPasswordsComeFromTheTerminalOrStdin(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	m.Serve("agora-store")
	if out := users(t, m, 2, "add --username admin --password hunter22"); !strings.Contains(out, "pipe the password to stdin") || strings.Contains(out, "hunter22") {
		t.Errorf("--password got: %s", out)
	}
	check.Contains(t, users(t, m, 1, "add admin"), "stdin has ended")
	remote := m.With("AGORA_SERVER_URL=https://agora.invalid", "AGORA_API_TOKEN=token")
	check.Contains(t, users(t, remote, 1, "add admin", testkit.Password), "works only on this machine's files")

	for _, c := range []struct {
		again string
		code  int
	}{{"something else", 1}, {testkit.Password, 0}} {
		p := proc.StartOnTerminal(t, m.Command("agora", "dashboard", "users", "add", "admin"))
		p.Stdout.Await("new password of admin: ")
		p.Type(testkit.Password + "\n")
		p.Stdout.Await("again: ")
		p.Type(c.again + "\n")
		p.Exits(c.code)
	}
}
