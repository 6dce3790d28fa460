//go:build unix

package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

func TestMCPStartsFirstAndOutlivesServers(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	peer := launchMCP(t, m, plainMCPSettings)
	tools, err := peer.ListTools(t.Context(), mcp.ListToolsRequest{})
	check.OK(t, err)
	check.Equal(t, "the tool", tools.Tools[0].Name, "agora_task")
	startCommand := "agora start --home '" + m.Home + "'"
	check.Contains(t, peer.refusal(args{"action": "dispatch", "prompt": "hello"}), startCommand)

	server := m.Serve("agora", "start")
	d := peer.ask("", "hello")
	check.Equal(t, "the answer and its owner", []string{d.Answer(), d.Owner}, []string{"hello", "client:mcp"})

	server.Kill()
	check.Contains(t, peer.refusal(args{"action": "agents"}), startCommand)
	m.Serve("agora", "start")
	check.Equal(t, "after the restart", peer.dispatch(args{"action": "dispatch_status", "dispatch_id": d.ID}).Answer(), "hello")
}

func TestMCPHasATokenOfItsOwn(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	server := m.Serve("agora", "start")
	adminsWork := detach(m, "private")
	peer := launchMCP(t, m, plainMCPSettings)
	peer.refusal(args{"action": "dispatch_status", "dispatch_id": adminsWork})
	launchMCP(t, m, plainMCPSettings).ask("", "hello")
	check.Equal(t, "tokens after two launches", tokenCount(m), 1)
	file := filepath.Join(m.Home, "mcp.token")
	check.Equal(t, "the file's mode", mode(t, file), 0o600)

	m.Run("agora", "tokens", "revoke", "mcp")
	peer.refusal(args{"action": "agents"})
	for _, p := range []mcpPeer{peer, launchMCP(t, m, plainMCPSettings)} {
		check.Contains(t, p.refusal(args{"action": "agents"}), "revoked", "delete "+file)
	}
	check.Equal(t, "tokens after the revocation", tokenCount(m), 1)
	check.OK(t, os.Remove(file))
	check.Equal(t, "after the fix", peer.ask("", "hello").Answer(), "hello")

	server.Signal(syscall.SIGTERM)
	server.Exits(0)
	m.Serve("agora", "start", "--db", "another.db")
	check.Equal(t, "with a new database", peer.ask("", "hello").Answer(), "hello")

	given := launchMCP(t, m.With("AGORA_API_TOKEN="+clientToken(m, "given")), plainMCPSettings)
	check.Equal(t, "the owner with a given token", given.ask("", "hello").Owner, "client:given")
}
