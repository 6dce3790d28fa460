package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
)

// ErrNoTurn means that DSH took a prompt and never gave it to the model.
var ErrNoTurn = errors.New("DSH started no turn for the prompt")

// ErrNotResumable means that a session's log is missing, damaged or of a format
// that this DSH cannot read.
var ErrNotResumable = errors.New("it cannot be resumed")

// SessionOptions say which session to open, and how it runs. All are optional.
type SessionOptions struct {
	// Resume is the id of a session to continue. Empty creates one.
	Resume string
	// Provider and Model each follow DSH's default when empty.
	Provider, Model string
	// ReasoningEffort and MaxTokens are the model's own when unset.
	ReasoningEffort string
	MaxTokens       int
	// Preset picks the tools. Empty is the one that the session was created with,
	// or DSH's default. It is ignored by a profile that has no presets, and for a
	// session that is loaded in the web app.
	Preset string
	// Cwd is the folder of a new session. It is taken from [Host.Cwd] when it is
	// relative or empty, and must exist.
	Cwd string
	// Title names a new session in the web app.
	Title string
	// Tools, unless nil, are the only tools that a new session is given. A name may
	// end in "*". Its subagents have all, so only a [Guard] can stop them.
	Tools []string
	// Permissions names the permission preset of a new session, such as
	// "workspace-write". Empty is the user's default.
	Permissions string

	// Approve lets one tool call that needs approval run, or returns the error
	// that the model is shown. Nil refuses every one. It may take any time, as may
	// Ask; the context ends if the turn does. A user's turn uses DSH's own dialogs.
	Approve func(context.Context, Approval) error
	// Ask answers the model's questions. The model is shown an error instead, and
	// nil tells it that nobody is there.
	Ask func(context.Context, []Question) ([]Answer, error)
	// Steers, never closed, delivers words for the model to read before its next step.
	// [Session.Next] takes them, and the work is not over until they are answered.
	Steers <-chan string
}

// Session is a DSH conversation that this program holds until
// [Session.Release], or until it ends. One goroutine may call [Session.Next]
// while others call the rest.
type Session struct {
	ID       string `json:"id"`
	Cwd      string `json:"cwd"`
	Provider string `json:"provider"`
	Model    string `json:"model"`

	host    *Host
	opts    SessionOptions
	channel string
	format  int // the version of the session's log

	mu    sync.Mutex
	run   sessionRun
	grown chan struct{}
}

type openRequest struct {
	Channel  string   `json:"channel"`
	Events   []string `json:"events"`
	Resume   string   `json:"resume"`
	Provider string   `json:"provider"`
	Model    string   `json:"model"`
	Preset   string   `json:"preset"`
	Cwd      string   `json:"cwd"`
	Title    string   `json:"title"`

	ReasoningEffort string   `json:"reasoningEffort,omitzero"`
	MaxTokens       int      `json:"maxTokens,omitzero"`
	Tools           []string `json:"tools,omitzero"`
	Permissions     string   `json:"permissions,omitzero"`
}

type sessionRequest struct {
	Channel string            `json:"channel"`
	Text    string            `json:"text,omitzero"`
	Source  map[string]string `json:"source,omitzero"`
}

// OpenSession creates or resumes a session. It waits while an earlier [Session]
// with the same id is held or is being released. A session that cannot be
// resumed is [ErrNotResumable], and is never replaced by a new one.
func (h *Host) OpenSession(ctx context.Context, opts SessionOptions) (*Session, error) {
	s := &Session{host: h, opts: opts, channel: h.newMethod("session"), grown: make(chan struct{}, 1)}
	if err := s.open(ctx); err != nil {
		return nil, fmt.Errorf("open DSH session %s: %w", cmp.Or(opts.Resume, "(new)"), err)
	}
	return s, nil
}

