package mcp

import (
	"context"
	"io"
	"log/slog"
	"sync/atomic"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// mcp-go runs calls on a pool of at most 100 workers. Only some of them may be
// held by long waits, so that a new call, such as a cancel, always gets its turn.
const (
	stdioWorkers   = 100
	stdioQueue     = 10_000
	stdioLongWaits = 80
	crowdedWait    = 2 * time.Second
)

// ServeStdio serves one client until in or ctx ends, and then returns nil. It
// uses the store only to answer calls, so the store need not be up yet. Ending
// never cancels a dispatch. opts may be nil. A message of over
// 32 MiB ends it with [agora.ErrTooLarge], since the id to answer to may never come.
func ServeStdio(ctx context.Context, store Store, in io.Reader, out io.Writer, opts *Options) error {
	o := opts.withDefaults()
	o.Projects.byPath = true
	var running atomic.Int32
	stdio := server.NewStdioServer(newServer(o, func(run runner) server.ToolHandlerFunc {
		return func(ctx context.Context, req mcpgo.CallToolRequest) (*mcpgo.CallToolResult, error) {
			o := o
			if running.Add(1) > stdioLongWaits {
				o.MaxWait = min(o.MaxWait, crowdedWait)
			}
			defer running.Add(-1)
			// The end of input ends ctx, but calls that were piped in want their answers.
			ctx, cancel := linger(ctx)
			defer cancel()
			result, err := run.call(ctx, store, o, req, nil)
			if err != nil {
				// The client runs as the same user, so no detail needs hiding.
				return failure(err), nil
			}
			return result, nil
		}
	}))
	server.WithWorkerPoolSize(stdioWorkers)(stdio)
	server.WithQueueSize(stdioQueue)(stdio)
	stdio.SetErrorLogger(slog.NewLogLogger(o.Logger.Handler(), slog.LevelError))
	if err := stdio.Listen(ctx, &boundedLines{in: in}, out); ctx.Err() == nil {
		return err
	}
	return nil
}
