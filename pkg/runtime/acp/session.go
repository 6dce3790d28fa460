package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/runtime/command"
)

// replayPause is the silence that ends the replay of a loaded session.
const replayPause = 200 * time.Millisecond

var (
	errNotResumable  = errors.New("the session cannot be resumed, so its context starts afresh with the next dispatch")
	errIgnoredCancel = errors.New("the agent did not end its turn")
)

// session is one conversation with an agent.
type session struct {
	link     *link
	patience time.Duration // for each call but the prompt
	can      sdk.AgentCapabilities
	id       sdk.SessionId
	// offer is the answer that opened the session, which lists its modes and models.
	offer gjson.Result
}

func (s *session) call(ctx context.Context, method string, params any) (gjson.Result, error) {
	raw, err := send[json.RawMessage](s.link, method, params).await(ctx, s.patience)
	return gjson.ParseBytes(raw), err
}

func (s *session) initialize(ctx context.Context) error {
	hello, err := send[sdk.InitializeResponse](s.link, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		ClientInfo:      &sdk.Implementation{Name: "agora", Version: agora.Version()},
	}).await(ctx, s.patience)
	if err == nil && hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		return runtime.Fail(agora.FailAgentStart, fmt.Errorf("the agent speaks version %d of ACP, and Agora version %d", hello.ProtocolVersion, sdk.ProtocolVersionNumber))
	}
	s.can = hello.AgentCapabilities
	return inWords(sdk.AgentMethodInitialize, err)
}

// open starts a session, or resumes the job's.
func (s *session) open(ctx context.Context, job runtime.Job) (err error) {
	if err := s.initialize(ctx); err != nil {
		return err
	}
	if job.SessionID != "" {
		return s.resume(ctx, job)
	}
	s.offer, err = s.call(ctx, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: job.Dir, McpServers: []sdk.McpServer{}})
	if s.id = sdk.SessionId(s.offer.Get("sessionId").Str); err == nil && s.id == "" {
		return errors.New("the agent opened a session without an id")
	}
	return inWords(sdk.AgentMethodSessionNew, err)
}

func (s *session) resume(ctx context.Context, job runtime.Job) (err error) {
	s.id = sdk.SessionId(job.SessionID)
	method := sdk.AgentMethodSessionResume
	if s.can.SessionCapabilities.Resume == nil {
		method = sdk.AgentMethodSessionLoad
	}
	if s.resumableID() == "" {
		return fmt.Errorf("%w: the agent keeps no sessions", errNotResumable)
	}
	// The two methods take the same fields.
	s.offer, err = s.call(ctx, method, sdk.LoadSessionRequest{SessionId: s.id, Cwd: job.Dir, McpServers: []sdk.McpServer{}})
	_, refused := rejection(err)
	if err = inWords(method, err); refused && runtime.ReasonOf(err) != agora.FailLoginRequired {
		return fmt.Errorf("%w: %w", errNotResumable, err)
	}
	if err == nil && method == sdk.AgentMethodSessionLoad {
		s.awaitReplay(ctx)
	}
	return err
}

// awaitReplay allows for agents that answer session/load before they have replayed it.
func (s *session) awaitReplay(ctx context.Context) {
	ctx, done := context.WithTimeout(ctx, s.patience)
	defer done()
	for quiet := time.Duration(0); quiet < replayPause; quiet = s.link.turn.silence() {
		if command.ClosedWithin(ctx.Done(), replayPause-quiet) {
			return
		}
	}
}

// resumableID is empty if the agent could not continue the session in another process.
func (s *session) resumableID() string {
	if !s.can.LoadSession && s.can.SessionCapabilities.Resume == nil {
		return ""
	}
	return string(s.id)
}

// prompt runs one turn. When ctx ends it asks the agent to stop, and waits a little.
func (s *session) prompt(ctx context.Context, text string, patience time.Duration) (sdk.PromptResponse, error) {
	call := send[sdk.PromptResponse](s.link, sdk.AgentMethodSessionPrompt, sdk.PromptRequest{SessionId: s.id, Prompt: []sdk.ContentBlock{sdk.TextBlock(text)}})
	response, err := call.await(ctx, patience)
	if err == nil || ctx.Err() == nil {
		return response, inWords(sdk.AgentMethodSessionPrompt, err)
	}
	ctx, done := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer done()
	go func() {
		_ = s.link.conn.SendNotification(ctx, sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: s.id}) // it is killed if this fails
	}()
	if response, _ = call.await(ctx, patience); ctx.Err() != nil {
		err = errIgnoredCancel
	}
	return response, err
}
