package mcp

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// serverName is what clients are told to call the server.
const serverName = "agora"

// Link says how a client reaches Agora: by a command that serves stdio, or else
// by a URL.
type Link struct {
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// Client is an MCP client whose settings Agora can write.
type Client struct {
	// Name is as `agora mcp config` takes it, such as "cursor".
	Name string
	// File says where its settings are.
	File string
	// StdioOnly is set if that file cannot name a URL.
	StdioOnly bool
	// Snippet returns the settings for a link, with no final newline.
	Snippet func(Link) string
}

// Clients returns the known clients.
func Clients() []Client {
	return []Client{
		{Name: "claude-code", File: "~/.claude.json, or a project's .mcp.json", Snippet: jsonSnippet("mcpServers", "stdio", "http")},
		{Name: "claude-desktop", File: "claude_desktop_config.json (Settings > Developer > Edit Config)", StdioOnly: true, Snippet: jsonSnippet("mcpServers", "", "")},
		{Name: "cursor", File: "~/.cursor/mcp.json, or a project's .cursor/mcp.json", Snippet: jsonSnippet("mcpServers", "stdio", "")},
		{Name: "vscode", File: "the mcp.json that \"MCP: Open User Configuration\" opens, or a project's .vscode/mcp.json", Snippet: jsonSnippet("servers", "stdio", "http")},
		{Name: "codex", File: "~/.codex/config.toml", Snippet: codexSnippet},
		{Name: "dsh", File: "~/.dsh/profiles/PROFILE/cordis.patch.yml, in place of its [] if it has no rows yet", Snippet: dshSnippet},
	}
}

// jsonSnippet returns the writer for a client that lists its servers under key,
// and has these names for the transports, if any.
func jsonSnippet(key, stdioType, httpType string) func(Link) string {
	return func(l Link) string {
		entry := struct {
			Type string `json:"type,omitempty"`
			Link
		}{stdioType, l}
		if l.URL != "" {
			entry.Type = httpType
		}
		text, _ := json.MarshalIndent(map[string]any{key: map[string]any{serverName: entry}}, "", "  ") // strings always encode
		return string(text)
	}
}

func codexSnippet(l Link) string {
	return "[mcp_servers." + serverName + "]\n" + strings.Join(l.lines(" = ", "http_headers"), "\n")
}

func dshSnippet(l Link) string {
	transport := "stdio"
	if l.URL != "" {
		transport = "streamable-http"
	}
	return fmt.Sprintf(`- insert:
    - id: mcp-%[1]s
      name: "@deepseek-ai/dsh-mcp-client"
      config:
        serverName: %[1]s
        transport: %s
        %s`, serverName, transport, strings.Join(l.lines(": ", "headers"), "\n        "))
}

// lines returns a line for each field that is set. TOML and YAML differ here only
// in what joins a key to its value: both read JSON's strings and lists.
func (l Link) lines(is, headersKey string) []string {
	quote := func(v any) string { return string(agora.ObjectOf(v)) }
	lines, tableKey, table := []string{"url" + is + quote(l.URL)}, headersKey, l.Headers
	if l.URL == "" {
		lines, tableKey, table = []string{"command" + is + quote(l.Command), "args" + is + quote(l.Args)}, "env", l.Env
	}
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(table)) {
		pairs = append(pairs, quote(key)+is+quote(table[key]))
	}
	if len(pairs) > 0 {
		lines = append(lines, tableKey+is+"{ "+strings.Join(pairs, ", ")+" }")
	}
	return lines
}
