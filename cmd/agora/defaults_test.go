//go:build unix

package main

import (
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

func TestRemovingANodeRevokesItsTokensUnlessTheyAreKept(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	server := m.Serve("agora-store")
	n, other := registerByHand(t, m, server.URL, "a"), registerByHand(t, m, server.URL, "b")
	m.Run("agora", "nodes", "remove", "a", "--keep-tokens")
	check.OK(t, n.heartbeat("a"))
	m.Run("agora", "nodes", "remove", "a")
	refused(t, "its heartbeat", n.heartbeat("a"), agora.ErrBadToken)
	check.OK(t, other.heartbeat("b"))
}

func TestASessionLastsAsLongAsTheOriginalsSettingSays(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	writeSettings(t, m, `{"dashboard_auth": {"enabled": true, "method": "session", "session_ttl_hours": 2}}`)
	server := m.Serve("agora-store")
	m.AddUser(agora.RoleAdmin)
	before := agora.TimeOf(time.Now())
	_, header, answer := post(t, server.URL+"/api/dashboard/session/login", "", string(agora.ObjectOf(testkit.Login(agora.RoleAdmin))))
	var in agora.SignedIn
	check.OK(t, agora.DecodeJSON([]byte(answer), &in))
	check.Contains(t, header.Get("Set-Cookie"), "Max-Age=7200")
	check.Equal(t, "its life", in.ExpiresAt.Sub(before).Round(time.Hour), 2*time.Hour)
}
