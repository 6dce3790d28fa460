//go:build unix

package main

import (
	"context"
	"net/http"
	"os/exec"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/a2aproject/a2a-go/v2/a2aevent"
	mcpclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

// a2aPeer is the official A2A client, set up from the server's card.
type a2aPeer struct {
	t *testing.T
	*a2aclient.Client
}

func dialA2A(t *testing.T, url, token string) a2aPeer {
	t.Helper()
	card, err := agentcard.DefaultResolver.Resolve(t.Context(), url)
	check.OK(t, err)
	c, err := a2aclient.NewFromCard(t.Context(), card, a2aclient.WithJSONRPCTransport(&http.Client{Transport: bearer(token)}))
	check.OK(t, err)
	return a2aPeer{t, c}
}

// stream sends a prompt, and returns the task that the stream's events build.
func (p a2aPeer) stream(target, prompt string) (task *a2a.Task) {
	p.t.Helper()
	request := &a2a.SendMessageRequest{
		Message:  a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(prompt)),
		Metadata: map[string]any{"runtimeTargetRef": target},
	}
	for event, err := range p.SendStreamingMessage(p.t.Context(), request) {
		check.OK(p.t, err)
		if task == nil {
			task = event.(*a2a.Task)
			continue
		}
		task, err = a2aevent.ApplyShallowUpdate(task, event)
		check.OK(p.t, err)
	}
	return task
}

func artifact(task *a2a.Task, name string) (text string) {
	for _, a := range task.Artifacts {
		for _, part := range a.Parts {
			if a.Name == name {
				text += part.Text()
			}
		}
	}
	return text
}

// mcpPeer is mcp-go's client.
type mcpPeer struct {
	t *testing.T
	*mcpclient.Client
}

type args = map[string]any

func dialMCP(t *testing.T, url, token string) mcpPeer {
	t.Helper()
	link, err := transport.NewStreamableHTTP(url, transport.WithHTTPBasicClient(&http.Client{Transport: bearer(token)}))
	check.OK(t, err)
	return startMCP(t, link)
}

// launchMCP starts the server that an MCP client's settings describe.
func launchMCP(t *testing.T, m proc.Machine, settings string) mcpPeer {
	t.Helper()
	var parsed struct {
		Servers map[string]struct {
			Command string   `json:"command"`
			Args    []string `json:"args"`
		} `json:"mcpServers"`
	}
	check.OK(t, agora.DecodeJSON([]byte(settings), &parsed))
	entry := parsed.Servers["agora"]
	return startMCP(t, transport.NewStdioWithOptions(entry.Command, nil, entry.Args, transport.WithCommandFunc(
		func(_ context.Context, command string, _, args []string) (*exec.Cmd, error) {
			return m.Command(append([]string{command}, args...)...), nil
		})))
}

const plainMCPSettings = `{"mcpServers": {"agora": {"command": "agora", "args": ["mcp"]}}}`

func startMCP(t *testing.T, link transport.Interface) mcpPeer {
	t.Helper()
	c := mcpclient.NewClient(link)
	check.OK(t, c.Start(t.Context()))
	t.Cleanup(func() { c.Close() })
	_, err := c.Initialize(t.Context(), mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "test", Version: "1"}}})
	check.OK(t, err)
	return mcpPeer{t, c}
}

func (p mcpPeer) call(arguments args, wantError bool) (result *mcp.CallToolResult, text string) {
	p.t.Helper()
	return p.callTool("agora_task", arguments, wantError)
}

func (p mcpPeer) callTool(name string, arguments args, wantError bool) (result *mcp.CallToolResult, text string) {
	p.t.Helper()
	result, err := p.CallTool(p.t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: name, Arguments: arguments}})
	check.OK(p.t, err)
	text = mcp.GetTextFromContent(result.Content[0])
	if result.IsError != wantError {
		p.t.Fatalf("%s %v: isError is %t: %s", name, arguments, result.IsError, text)
	}
	return result, text
}

// dispatch makes a call that returns a dispatch.
func (p mcpPeer) dispatch(arguments args) agora.Dispatch {
	p.t.Helper()
	result, text := p.call(arguments, false)
	var reply struct {
		Data agora.Dispatch `json:"data"`
	}
	check.OK(p.t, agora.DecodeJSON(agora.ObjectOf(result.StructuredContent), &reply))
	check.Contains(p.t, text, reply.Data.Answer())
	return reply.Data
}

func (p mcpPeer) ask(target, prompt string) agora.Dispatch {
	p.t.Helper()
	return p.dispatch(args{"action": "dispatch", "runtime_target_ref": target, "prompt": prompt, "wait_seconds": 50})
}

func (p mcpPeer) refusal(arguments args) string {
	p.t.Helper()
	_, text := p.call(arguments, true)
	return text
}
