// Package mcp offers Agora to Model Context Protocol clients as one tool,
// agora_task, over stdio ([ServeStdio]) and streamable HTTP ([NewHandler]).
// Where there is a governed project it offers the gac tools too; see [Projects].
//
// The tool's actions are those of [action]. All that a call leaves behind is in
// the store, so a client carries on after a restart, or at another server.
//
// [Clients] writes the settings that connect well-known clients to such a server.
package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

// Store is where the tools act, for one caller. Any [agora.Service] is one: that
// of a server in this process (pkg/server), or a REST client (pkg/client).
type Store = action.Store

// DefaultMaxWait leaves room inside the 60 seconds after which most clients
// give up on a call.
const DefaultMaxWait = 50 * time.Second

// AnswerWindow is how many bytes of an answer one result holds. They are in both
// its text and its structured part, and some clients give a model both.
const AnswerWindow = 24 << 10

// Options adjusts a server. A nil *Options gives the defaults.
type Options struct {
	// Logger receives failures that are not the caller's. Default slog.Default().
	Logger *slog.Logger
	// MaxWait is the longest that one call waits for a dispatch. Default [DefaultMaxWait].
	MaxWait time.Duration
	// ParentID is the running dispatch whose agent is the client, if there is one.
	// All that is dispatched becomes its child, so it suits [ServeStdio].
	ParentID string
	// Projects are where the gac tools work. With none, they are not offered.
	Projects Projects

	cache *action.Cache
}

func (o *Options) withDefaults() Options {
	given := *cmp.Or(o, &Options{})
	given.Logger, given.MaxWait = cmp.Or(given.Logger, slog.Default()), cmp.Or(given.MaxWait, DefaultMaxWait)
	given.cache = new(action.Cache)
	return given
}

// A runner answers a call of one tool.
type runner func(context.Context, action.Env, map[string]any) (*mcpgo.CallToolResult, error)

// newServer returns a server whose tools are run through a transport's handler.
func newServer(o Options, handler func(runner) server.ToolHandlerFunc) *server.MCPServer {
	tool := mcpgo.NewToolWithRawSchema(action.ToolName, action.Description(), action.InputSchema())
	tool.RawOutputSchema = action.OutputSchema()
	// One tool carries every action, so the hints are those of the strongest:
	// a dispatched agent can change files and reach the network.
	tool.Annotations = mcpgo.ToolAnnotation{
		Title:           "Agora",
		ReadOnlyHint:    new(false),
		DestructiveHint: new(true),
		IdempotentHint:  new(false),
		OpenWorldHint:   new(true),
	}
	s := server.NewMCPServer("agora", agora.Version(), server.WithToolCapabilities(false), server.WithRecovery())
	s.AddTool(tool, handler(runAgoraTask))
	o.Projects.offer(s, handler)
	return s
}

func runAgoraTask(ctx context.Context, env action.Env, args map[string]any) (*mcpgo.CallToolResult, error) {
	reply, err := action.Call(ctx, env, args)
	if err != nil {
		return nil, err
	}
	return success(reply, reply.Text)
}

// call runs one call of a tool. For public, see [action.Env.Public].
func (run runner) call(ctx context.Context, store Store, o Options, req mcpgo.CallToolRequest, public func(error) error) (*mcpgo.CallToolResult, error) {
	args, isObject := req.Params.Arguments.(map[string]any)
	if !isObject && req.Params.Arguments != nil {
		return nil, agora.Invalidf("arguments", "must be an object")
	}
	env := action.Env{Store: store, Surface: action.Tool, MaxWait: o.MaxWait, AnswerBytes: AnswerWindow, Cache: o.cache, ParentID: o.ParentID, Public: public}
	if meta := req.Params.Meta; meta != nil && meta.ProgressToken != nil {
		progress := newPacer(notifier(ctx, meta.ProgressToken))
		defer progress.stop()
		env.Progress = progress.tell
	}
	return run(ctx, env, args)
}

func success(value any, text string) (*mcpgo.CallToolResult, error) {
	structured, err := agora.EncodeJSON(value)
	if err != nil {
		return nil, err
	}
	return mcpgo.NewToolResultStructured(json.RawMessage(structured), text), nil
}

// failure is a result that the model reads, which a protocol error is not. It
// has no structured part, since clients check that against the output schema.
func failure(err error) *mcpgo.CallToolResult {
	return mcpgo.NewToolResultError(action.Sanitize(err.Error()))
}

// parting is how long a call may go on after its connection has ended.
const parting = time.Second

// linger returns a context that ends a moment after ctx does.
func linger(ctx context.Context) (context.Context, context.CancelFunc) {
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(parting, cancel) })
	return lingering, func() {
		stop()
		cancel()
	}
}
