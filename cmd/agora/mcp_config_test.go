//go:build unix

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/agora/agora/mcp"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

func linkIn(t *testing.T, snippet string) mcp.Link {
	t.Helper()
	var parsed map[string]map[string]mcp.Link
	check.OK(t, agora.DecodeJSON([]byte(snippet), &parsed))
	return parsed["mcpServers"]["agora"]
}

// launchSnippet starts a snippet's command on a machine that has only its variables.
func launchSnippet(t *testing.T, snippet string) mcpPeer {
	t.Helper()
	m := proc.NewMachine(t)
	for name, value := range linkIn(t, snippet).Env {
		m = m.With(name + "=" + value)
	}
	return launchMCP(t, m, snippet)
}

func adminVariable(t *testing.T, m proc.Machine) string {
	t.Helper()
	token, err := config.Home{Dir: m.Home}.StoredAdminToken()
	check.OK(t, err)
	return "AGORA_API_TOKEN=" + token
}

func TestMCPConfigGivesEachClientOneToken(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	early := m.Run("agora", "mcp", "config", "cursor")
	check.Contains(t, m.Start("agora", "mcp", "config", "cursor", "--http").Exits(3).Stderr.String(), "agora start")
	m.Serve("agora", "start")
	check.Equal(t, "the command is absolute", filepath.IsAbs(linkIn(t, early).Command), true)
	d := launchSnippet(t, early).ask("", "hello")
	check.Equal(t, "the owner", d.Owner, "client:mcp-cursor")

	asAdmin := m.With(adminVariable(t, m))
	check.Equal(t, "the snippet, asked for with the admin token", asAdmin.Run("agora", "mcp", "config", "cursor"), early)
	check.Equal(t, "the owner under the admin's shell", launchMCP(t, asAdmin, early).ask("", "hello").Owner, d.Owner)

	status := args{"action": "dispatch_status", "dispatch_id": d.ID}
	web := linkIn(t, m.Run("agora", "mcp", "config", "cursor", "--http"))
	token := strings.TrimPrefix(web.Headers["Authorization"], "Bearer ")
	check.Equal(t, "over HTTP", dialMCP(t, web.URL, token).dispatch(status).Answer(), "hello")
	check.Equal(t, "the stdio snippet holds the token", strings.Contains(early, token), false)
	launchSnippet(t, m.Run("agora", "mcp", "config", "claude-desktop")).refusal(status)
	check.Equal(t, "tokens", tokenCount(m), 2)

	m.Run("agora", "tokens", "revoke", "mcp-cursor")
	check.Contains(t, m.Start("agora", "mcp", "config", "cursor").Exits(1).Stderr.String(), "revoked", "delete "+filepath.Join(m.Home, "mcp-cursor.token"))
}

func TestMCPAgainstARemoteStore(t *testing.T) {
	t.Parallel()
	central := proc.NewMachine(t)
	url := central.Serve("agora-store").URL
	nodeSecret := nodeToken(central, "far")
	proc.NewMachine(t).With("AGORA_NODE_API_TOKEN="+nodeSecret).Start("agora", "node", "--id", "far", "--server", url).Stdout.Await("Node far is online")
	laptop := proc.NewMachine(t).With("AGORA_SERVER_URL=" + url)
	check.Contains(t, laptop.Start("agora", "mcp", "config", "cursor").Exits(1).Stderr.String(), "agora tokens issue mcp-cursor")

	asAdmin := laptop.With(adminVariable(t, central))
	snippet := asAdmin.Run("agora", "mcp", "config", "cursor")
	check.Equal(t, "the arguments", linkIn(t, snippet).Args, []string{"mcp"})
	check.Equal(t, "a second run, which needs no admin", laptop.Run("agora", "mcp", "config", "cursor"), snippet)
	check.Equal(t, "tokens", tokenCount(central), 1)
	d := launchSnippet(t, snippet).ask("", "hello")
	check.Equal(t, "the answer and its owner", []string{d.Answer(), d.Owner}, []string{"hello", "client:mcp-cursor"})

	other := launchSnippet(t, laptop.With("AGORA_API_TOKEN="+clientToken(central, "given")).Run("agora", "mcp", "config", "cursor"))
	check.Equal(t, "the owner with a given token", other.ask("", "hi").Owner, "client:given")
	other.refusal(args{"action": "dispatch_status", "dispatch_id": d.ID})

	check.Contains(t, asAdmin.Start("agora", "mcp", "config", "cursor", "--http").Exits(1).Stderr.String(), "leave out --http")
	check.Contains(t, laptop.With("AGORA_API_TOKEN="+nodeSecret).Start("agora", "mcp", "config", "cursor").Exits(1).Stderr.String(), "node:far")
}

func TestMCPConfigShowsNoOtherServerAHomesTokens(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	m.Serve("agora", "start", "--no-node")
	m.Run("agora", "mcp", "config", "cursor")
	// It would accept the home's admin token, if it were sent that.
	url := proc.NewMachine(t).With(adminVariable(t, m)).Serve("agora-store").URL
	check.Contains(t, m.With("AGORA_SERVER_URL="+url).Start("agora", "mcp", "config", "cursor").Exits(1).Stderr.String(), "does not hold this server's admin token")
}

func TestMCPRefusesBadCommandLines(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	for line, want := range map[string]string{
		"config":                       "claude-code, claude-desktop, cursor, vscode, codex, dsh",
		"config emacs":                 "name one client",
		"config claude-desktop --http": "leave out --http",
		"--client a/b":                 "--client must be",
	} {
		check.Contains(t, m.Start(strings.Fields("agora mcp "+line)...).Exits(2).Stderr.String(), want)
	}
}
