package gac

import (
	"testing"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/agora"
)

// DSH's own page sends few of these, but another provider of the dialog may.
func TestOnlyTheOneOptionIsConsent(t *testing.T) {
	agree := bridge.Answer{ID: "c", Selected: []string{agreeLabel}}
	if got := decisionOf("c", []bridge.Answer{agree}); got.Verdict != agora.Allow {
		t.Errorf("agreeing gives %+v", got)
	}
	for _, answers := range [][]bridge.Answer{
		nil,
		{agree, agree},
		{{ID: "c"}},
		{{ID: "other", Selected: agree.Selected}},
		{{ID: "c", Selected: []string{refuseLabel}}},
		{{ID: "c", Selected: []string{agreeLabel, refuseLabel}}},
		{{ID: "c", Selected: agree.Selected, Custom: "but not the tests"}},
	} {
		if got := decisionOf("c", answers); got.Verdict != agora.Deny {
			t.Errorf("%+v gives %+v", answers, got)
		}
	}
}

func TestAgentsTextIsNoMarkdown(t *testing.T) {
	const want = "Paths\\: \\*\\*\n\n\\<\\!\\-\\- \\[a\\]\\(b\\)"
	if got := plainMarkdown("Paths: **\n\n    <!-- [a](b)\n"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
