package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// StopTimeout is how long a plugin has to finish once it is told to stop. DSH
// itself waits for 5 seconds.
const StopTimeout = 3500 * time.Millisecond

// Serve runs the plugin on standard input and output, until DSH stops it or
// ends, ctx ends, or the process is signalled. The program should then exit.
// From here on, [os.Stdout] is standard error.
func (p *Plugin) Serve(ctx context.Context) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	// Else a write to a DSH that was killed would end the program before Start can.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	out := os.Stdout
	os.Stdout = os.Stderr
	return p.serve(ctx, os.Stdin, out)
}

// server is one run of a plugin's program.
type server struct {
	plugin  *Plugin
	digest  string
	peer    *peer
	life    context.Context
	booted  chan struct{}
	problem atomic.Pointer[string]
	started sync.WaitGroup
}

func (p *Plugin) serve(ctx context.Context, in io.Reader, out io.Writer) error {
	digest, err := p.Digest()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &server{plugin: p, digest: digest, peer: newPeer(out), life: ctx, booted: make(chan struct{})}
	boot := sync.OnceFunc(func() { close(s.booted) })
	handle(s.peer, "hello", s.hello)
	handle(s.peer, "setup", s.setup)
	s.peer.listen("booted", func(json.RawMessage) { boot() })
	s.peer.listen("stop", func(json.RawMessage) { stop() })

	ended := make(chan error, 1)
	go func() { ended <- s.peer.read(ctx, in) }()
	select {
	case err = <-ended:
		stop()
	case <-ctx.Done():
	}

	finished := make(chan struct{})
	go func() {
		s.peer.drain()
		s.started.Wait()
		close(finished)
	}()
	select {
	case <-finished:
		return err
	case <-time.After(StopTimeout):
		return fmt.Errorf("the plugin did not finish within %v of being stopped", StopTimeout)
	}
}

type greeting struct {
	Protocol int    `json:"protocol"`
	Digest   string `json:"digest"`
}

func (s *server) hello(context.Context, struct{}) (greeting, error) {
	return greeting{protocol, s.digest}, nil
}

type setupRequest struct {
	Host   *Host           `json:"host"`
	Config json.RawMessage `json:"config"`
}

func (s *server) setup(ctx context.Context, in setupRequest) (none struct{}, err error) {
	p, host := s.plugin, in.Host
	host.id, host.peer, host.DataDir = p.ID, s.peer, filepath.Join(host.Home, "storages", p.ID)
	ctx, cancel := context.WithTimeout(ctx, p.setupTimeout())
	defer cancel()

	err = s.configure(ctx, host, in.Config)
	if err == nil && p.Setup != nil {
		err = recovered(func() error { return p.Setup(ctx, host) })
	}
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("its setup did not finish within %v: %w", p.setupTimeout(), err)
	}
	if err != nil {
		s.problem.Store(new(err.Error()))
		return none, err
	}
	if p.Start != nil {
		s.started.Go(func() { s.start(host) })
	}
	return none, s.forward(host)
}

// configure reads the row and the settings. The card is served from here on, so
// that a setting which makes Setup fail can be corrected on it.
func (s *server) configure(ctx context.Context, host *Host, config json.RawMessage) error {
	p := s.plugin
	var row layer
	if decodeBody(config, &row) != nil {
		return host.invalidRow(errors.New("config must be a mapping of keys to values"))
	}
	delete(row, ProgramKey)
	err := refuseUnknown(slices.Sorted(maps.Keys(row)), p.forms()...)
	if err == nil && p.Config != nil {
		err = p.Config.load(row)
	}
	if err != nil {
		return host.invalidRow(err)
	}
	if p.Settings == nil {
		return nil
	}
	if err := p.Settings.open(ctx, host, row); err != nil {
		return err
	}
	handle(s.peer, "settings/changed", func(ctx context.Context, none struct{}) (struct{}, error) {
		return none, p.Settings.refresh(ctx)
	})
	s.route(p.cardRoute(func() string {
		if problem := s.problem.Load(); problem != nil {
			return *problem
		}
		return ""
	}))
	return s.peer.notify("configured", nil)
}

func (s *server) start(host *Host) {
	select {
	case <-s.booted:
	case <-s.life.Done():
	}
	switch err := recovered(func() error { return s.plugin.Start(s.life, host) }); {
	case err == nil:
	case s.life.Err() == nil:
		s.problem.Store(new(err.Error()))
		_ = s.peer.notify("failed", err.Error())
	case !errors.Is(err, context.Canceled) && !errors.Is(err, ErrHostGone):
		fmt.Fprintf(os.Stderr, "%s: while stopping: %v\n", s.plugin.Package, err)
	}
}

// invocation is a request made for a session.
type invocation[In any] struct {
	Call  Call `json:"call"`
	Input In   `json:"input"`
}

func handleCall[In, Out any](host *Host, method string, run func(context.Context, Call, In) (Out, error)) {
	handle(host.peer, method, func(ctx context.Context, in invocation[In]) (Out, error) {
		in.Call.Host = host
		return run(ctx, in.Call, in.Input)
	})
}

// forward connects the plugin's functions to the requests of js/features.
func (s *server) forward(host *Host) error {
	for _, tool := range s.plugin.Tools {
		run, err := tool.checked()
		if err != nil {
			return err
		}
		handleCall(host, "tool/"+tool.Name, run)
	}
	for _, command := range s.plugin.Commands {
		handleCall(host, "command/"+command.Name, func(ctx context.Context, call Call, input string) (string, error) {
			return command.Run(ctx, call, strings.TrimSpace(input))
		})
	}
	for _, guard := range s.plugin.Guards {
		guard.serve(host)
	}
	for _, section := range s.plugin.Sections {
		handleCall(host, "section/"+section.Name, func(ctx context.Context, call Call, _ struct{}) (string, error) {
			return section.Render(ctx, call)
		})
	}
	for _, route := range s.plugin.Routes {
		s.route(route)
	}
	return nil
}

func (s *server) route(route Route) {
	handle(s.peer, "route"+route.Path, func(ctx context.Context, in httpRequest) (httpChunk, error) {
		return route.serve(ctx, s.peer, in), nil
	})
}
