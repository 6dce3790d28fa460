package bridge

import (
	"context"
	"slices"
	"testing"

	"github.com/tidwall/gjson"
)

func TestOnlyACallThatIsKnownExactlyIsPutUpForApproval(t *testing.T) {
	const (
		list   = `{"type":"tool/call","data":{"callId":"c","name":"bash","arguments":"{\"command\":\"ls\"}"}}`
		remove = `{"type":"tool/call","data":{"callId":"c","name":"bash","arguments":"{\"command\":\"rm x\"}"}}`
		write  = `{"type":"tool/call","data":{"callId":"c","name":"write","arguments":"{}"}}`
		result = `{"type":"tool/result","data":{"message":{"toolCallId":"c"}}}`
	)
	for name, c := range map[string]struct {
		notices []string
		shown   string
	}{
		"one call":                   {[]string{list}, `{"command":"ls"}`},
		"an id that is used again":   {[]string{list, result, remove}, `{"command":"rm x"}`},
		"two open calls with one id": {[]string{remove, list}, ""},
		"and one of them ended":      {[]string{remove, list, result}, ""},
		"another tool's id":          {[]string{write}, ""},
		"a call that has ended":      {[]string{list, result}, ""},
	} {
		var shown string
		s := &Session{opts: SessionOptions{Approve: func(_ context.Context, a Approval) error {
			shown = a.Arguments
			return nil
		}}}
		for _, notice := range c.notices {
			s.run.read(notice)
		}
		if allowed, err := s.approve(t.Context(), Approval{Tool: "bash", CallID: "c"}); shown != c.shown || allowed != (c.shown != "") {
			t.Errorf("%s: shown %q, allowed %t (%v)", name, shown, allowed, err)
		}
	}
}

func FuzzQuestions(f *testing.F) {
	f.Add(`[{"id":"a","question":"Which?","options":["x",{"label":"y","description":"z"}]},{"id":"a","question":"And?"},{"question":"Why?"},7]`)
	f.Fuzz(func(t *testing.T, list string) {
		taken := map[string]bool{"": true}
		for _, q := range questionsOf(gjson.Parse(list)) {
			if taken[q.ID] || q.Text == "" || slices.Contains(q.Options, "") {
				t.Fatalf("%+v cannot be answered", q)
			}
			taken[q.ID] = true
		}
	})
}
