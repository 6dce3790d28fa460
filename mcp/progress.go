package mcp

import (
	"context"
	"sync"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/agora/agora/pkg/httpx"
)

// progressGap is the least time between two notifications of one call.
const progressGap = 250 * time.Millisecond

// notifier returns a function that sends progress to the caller behind ctx.
// Progress must rise with every notification, which an agent's percentage need
// not, so it counts them and leaves the percentage to the message.
func notifier(ctx context.Context, token mcpgo.ProgressToken) func(message string) {
	sent := 0
	return func(message string) {
		sent++
		// A client that reads too slowly misses progress, never the result.
		_ = server.ServerFromContext(ctx).SendNotificationToClient(ctx, string(mcpgo.MethodNotificationProgress),
			map[string]any{"progressToken": token, "progress": sent, "message": message})
	}
}

// pacer passes on the latest message at most once per progressGap, and repeats
// it during silence so that clients and proxies keep the call open.
type pacer struct {
	mu      sync.Mutex
	send    func(message string) // nil once stopped
	message string
	sentAt  time.Time
	timer   *time.Timer
}

func newPacer(send func(message string)) *pacer { return &pacer{send: send} }

func (p *pacer) tell(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if message == p.message {
		return
	}
	p.message = message
	if p.timer == nil {
		p.timer = time.AfterFunc(httpx.KeepAlive, p.tick)
	}
	p.sendWhenDue()
}

func (p *pacer) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.send != nil {
		p.sendWhenDue()
	}
}

func (p *pacer) sendWhenDue() {
	if early := progressGap - time.Since(p.sentAt); early > 0 {
		p.timer.Reset(early)
		return
	}
	p.send(p.message)
	p.sentAt = time.Now()
	p.timer.Reset(httpx.KeepAlive)
}

// stop returns once nothing more will be sent. It must follow the last tell.
func (p *pacer) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.send = nil
	if p.timer != nil {
		p.timer.Stop()
	}
}
