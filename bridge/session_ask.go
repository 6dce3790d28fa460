package bridge

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/tidwall/gjson"
)

// Approval is a tool call that may not run unless someone allows it.
type Approval struct {
	Tool string `json:"toolName"`
	// CallID is that of the [SessionToolCall] event, which has the arguments.
	CallID string `json:"callId"`
	Reason string `json:"reason"`
}

// Question is one thing that the model asks.
type Question struct {
	ID, Text string
	// Options are the labels to choose from, if any.
	Options     []string
	MultiSelect bool
}

// Answer answers the [Question] with the same ID.
type Answer struct {
	ID       string   `json:"id"`
	Selected []string `json:"selected"`
	// Custom is an answer in the user's own words.
	Custom string `json:"custom,omitzero"`
}

var errNobodyToAsk = errors.New("nobody is there to answer; decide for yourself, or end your turn by saying what you need to know")

func (o SessionOptions) approve(ctx context.Context, a Approval) (bool, error) {
	return o.Approve != nil && o.Approve(ctx, a), nil
}

// ask reads the model's own arguments, which nothing has checked, or DSH's form of them.
func (o SessionOptions) ask(ctx context.Context, request json.RawMessage) (map[string][]Answer, error) {
	if o.Ask == nil {
		return nil, errNobodyToAsk
	}
	var questions []Question
	for _, q := range gjson.GetBytes(request, "questions").Array() {
		question := Question{ID: q.Get("id").Str, Text: q.Get("question").Str, MultiSelect: q.Get("multiSelect").Bool() || q.Get("multi_select").Bool()}
		for _, label := range q.Get("options.#.label").Array() {
			question.Options = append(question.Options, label.Str)
		}
		if question.Text != "" {
			questions = append(questions, question)
		}
	}
	if len(questions) == 0 {
		return nil, errors.New("questions must list at least one {id, question}")
	}
	answers, err := o.Ask(ctx, questions)
	return map[string][]Answer{"answers": answers}, err
}
