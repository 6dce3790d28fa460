package a2a

import (
	"context"
	"errors"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/agora/agora/pkg/agora"
)

// A message goes to its context's open question; else it steers, if it names
// the task; else it queues in that context. This file is the first two.

// replyToTask answers the question of the task that m names, or steers its agent.
func (c *caller) replyToTask(ctx context.Context, m *message, patient bool) (*job, error) {
	j, err := c.find(ctx, m.TaskID)
	if err != nil {
		return nil, renameField(err, map[string]string{"id": "message.taskId"})
	}
	if m.ContextID != "" && m.ContextID != string(j.ContextID) {
		return nil, agora.Invalidf("message.contextId", "is not the context of task %s", j.ID)
	}
	text, _, err := joinParts(m.Parts)
	if err != nil {
		return nil, err
	}
	replied, err := c.reply(ctx, m, agora.DispatchReplyParams{ID: j.ID, Text: text}, patient)
	if errors.Is(err, agora.ErrConflict) && agora.Public(err).Field != "idempotency_key" {
		return nil, problemf(sdk.ErrUnsupportedOperation, "task %s cannot take this message: %s. To go on in its conversation, send one with contextId %q and no taskId",
			j.ID, agora.Public(err).Message, j.ContextID)
	}
	if err != nil {
		return nil, inSendTerms(err, route{})
	}
	return replied, nil
}

// answerContext answers the open question of m's context with the prompt that
// m would otherwise queue. If there is none, it returns nil.
func (c *caller) answerContext(ctx context.Context, m *message, queued *agora.Request, patient bool) (*job, error) {
	j, err := c.reply(ctx, m, agora.DispatchReplyParams{ContextID: m.ContextID, RuntimeTargetRef: queued.RuntimeTargetRef, Text: queued.Prompt}, patient)
	if errors.Is(err, agora.ErrNotFound) {
		return nil, nil
	}
	return j, err
}

func (c *caller) reply(ctx context.Context, m *message, p agora.DispatchReplyParams, patient bool) (*job, error) {
	p.IdempotencyKey = keyPrefix + m.MessageID
	replied, err := write(ctx, patient, func() (agora.Replied, error) { return c.store.DispatchReply(ctx, p) })
	if err != nil {
		return nil, err
	}
	j := &job{Dispatch: replied.Dispatch, repliedAt: replied.Event}
	var ok bool
	if j.sent, ok = sentMessage(&j.Dispatch); !ok { // the caller began this context by another protocol
		j.sent = *m
	}
	return j, nil
}