func (s *Session) open(ctx context.Context) error {
	opts := s.opts
	request := openRequest{
		Channel: s.channel, Events: sessionEventTypes, Resume: opts.Resume,
		Provider: opts.Provider, Model: opts.Model, Preset: opts.Preset, Cwd: s.host.Abs(opts.Cwd), Title: opts.Title,
		ReasoningEffort: opts.ReasoningEffort, MaxTokens: opts.MaxTokens, Tools: opts.Tools, Permissions: opts.Permissions,
	}
	if opts.Resume == "" {
		// DSH would accept it, and then fail every tool.
		if info, err := os.Stat(request.Cwd); err != nil || !info.IsDir() {
			return cmp.Or(err, fmt.Errorf("%s is not a folder", request.Cwd))
		}
	}
	peer := s.host.peer
	peer.listen(s.channel, s.hear)
	handle(peer, s.channel+"/approve", s.approve)
	handle(peer, s.channel+"/ask", s.ask)

	opened := struct {
		*Session
		Format      int    `json:"format"`
		Unresumable string `json:"unresumable"`
	}{Session: s}
	err := peer.call(ctx, "session/open", request, &opened)
	if opened.Unresumable != "" {
		err = fmt.Errorf("%w: %s", ErrNotResumable, opened.Unresumable)
	}
	s.format = opened.Format
	if err != nil {
		// DSH may be opening it still.
		_ = peer.notify("session/release", sessionRequest{Channel: s.channel})
		s.forget()
	}
	return err
}

// Prompt queues a message, after any turn that a user is taking in the session.
// Read what follows with [Session.Next], up to [SessionIdle], before the next one.
func (s *Session) Prompt(ctx context.Context, text string) error {
	return s.say(ctx, "session/prompt", text)
}

func (s *Session) say(ctx context.Context, method, text string) error {
	return s.host.peer.call(ctx, method, sessionRequest{s.channel, text, s.host.PromptSource(s.format)}, nil)
}

// PromptSource marks a message as the plugin's, so that it has none of a user's
// authority. The format is the version in the session's header.
func (h *Host) PromptSource(format int) map[string]string {
	if format >= 4 { // DSH silently drops the older form
		return map[string]string{"kind": "plugin:" + h.id}
	}
	return map[string]string{"kind": "plugin", "plugin": h.id}
}

// Next waits for the next event of the work that [Session.Prompt] started.
// Events are kept until they are read. It returns [ErrNoTurn] in place of
// [SessionIdle] if the prompt never reached the model.
func (s *Session) Next(ctx context.Context) (SessionEvent, error) {
	for {
		if err := ctx.Err(); err != nil {
			return SessionEvent{}, err
		}
		var steer string
		select {
		case steer = <-s.opts.Steers: // first, since it puts off an end that is yet to be read
		default:
			if event, ok := s.take(); event.Kind == sessionFailed {
				return SessionEvent{}, event.Err
			} else if ok {
				return event, nil
			}
			select {
			case steer = <-s.opts.Steers:
			case <-s.grown:
			case <-ctx.Done():
			case <-s.host.peer.gone:
				return SessionEvent{}, ErrHostGone
			}
		}
		if steer == "" {
			continue
		}
		if err := s.say(ctx, "session/steer", steer); err != nil {
			return SessionEvent{}, fmt.Errorf("steer the session: %w", err)
		}
	}
}

func (s *Session) take() (SessionEvent, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.run.take()
}

// Made reports whether a call of one of the plugin's tools is part of the work
// that [Session.Prompt] started, in the session or in a subagent at any depth.
func (s *Session) Made(call Call) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return call.SessionID == s.ID && s.run.inTurn || s.run.subagents[call.SessionID]
}

func (s *Session) hear(body json.RawMessage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.run.read(string(body))
	select {
	case s.grown <- struct{}{}:
	default:
	}
}

// Cancel stops the turn, the subagents and the background jobs that this
// Session's prompts started, and withdraws a prompt that is still queued. A
// user's turn goes on.
func (s *Session) Cancel(ctx context.Context) error {
	return s.host.peer.call(ctx, "session/cancel", sessionRequest{Channel: s.channel}, nil)
}

// Release does what [Session.Cancel] does, saves the session, and unloads it
// unless a user has opened it in the web app. If ctx ends first, DSH finishes by
// itself. It may be called again.
func (s *Session) Release(ctx context.Context) error {
	defer s.forget()
	request := sessionRequest{Channel: s.channel}
	err := s.host.peer.call(ctx, "session/release", request, nil)
	if err != nil {
		_ = s.host.peer.notify("session/release", request) // the call is not sent if ctx has ended
	}
	return err
}

func (s *Session) forget() { s.host.peer.forget(s.channel, s.channel+"/approve", s.channel+"/ask") }
