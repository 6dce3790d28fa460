package action_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

func TestDispatchText(t *testing.T) {
	const head = "Dispatch:   dispatch-1\n"
	testing50 := &agora.Progress{Attempt: 1, ProgressNote: agora.ProgressNote{Phase: "testing", Percent: new(50.0), Message: "go test"}}
	for name, c := range map[string]struct {
		d    agora.Dispatch
		want string
	}{
		"SaysWhyItWaits": {
			agora.Dispatch{NodeID: "box", Outcome: agora.Outcome{Status: agora.Pending}, Waiting: agora.WaitNodeOffline},
			"Status:     pending (node box is offline; the work starts when it is back)",
		},
		"ShowsProgress": {
			agora.Dispatch{Outcome: agora.Outcome{Status: agora.Claimed}, Attempt: 1, LatestProgress: testing50},
			"Status:     claimed (running)\nAttempt:    1 of 3\nProgress:   testing 50%: go test",
		},
		"DropsAnEarlierAttemptsProgress": {
			agora.Dispatch{Request: agora.Request{MaxAttempts: 5}, Outcome: agora.Outcome{Status: agora.Claimed}, Attempt: 2, LatestProgress: testing50},
			"Status:     claimed (running)\nAttempt:    2 of 5",
		},
		"ShowsTheError": {
			agora.Dispatch{Outcome: agora.Outcome{Status: agora.Failed, Error: "exit 2\nno such file"}},
			"Status:     failed\n\nError:\nexit 2\nno such file",
		},
		"SaysThatAnAnswerIsEmpty": {
			agora.Dispatch{Outcome: agora.Outcome{Status: agora.Completed}},
			"Status:     completed\n\nAnswer:\n(empty)",
		},
		"ShowsTheEnvelopeAndOnlyKnownUsage": {
			agora.Dispatch{Outcome: agora.Outcome{Status: agora.Completed, SessionID: "s1", ResultEnvelope: &agora.Envelope{
				Answer:     "Fixed.\n  indented\n",
				Confidence: new(0.8),
				Claims:     []agora.Claim{{ID: "c1", Statement: "tests pass", EvidenceIDs: []string{"e1"}, Confidence: new(0.9)}},
				Evidence:   []agora.Evidence{{ID: "e1", Kind: "file", URI: "a.go", LineStart: 3, LineEnd: 9, Revision: "abc"}},
				Usage:      &agora.Usage{DurationMS: new(int64(1500)), ToolCalls: new(int64(0))},
			}}},
			`Status:     completed
Session:    s1
Usage:      1.5s, 0 tool calls
Confidence: 0.80

Answer:
Fixed.
  indented

Claims:
- c1: tests pass [e1] (confidence 0.90)

Evidence:
- e1 (file): a.go line 3-9 at abc`,
		},
	} {
		c.d.ID = "dispatch-1"
		if diff := cmp.Diff(head+c.want, action.DispatchText(c.d)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestNoFieldCanSteerTheTerminal(t *testing.T) {
	var d agora.Dispatch
	var e agora.Event
	fill(reflect.ValueOf(&d))
	fill(reflect.ValueOf(&e))
	texts := []string{action.DispatchText(d), action.Summary(d)}
	d.Status = agora.Claimed
	texts = append(texts, action.Summary(d))
	for _, e.Type = range []agora.EventType{agora.EventRequeued, agora.EventProgress, agora.EventToolCall} {
		texts = append(texts, action.Activity(e))
	}
	for _, text := range texts {
		if !safe(text) || !strings.Contains(text, "loud") {
			t.Errorf("text = %q, want the words without the escapes", text)
		}
	}
}

const loud = "\x1b[2J\x1b]0;x\aloud\r"

// fill sets every string that v can reach to loud.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(loud)
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(field)
		}
	}
}
