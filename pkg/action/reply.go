package action

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// DispatchReplyInput is the input of [DispatchReply].
type DispatchReplyInput struct {
	Text       string `json:"text" jsonschema_description:"The answer to an agent's question: an option's label or number, or any words. For a permission, yes or no. With no question open, a message to the working agent."`
	DispatchID string `json:"dispatch_id,omitzero" flag:"id" jsonschema_description:"The id of a dispatch, or a unique start of it."`
	ContextID  string `json:"context_id,omitzero" flag:"context" jsonschema_description:"Any name that groups dispatches into one conversation, in which each continues the agent session of the one before. An agent whose dispatches show no session may remember nothing."`
	AskID      string `json:"ask_id,omitzero" flag:"ask" jsonschema_description:"The id of the question that the reply is meant for. If that one is no longer open, the reply is refused."`
	WaitTime
	RetryKey
}

// DispatchReply answers a dispatch's open question, or else steers its agent.
var DispatchReply = &Action[DispatchReplyInput, agora.Dispatch]{
	Name: "reply",
	Description: "Answer an agent's question, or steer an agent that is working. " +
		"Give dispatch_id, or context_id to answer that conversation's question; set wait_seconds to get the answer in the same call.",
	run: func(ctx context.Context, env Env, in DispatchReplyInput) (res Result[agora.Dispatch], err error) {
		wait, err := in.duration(env)
		if err != nil {
			return res, err
		}
		deadline := time.Now().Add(wait)
		p := agora.DispatchReplyParams{ContextID: in.ContextID, AskID: in.AskID, Text: in.Text, IdempotencyKey: in.key(env)}
		if in.DispatchID != "" {
			if p.ID, err = ResolveID(ctx, env.Store, in.DispatchID); err != nil {
				return res, err
			}
		}
		// Checked here too, because the wire would mend text that is not UTF-8.
		if err := p.Validate(); err != nil {
			return res, err
		}
		replied, err := once(ctx, "reply", p.IdempotencyKey, func() (agora.Replied, error) { return env.Store.DispatchReply(ctx, p) })
		if err != nil {
			return res, err
		}
		res, err = await(ctx, env, replied.Dispatch, deadline, "")
		res.Text = receipt(replied.Ask) + "\n\n" + res.Text
		return res, err
	},
}

// receipt says what a reply did, given the ask that it settled.
func receipt(settled *agora.Ask) string {
	switch {
	case settled == nil:
		return "No question was open, so the message steers the agent."
	case settled.Kind == agora.AskPermission:
		return "The call is " + cell(settled.Status) + "."
	default:
		return "The question is answered."
	}
}

// askAdvice says how to get a dispatch past its open ask. If that is not the
// caller's to settle, it ends with meanwhile.
func askAdvice(env Env, dispatchID string, ask *agora.Ask, meanwhile string) string {
	id := cell(dispatchID)
	if !ask.ForCaller() {
		return "It waits until a person who is signed in decides at " + cmp.Or(cell(ask.URL), "the dashboard") +
			strings.TrimSpace(env.Surface.say(". ", ". You cannot decide this: give your user the link. ")+meanwhile)
	}
	words, text := "ANSWER", "your answer as text"
	if ask.Kind == agora.AskPermission {
		words, text = "yes|no", `text "yes" or "no"`
	}
	return env.Surface.say(
		"It waits for you. Reply with "+env.suggest("reply "+id+" "+words, "reply --id "+id+" "+words)+".",
		fmt.Sprintf(`It waits for you. Call %s with action "reply", dispatch_id %q, ask_id %q and %s.`, ToolName, id, cell(ask.ID), text),
	)
}

// Settlement says in one safe line how an ask was settled.
func Settlement(a agora.Ask) string {
	text := "the " + cell(a.Kind)
	if a.Call != nil {
		text += " to use " + cell(a.Call.Tool)
	}
	text += " is " + cell(a.Status)
	if a.DecidedBy != "" {
		text += " (" + cell(a.DecidedBy) + ")"
	}
	said := []string{a.Comment}
	for _, answer := range a.Answers {
		said = append(append(said, answer.Selected...), answer.Text)
	}
	if said = slices.DeleteFunc(said, func(s string) bool { return s == "" }); len(said) > 0 {
		text += ": " + cell(strings.Join(said, ", "))
	}
	return text
}
