package acp

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
)

const (
	codeAuthRequired = -32000
	maxReasonBytes   = 2000
)

// Many agents ask for a login in words, and not with the protocol's code.
var asksForLogin = regexp.MustCompile(`(?i)\b(not (logged|signed) in|(please|must) (log|sign) ?in|run /login|login required|` +
	`authentication (is )?(required|failed)|401 unauthorized|(invalid|incorrect|missing|no) api[ _-]?key)\b`)

// rejection returns err as the agent's own answer to a call, if it is that.
func rejection(err error) (*sdk.RequestError, bool) { return errors.AsType[*sdk.RequestError](err) }

// inWords replaces a rejection with a readable error.
func inWords(method string, err error) error {
	refusal, ok := rejection(err)
	if !ok {
		return err
	}
	words, data := refusal.Message, gjson.ParseBytes(refusal.Data)
	if cause := cmp.Or(data.Get("details").Str, data.Get("message").Str, data.String()); cause != "" && !data.Get("authMethods").Exists() {
		words += ": " + cause
	}
	words = agora.Clip(words, maxReasonBytes)
	if refusal.Code == codeAuthRequired || asksForLogin.MatchString(words) {
		return runtime.Fail(agora.FailLoginRequired, fmt.Errorf("the agent needs a login: %s", words))
	}
	return fmt.Errorf("the agent failed in %s: %s", method, words)
}

// isStuck reports whether an agent that failed so cannot be expected to leave by itself.
func isStuck(err error) bool {
	reason := runtime.ReasonOf(err)
	return reason == agora.FailAgentHung || reason == agora.FailOutputLimit
}

// explain adds the last words of an agent that has been stopped to its error.
func (l *link) explain(err error) error {
	reason, stderr, stray := runtime.ReasonOf(err), l.stderr.String(), l.stray.String()
	if reason == agora.FailCallRefused {
		return err
	}
	// Once it has been at work, such words may be those of a tool.
	gone := reason == agora.FailAgentStart || reason == agora.FailAgentDied || reason == agora.FailAgentHung
	if gone && !l.turn.hasBegun() && asksForLogin.MatchString(stderr+"\n"+stray) {
		reason, err = agora.FailLoginRequired, fmt.Errorf("the agent needs a login: %w", err)
	}
	if stderr != "" {
		err = fmt.Errorf("%w; its stderr ended with: %s", err, stderr)
	}
	if stray != "" {
		err = fmt.Errorf("%w; its stdout held text that is not ACP: %s", err, stray)
	}
	return runtime.Fail(reason, err)
}
