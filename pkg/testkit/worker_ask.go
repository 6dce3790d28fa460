package testkit

import (
	"context"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
)

// Question returns an inquiry of one question.
func Question(text string, options ...string) agora.Inquiry {
	return agora.Inquiry{Questions: []agora.Question{{ID: "q", Text: text, Options: options}}}
}

// Permission returns the inquiry for a tool call with this JSON input.
func Permission(tool, input string) agora.Inquiry {
	return agora.Inquiry{Call: &agora.ToolCall{Tool: tool, Input: input}}
}

// Ask opens an ask of a claimed dispatch, and does not wait for it.
func (w *Worker) Ask(d agora.Dispatch, q agora.Inquiry, policy agora.Policy) agora.Ask {
	w.t.Helper()
	a, err := w.Service.AskOpen(context.Background(), agora.AskOpenParams{
		Fence: d.Fence(), AskID: agora.AskIDPrefix + uuid.NewString(), Inquiry: q, Policy: policy,
	})
	w.check(nil, err)
	return a
}
