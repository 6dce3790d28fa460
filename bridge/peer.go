package bridge

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"sync"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agora/agora/pkg/agora"
)

const (
	// protocol changes when the frames or the hello request do.
	protocol = 1
	// maxFrame bounds one message, in both directions.
	maxFrame = 32 << 20
	// frameMark starts each line that we write, which tells it from a stray print.
	frameMark = 0x1e
)

// ErrHostGone is returned by calls to a DSH that has ended.
var ErrHostGone = errors.New("DSH has gone")

// frame is one line: a request (ID and Method), its answer (ID), a notification
// (Method), or the cancellation of a request (Cancel).
type frame[Body any] struct {
	ID     int64   `json:"id,omitzero"`
	Method string  `json:"method,omitzero"`
	Body   Body    `json:"body,omitzero"`
	Error  *string `json:"error,omitzero"`
	Cancel int64   `json:"cancel,omitzero"`
}

type received = frame[json.RawMessage]

// peer is the Go end of the connection; js/peer.js is the other.
type peer struct {
	gone chan struct{} // closed when the input has ended

	writing sync.Mutex
	out     io.Writer

	mu        sync.Mutex
	lastID    int64
	waiting   map[int64]chan received
	running   map[int64]context.CancelFunc
	handlers  map[string]func(context.Context, json.RawMessage) (any, error)
	listeners map[string]func(json.RawMessage)
	draining  bool
	answering sync.WaitGroup
}

func newPeer(out io.Writer) *peer {
	return &peer{
		gone: make(chan struct{}), out: out,
		waiting:   map[int64]chan received{},
		running:   map[int64]context.CancelFunc{},
		handlers:  map[string]func(context.Context, json.RawMessage) (any, error){},
		listeners: map[string]func(json.RawMessage){},
	}
}

// handle answers requests for method, each on a goroutine of its own.
func handle[In, Out any](p *peer, method string, run func(context.Context, In) (Out, error)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.handlers[method] = func(ctx context.Context, body json.RawMessage) (any, error) {
		var in In
		if err := decodeBody(body, &in); err != nil {
			return nil, err
		}
		return run(ctx, in)
	}
}

// listen passes notifications of method to hear, in order, on the goroutine that
// reads: an answer is delivered only after those sent before it were heard. So
// hear must not block, and must not call the host.
func (p *peer) listen(method string, hear func(body json.RawMessage)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.listeners[method] = hear
}

// forget removes the handlers and listeners of these methods.
func (p *peer) forget(methods ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, method := range methods {
		delete(p.handlers, method)
		delete(p.listeners, method)
	}
}

// call sends a request and decodes its answer into result, which may be nil.
// When ctx ends first, the request's signal is aborted.
func (p *peer) call(ctx context.Context, method string, body, result any) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	answered := make(chan received, 1)
	p.mu.Lock()
	p.lastID++
	id := p.lastID
	p.waiting[id] = answered
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.waiting, id)
	}()

	if err := p.send(frame[any]{ID: id, Method: method, Body: body}); err != nil {
		return err
	}
	select {
	case answer := <-answered:
		if answer.Error != nil {
			return errors.New(*answer.Error)
		}
		return decodeBody(answer.Body, result)
	case <-ctx.Done():
		_ = p.send(frame[any]{Cancel: id})
		return ctx.Err()
	case <-p.gone:
		return ErrHostGone
	}
}

// notify sends a message that has no answer.
func (p *peer) notify(method string, body any) error {
	return p.send(frame[any]{Method: method, Body: body})
}

func decodeBody(body json.RawMessage, into any) error {
	if into == nil || len(body) == 0 {
		return nil
	}
	return agora.DecodeJSON(body, into)
}

// send waits while the pipe is full, so nothing queues up on this side.
func (p *peer) send(f frame[any]) error {
	data, err := agora.EncodeJSON(f)
	if err != nil {
		return err
	}
	if len(data) > maxFrame {
		return fmt.Errorf("a message to DSH is limited to %d MiB", maxFrame>>20)
	}
	line := append(append(append(make([]byte, 0, len(data)+2), frameMark), data...), '\n')
	p.writing.Lock()
	defer p.writing.Unlock()
	if _, err := p.out.Write(line); err != nil {
		return ErrHostGone
	}
	return nil
}

// read serves the input until it ends. Handlers' contexts derive from ctx.
func (p *peer) read(ctx context.Context, in io.Reader) error {
	defer close(p.gone)
	lines := bufio.NewReaderSize(in, 64<<10)
	for {
		line, err := readLine(lines)
		if errors.Is(err, io.EOF) {
			return nil
		}
		var f received
		if err == nil {
			err = jsonv2.Unmarshal(line, &f, anyBody)
		}
		if err != nil {
			return fmt.Errorf("read from DSH, which is what should start this command: %w", err)
		}
		p.receive(ctx, f)
	}
}

// anyBody leaves a body's faults to its handler, where they fail only that call.
var anyBody = jsonv2.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// readLine stands in for [bufio.Scanner], which searches a long line from its start after each read.
func readLine(in *bufio.Reader) (line []byte, err error) {
	for len(line) <= maxFrame {
		part, err := in.ReadSlice('\n')
		if line = append(line, part...); !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
	return nil, fmt.Errorf("a message is limited to %d MiB", maxFrame>>20)
}

func (p *peer) receive(ctx context.Context, f received) {
	p.mu.Lock()
	hear := p.listeners[f.Method]
	switch {
	case f.Cancel != 0:
		if cancel := p.running[f.Cancel]; cancel != nil {
			cancel()
		}
	case f.Method == "":
		if answered := p.waiting[f.ID]; answered != nil {
			delete(p.waiting, f.ID)
			answered <- f
		}
	case f.ID != 0 && !p.draining:
		ctx, cancel := context.WithCancel(ctx)
		p.running[f.ID] = cancel
		run := p.handlers[f.Method]
		p.answering.Go(func() {
			defer cancel()
			p.answer(ctx, f, run)
		})
	}
	p.mu.Unlock()
	if hear != nil && f.ID == 0 {
		hear(f.Body)
	}
}

func (p *peer) answer(ctx context.Context, request received, run func(context.Context, json.RawMessage) (any, error)) {
	err := recovered(func() error {
		if run == nil {
			return fmt.Errorf("the plugin's program has no method %q", request.Method)
		}
		result, err := run(ctx, request.Body)
		if err != nil {
			return err
		}
		return p.send(frame[any]{ID: request.ID, Body: result})
	})
	if err != nil {
		_ = p.send(frame[any]{ID: request.ID, Error: new(agora.Clip(err.Error(), maxFrame/8))})
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.running, request.ID)
}

// drain takes no more requests, and waits for those that are running. The other
// end fails the ones that were not taken when this program exits.
func (p *peer) drain() {
	p.mu.Lock()
	p.draining = true
	p.mu.Unlock()
	p.answering.Wait()
}

// recovered turns a panic into an error, so that one bad call ends no others.
func recovered(run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(os.Stderr, "panic: %v\n%s", cause, debug.Stack())
			err = fmt.Errorf("the plugin panicked: %v", cause)
		}
	}()
	return run()
}
