package acp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os/exec"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/runtime/command"
)

// maxMessageBytes is the longest line that the SDK reads.
const maxMessageBytes = 10 << 20

var errCallsTooLarge = fmt.Errorf("the tool calls that the agent left open hold more than %d MiB", maxCallBytes>>20)

// link is the connection to one agent process. It makes one call at a time.
type link struct {
	*process
	conn *sdk.Connection
	turn *turn
	// toSDK carries the agent's requests and responses.
	toSDK *io.PipeWriter
	// answered says that the response to the latest call has been read.
	answered atomic.Bool
	// ended is closed once there is no more to read, and readErr then says why.
	ended   chan struct{}
	readErr error
}

func start(cmd *exec.Cmd, job runtime.Job, turn *turn) (*link, error) {
	p, err := startProcess(cmd, job)
	if err != nil {
		return nil, err
	}
	fromAgent, toSDK := io.Pipe()
	l := &link{process: p, turn: turn, toSDK: toSDK, ended: make(chan struct{})}
	l.conn = sdk.NewConnection(l.serve, p.stdin, fromAgent)
	l.conn.SetLogger(slog.New(slog.DiscardHandler))
	go l.read()
	go func() {
		// What a dead agent started may hold its stdout open.
		if <-p.tree.Exited(); !command.ClosedWithin(l.ended, grace) {
			_ = p.tree.Kill()
		}
	}()
	return l, nil
}

// read sorts the agent's output. Updates are handled here and not by the SDK,
// which reads ahead and hangs up once 1,024 are queued. So a fast agent is held
// back by its pipe, and each response follows all that was sent before it.
func (l *link) read() {
	defer close(l.ended)
	lines := bufio.NewScanner(l.stdout)
	lines.Buffer(make([]byte, 64<<10), maxMessageBytes-1)
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		var message gjson.Result
		if json.Valid(line) { // which, unlike gjson's check, bounds the nesting
			message = gjson.ParseBytes(line)
		}
		if !message.Get("jsonrpc").Exists() {
			fmt.Fprintf(&l.stray, "%s\n", line)
			continue
		}
		l.turn.touch()
		switch method := message.Get("method").Str; {
		case method == sdk.ClientMethodSessionUpdate:
			l.turn.update(message.Get("params.update"))
		case method == sdk.ProtocolMethodCancelRequest || message.Get("id").Type != gjson.Null:
			if method == "" {
				l.answered.Store(true)
			}
			_, _ = io.WriteString(l.toSDK, message.Raw+"\n") // fails only after stop
		}
		if l.turn.holdsTooMuch() {
			l.readErr = errCallsTooLarge
			return
		}
	}
	l.readErr = lines.Err()
}

// serve answers the agent's requests. We offer no files and no terminal, so it uses its own.
func (l *link) serve(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	return sdk.RequestPermissionResponse{Outcome: l.turn.permit(ctx, gjson.ParseBytes(params))}, nil
}

func (l *link) stop(gently bool) {
	l.process.stop(gently)
	l.toSDK.Close()
	<-l.ended
}

// pending is a call that has been made.
type pending[T any] struct {
	link   *link
	method string
	// done is closed once result and err are set.
	done   chan struct{}
	result T
	err    error
}

// send does not block, not even if the agent has stopped reading.
func send[T any](l *link, method string, params any) *pending[T] {
	p := &pending[T]{link: l, method: method, done: make(chan struct{})}
	l.answered.Store(false)
	l.turn.touch()
	go func() {
		defer close(p.done)
		p.result, p.err = sdk.SendRequest[T](l.conn, context.Background(), method, params) // stop ends it
	}()
	return p
}

// await returns the response, unless ctx ends, or the agent dies or is silent for longer than patience.
func (p *pending[T]) await(ctx context.Context, patience time.Duration) (none T, _ error) {
	l := p.link
	watchdog := time.NewTimer(patience)
	defer watchdog.Stop()
	for done, ended := p.done, l.ended; ; {
		select {
		case <-done:
			if l.answered.Load() {
				return p.result, p.err
			}
			done = nil // it could not be sent, so the agent is dying or deaf
		case <-ended:
			if done == nil || !l.answered.Load() || !command.ClosedWithin(done, grace) {
				return none, l.death(p.method)
			}
			ended = nil
		case <-ctx.Done():
			return none, context.Cause(ctx)
		case <-watchdog.C:
			left := patience - l.turn.silence()
			if left <= 0 {
				return none, runtime.Fail(agora.FailAgentHung, fmt.Errorf("the agent hung: it was silent for %s after %s", patience, p.method))
			}
			watchdog.Reset(left)
		}
	}
}

// death says why the agent's output ended during a call.
func (l *link) death(method string) error {
	if errors.Is(l.readErr, errCallsTooLarge) {
		return runtime.Fail(agora.FailOutputLimit, l.readErr)
	}
	if errors.Is(l.readErr, bufio.ErrTooLong) {
		return runtime.Fail(agora.FailOutputLimit, fmt.Errorf("the agent sent a message of more than %d MiB", maxMessageBytes>>20))
	}
	if !command.ClosedWithin(l.tree.Exited(), grace) {
		return runtime.Fail(agora.FailAgentDied, fmt.Errorf("the agent closed its output before it answered %s", method))
	}
	exit, reason := l.tree.Wait(), agora.FailAgentDied
	if method == sdk.AgentMethodInitialize {
		reason = agora.FailAgentStart
	}
	if exit == nil {
		exit = errors.New("exit status 0")
	}
	return runtime.Fail(reason, fmt.Errorf("the agent ended with %w before it answered %s", exit, method))
}
