package dshruntime

import (
	"context"
	"errors"
	"fmt"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
)

// asker puts a session's approvals and questions to those who watch its
// dispatch. Its errors are written for the model.
type asker struct{ sink runtime.Sink }

func (a asker) approve(ctx context.Context, call bridge.Approval) error {
	ask, err := a.sink.Ask(ctx, agora.Inquiry{Call: &agora.ToolCall{Tool: call.Tool, CallID: call.CallID, Reason: call.Reason, Input: call.Arguments}})
	switch {
	case err != nil:
		return fmt.Errorf("the call was rejected, since approval could not be asked for: %w", err)
	case ask.Status == agora.AskAllowed:
		return nil
	case ask.Status == agora.AskExpired:
		return errors.New("the call was rejected, since nobody decided on it in time; go on without it, or end your turn by saying what you need")
	case ask.Comment != "":
		return errors.New("the call was rejected: " + ask.Comment)
	}
	return errors.New("the call was rejected")
}

func (a asker) ask(ctx context.Context, questions []bridge.Question) ([]bridge.Answer, error) {
	const goOn = "decide for yourself, or end your turn by saying what you need to know"
	var inquiry agora.Inquiry
	for _, q := range questions {
		inquiry.Questions = append(inquiry.Questions, agora.Question(q))
	}
	ask, err := a.sink.Ask(ctx, inquiry)
	if err != nil {
		return nil, fmt.Errorf("the question could not be asked: %w; %s", err, goOn)
	}
	if ask.Status != agora.AskAnswered {
		return nil, errors.New("nobody answered in time; " + goOn)
	}
	var answers []bridge.Answer
	for _, answer := range ask.Answers {
		answers = append(answers, bridge.Answer{ID: answer.ID, Selected: answer.Selected, Custom: answer.Text})
	}
	return answers, nil
}
