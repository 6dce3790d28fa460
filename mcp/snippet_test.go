package mcp_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"

	"github.com/agora/agora/mcp"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestSnippets(t *testing.T) {
	links := [2]mcp.Link{
		{Command: `C:\a "b" #c: 字\agora`, Args: []string{"mcp", "true"}, Env: map[string]string{"B": "2", "A": "1"}},
		{URL: "http://h/mcp", Headers: map[string]string{"Authorization": "Bearer t"}},
	}
	const (
		stdio = `command: 'C:\a "b" #c: 字\agora', args: [mcp, "true"], env: {A: "1", B: "2"}`
		web   = `url: "http://h/mcp", headers: {Authorization: Bearer t}`
		row   = `[{insert: [{id: mcp-agora, name: "@deepseek-ai/dsh-mcp-client", config: {serverName: agora, `
	)
	// All but Codex's are JSON or YAML, and are compared as values.
	wants := map[string][]string{
		"claude-code":    {`{mcpServers: {agora: {type: stdio, ` + stdio + `}}}`, `{mcpServers: {agora: {type: http, ` + web + `}}}`},
		"claude-desktop": {`{mcpServers: {agora: {` + stdio + `}}}`},
		"cursor":         {`{mcpServers: {agora: {type: stdio, ` + stdio + `}}}`, `{mcpServers: {agora: {` + web + `}}}`},
		"vscode":         {`{servers: {agora: {type: stdio, ` + stdio + `}}}`, `{servers: {agora: {type: http, ` + web + `}}}`},
		"dsh":            {row + `transport: stdio, ` + stdio + `}}]}]`, row + `transport: streamable-http, ` + web + `}}]}]`},
		"codex": {`[mcp_servers.agora]
command = "C:\\a \"b\" #c: 字\\agora"
args = ["mcp","true"]
env = { "A" = "1", "B" = "2" }`, `[mcp_servers.agora]
url = "http://h/mcp"
http_headers = { "Authorization" = "Bearer t" }`},
	}
	for _, client := range mcp.Clients() {
		value := func(text string) (v any) {
			if client.Name == "codex" {
				return text
			}
			check.OK(t, yaml.Unmarshal([]byte(text), &v))
			return v
		}
		for i, link := range links {
			if link.URL != "" && client.StdioOnly {
				continue
			}
			if diff := cmp.Diff(value(wants[client.Name][i]), value(client.Snippet(link))); diff != "" {
				t.Errorf("%s (-want +got):\n%s", client.Name, diff)
			}
		}
	}
}
