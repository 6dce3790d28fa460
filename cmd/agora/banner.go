package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/app"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/dashboard"
	"github.com/agora/agora/pkg/node"
)

// banner says where a server is and how to use it. It never shows a token.
func banner(home config.Home, url string, settings config.Server, worker *node.Options) string {
	var b strings.Builder
	row := func(label, value string) { fmt.Fprintf(&b, "  %-10s %s\n", label, value) }
	self := invocation(home)
	public := strings.TrimSuffix(cmp.Or(settings.PublicURL, url), "/")

	fmt.Fprintf(&b, "Agora is running at %s\n", url)
	row("Home", home.Dir)
	row("Dashboard", public+dashboard.Path)
	if worker == nil {
		row("Agents", "none here; to add a node: "+self.Line("node", "--help"))
	} else {
		for _, a := range worker.Agents {
			ref := agora.TargetRef(worker.ID, a.AgentRef)
			if a.Diagnostic {
				ref += " (repeats the prompt; name a real one with --agent NAME=exec:COMMAND)"
			}
			row("Agent", ref)
		}
		if dir, err := os.Getwd(); err == nil && len(worker.Workspaces) == 0 {
			row("Workspace", node.DefaultWorkspace+" = "+dir)
		}
		for _, w := range worker.Workspaces {
			row("Workspace", w.Name+" = "+w.Dir)
		}
	}
	if config.Env(config.EnvAPIToken) != "" {
		row("Note", "the admin token is "+config.EnvAPIToken+"; the commands below need it set too")
	}

	b.WriteString("\nSend work from another terminal:\n")
	run := []string{"run", "hello"}
	if worker != nil && len(worker.Agents) > 1 && settings.DefaultTarget == "" {
		run = append(run, "--to", agora.TargetRef(worker.ID, worker.Agents[0].AgentRef))
	}
	fmt.Fprintf(&b, "  %s\n", self.Line(run...))

	b.WriteString("\nConnect an MCP client:\n")
	row("stdio", mcpSnippet(home))
	row("HTTP", public+app.MCPPath)
	row("Settings", self.Line("mcp", "config", "--help"))

	b.WriteString("\nConnect an A2A agent:\n")
	row("URL", public)
	row("Card", public+"/.well-known/agent-card.json")

	b.WriteString("\nA2A and MCP over HTTP send \"Authorization: Bearer TOKEN\". Issue a token with:\n")
	fmt.Fprintf(&b, "  %s\n", self.Line("tokens", "issue", "my-agent"))
	return b.String()
}

// mcpSnippet is the entry for an MCP client's settings. It has the whole path,
// because a desktop program does not have the shell's PATH.
func mcpSnippet(home config.Home) string {
	words := cli.Invocation{Program: cli.Self(programName), Home: home}.Args("mcp")
	entry := struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}{words[0], words[1:]}
	return string(agora.ObjectOf(map[string]any{"mcpServers": map[string]any{programName: entry}}))
}
