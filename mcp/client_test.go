package mcp_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/agora/agora/mcp"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/httpx"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

type args = map[string]any

// versions are a protocol with a handshake and sessions, and one without.
var versions = []string{"2025-06-18", "2026-07-28"}

// watched is a real store that signals each held read, and counts the others.
type watched struct {
	agora.Service
	held  chan context.Context
	reads *atomic.Int32
}

func (w watched) DispatchGet(ctx context.Context, p agora.DispatchGetParams) (agora.Dispatch, error) {
	if p.WaitMS > 0 {
		select {
		case w.held <- ctx:
		default:
		}
	} else {
		w.reads.Add(1)
	}
	return w.Service.DispatchGet(ctx, p)
}

func (w watched) ProgressList(ctx context.Context, p agora.ProgressListParams) (agora.ProgressList, error) {
	if p.Cursor == "" {
		w.reads.Add(1)
	}
	return w.Service.ProgressList(ctx, p)
}

func (w watched) RunGet(ctx context.Context, p agora.RunGetParams) (agora.Run, error) {
	if !p.Brief {
		w.reads.Add(1)
	}
	return w.Service.RunGet(ctx, p)
}

// fixture is a store, and the ways to reach it over MCP as the client "me".
type fixture struct {
	*testkit.Store
	t     *testing.T
	token string
	opts  mcp.Options
	held  chan context.Context
	// reads counts the times that a dispatch, its progress or a run was read whole.
	reads atomic.Int32
	// requestID, if set, names the requests of HTTP clients.
	requestID client.RequestIDGenerator
}

func newFixture(t *testing.T, s *testkit.Store) *fixture {
	return &fixture{Store: s, t: t, token: s.ClientToken("me"), held: make(chan context.Context, 1000)}
}

// each runs test for every store transport, MCP transport and protocol version.
func each(t *testing.T, test func(t *testing.T, f *fixture, connect func() peer)) {
	t.Parallel()
	for name, dial := range map[string]func(*fixture, string) peer{
		"Stdio": (*fixture).stdio,
		"HTTP":  func(f *fixture, version string) peer { return f.dial(f.serve(f.handler()), version) },
	} {
		for _, version := range versions {
			t.Run(name+"/"+version, func(t *testing.T) {
				t.Parallel()
				testkit.EachTransport(t, func(t *testing.T, s *testkit.Store) {
					f := newFixture(t, s)
					test(t, f, func() peer { return dial(f, version) })
				})
			})
		}
	}
}

func (f *fixture) handler() http.Handler {
	return mcp.NewHandler(func(r *http.Request) (mcp.Store, error) {
		service, err := f.Authenticate(r)
		return watched{service, f.held, &f.reads}, err
	}, &f.opts)
}

func (f *fixture) serve(h http.Handler) string {
	server := httptest.NewServer(httpx.Guard([]string{"agora.example"}, h))
	f.t.Cleanup(server.Close)
	return server.URL
}

func (f *fixture) dial(url, version string, opts ...transport.StreamableHTTPCOption) peer {
	f.t.Helper()
	link, err := transport.NewStreamableHTTP(url, append(opts, transport.WithHTTPHeaders(map[string]string{"Authorization": "Bearer " + f.token}))...)
	check.OK(f.t, err)
	return start(f.t, link, version, client.WithRequestIDGenerator(f.requestID))
}

func (f *fixture) stdio(version string) peer {
	f.t.Helper()
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	store := watched{f.Connect(f.token), f.held, &f.reads}
	served := make(chan error, 1)
	go func() {
		defer serverOut.Close()
		served <- mcp.ServeStdio(context.Background(), store, serverIn, serverOut, &f.opts)
	}()
	f.t.Cleanup(func() {
		_, _ = io.Copy(io.Discard, clientIn)
		check.OK(f.t, <-served)
	})
	return start(f.t, transport.NewIO(clientIn, clientOut, io.NopCloser(strings.NewReader(""))), version)
}

// peer is mcp-go's client.
type peer struct {
	*client.Client
	t *testing.T
}

func start(t *testing.T, link transport.Interface, version string, opts ...client.ClientOption) peer {
	t.Helper()
	c := client.NewClient(link, append(opts, client.WithProtocolVersion(version))...)
	t.Cleanup(func() { _ = c.Close() })
	check.OK(t, c.Start(t.Context()))
	hello, err := c.Initialize(t.Context(), mcpgo.InitializeRequest{Params: mcpgo.InitializeParams{ClientInfo: mcpgo.Implementation{Name: "test", Version: "1"}}})
	check.OK(t, err)
	if hello.ProtocolVersion != version {
		t.Fatalf("protocol version = %s, want %s", hello.ProtocolVersion, version)
	}
	return peer{c, t}
}

func request(a any) mcpgo.CallToolRequest {
	return mcpgo.CallToolRequest{Params: mcpgo.CallToolParams{Name: action.ToolName, Arguments: a}}
}

// answer is a tool's result, or why there is none.
type answer struct {
	t      *testing.T
	result *mcpgo.CallToolResult
	err    error
}

func (p peer) begin(ctx context.Context, req mcpgo.CallToolRequest) <-chan answer {
	done := make(chan answer, 1)
	go func() {
		result, err := p.CallTool(ctx, req)
		done <- answer{p.t, result, err}
	}()
	return done
}

func (p peer) call(a any) answer { return <-p.begin(p.t.Context(), request(a)) }

func (p peer) dispatch(prompt string) string {
	p.t.Helper()
	return p.call(args{"action": "dispatch", "prompt": prompt}).dispatch().ID
}

// says checks a result's text, and whether it is an error.
func (a answer) says(isError bool, wants ...string) answer {
	a.t.Helper()
	check.OK(a.t, a.err)
	text := mcpgo.GetTextFromContent(a.result.Content[0])
	if a.result.IsError != isError {
		a.t.Fatalf("isError = %t: %.500s", a.result.IsError, text)
	}
	for _, want := range wants {
		if !strings.Contains(text, want) {
			a.t.Errorf("text lacks %.100q:\n%.500s", want, text)
		}
	}
	return a
}

type reply[T any] struct {
	OK     bool   `json:"ok"`
	Action string `json:"action"`
	Data   T      `json:"data"`
	Next   string `json:"next"`
}

// structured decodes a success, which must match the output schema.
func structured[T any](a answer) reply[T] {
	a.t.Helper()
	raw, err := json.Marshal(a.says(false).result.StructuredContent)
	check.OK(a.t, err)
	check.OK(a.t, compile(a.t, action.OutputSchema()).Validate(parse(a.t, raw)))
	var r reply[T]
	check.OK(a.t, agora.DecodeJSON(raw, &r))
	return r
}

func (a answer) dispatch() agora.Dispatch {
	a.t.Helper()
	return structured[agora.Dispatch](a).Data
}

func parse(t *testing.T, raw []byte) any {
	t.Helper()
	v, err := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
	check.OK(t, err)
	return v
}

func compile(t *testing.T, raw []byte) *jsonschema.Schema {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	check.OK(t, compiler.AddResource("urn:schema", parse(t, raw)))
	schema, err := compiler.Compile("urn:schema")
	check.OK(t, err)
	return schema
}
