package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// Approval is a tool call that may not run unless someone allows it.
type Approval struct {
	Tool string `json:"toolName"`
	// CallID is that of the [SessionToolCall] event.
	CallID string `json:"callId"`
	Reason string `json:"reason"`
	// Arguments is the whole JSON that the call would run with.
	Arguments string `json:"-"`
}

// Question is one thing that the model asks. Its ID is unique among those asked together.
type Question struct {
	// Text is followed by what the model says about its options, if anything.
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

var (
	errNobodyToAsk     = errors.New("nobody is there to answer; decide for yourself, or end your turn by saying what you need to know")
	errNobodyToApprove = errors.New("the call was rejected, since nobody is there to approve it")
	errUnclearCall     = errors.New("the call was rejected, since it cannot be shown for approval; make it again with an id of its own, and each argument once")
)

// approve finds the arguments in the log, since DSH's request has none. What is
// approved must be what runs, so a call that could be read in two ways is refused.
func (s *Session) approve(ctx context.Context, a Approval) (allowed bool, err error) {
	if s.opts.Approve == nil {
		return false, errNobodyToApprove
	}
	s.mu.Lock()
	call := s.run.calls[a.CallID]
	s.mu.Unlock()
	a.Arguments = cmp.Or(call.arguments, "{}")
	if call.unanswered == 0 || call.sharesID || call.tool != a.Tool || !jsontext.Value(a.Arguments).IsValid() {
		return false, errUnclearCall
	}
	err = s.opts.Approve(ctx, a)
	return err == nil, err
}

func (s *Session) ask(ctx context.Context, request json.RawMessage) (map[string][]Answer, error) {
	if s.opts.Ask == nil {
		return nil, errNobodyToAsk
	}
	questions := questionsOf(gjson.GetBytes(request, "questions"))
	if len(questions) == 0 {
		return nil, errors.New("questions must list at least one {id, question}")
	}
	given, err := s.opts.Ask(ctx, questions)
	answers := make([]Answer, len(given))
	for i, answer := range given {
		answer.Selected = append([]string{}, answer.Selected...) // DSH refuses null
		answers[i] = answer
	}
	return map[string][]Answer{"answers": answers}, err
}

// questionsOf reads the model's own arguments, which nothing has checked, or DSH's form of them.
func questionsOf(list gjson.Result) (questions []Question) {
	taken := map[string]bool{"": true}
	for i, q := range list.Array() {
		question := Question{ID: q.Get("id").String(), Text: q.Get("question").Str, MultiSelect: q.Get("multiSelect").Bool() || q.Get("multi_select").Bool()}
		if question.Text == "" {
			continue
		}
		for taken[question.ID] {
			question.ID += "#" + strconv.Itoa(i+1)
		}
		taken[question.ID] = true
		text := []byte(question.Text)
		for _, option := range q.Get("options").Array() {
			label := cmp.Or(option.Get("label").Str, option.Str)
			if label == "" {
				continue
			}
			question.Options = append(question.Options, label)
			if description := option.Get("description").Str; description != "" {
				text = fmt.Appendf(text, "\n%s: %s", label, description)
			}
		}
		question.Text = string(text)
		questions = append(questions, question)
	}
	return questions
}
