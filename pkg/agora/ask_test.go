package agora_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agora/agora/pkg/agora"
)

var (
	colour   = agora.Question{ID: "colour", Text: "Which colour?", Options: []string{"Red", "Green", "Black, or white"}}
	toppings = agora.Question{ID: "toppings", Text: "Which toppings?", Options: []string{"ham", "蘑菇", "olives"}, MultiSelect: true}
	workers  = agora.Question{ID: "workers", Text: "How many workers?", Options: []string{"2", "4", "8"}}
	name     = agora.Question{ID: "name", Text: "What name?"}
)

func TestParseAnswers(t *testing.T) {
	type questions = []agora.Question
	for _, c := range []struct {
		questions  questions
		text, want string // selections in brackets, own words bare; or ! and part of the refusal
	}{
		{questions{colour}, " green\n", "[Green]"},
		{questions{colour}, "1", "[Red]"},
		{questions{colour}, "2. Green", "[Green]"},
		{questions{colour}, "Black, or white", "[Black, or white]"},
		{questions{colour}, "Red, but darker", "Red, but darker"},
		{questions{colour}, "not red", "not red"},
		{questions{colour}, "red, green", "!takes one"},
		{questions{colour}, "1 2", "!takes one"},
		{questions{toppings}, "olives，蘑菇、2", "[蘑菇+olives]"},
		{questions{toppings}, "1 3", "[ham+olives]"},
		{questions{toppings}, "ham, pineapple", "ham, pineapple"},
		{questions{workers}, "2", `!could mean "1. 2" or "2. 4"`},
		{questions{workers}, "1. 2", "[2]"},
		{questions{workers}, "8", "[8]"},
		{questions{workers}, "16", "16"},
		{questions{name}, "two\nlines", "two\nlines"},
		{questions{colour, toppings, name}, "2\r\n\r\n1,3\nagora", "[Green] [ham+olives] agora"},
		{questions{colour, name}, "Question 1: red\n2) agora", "[Red] agora"},
		{questions{colour, toppings}, "2. Green\n1. ham", "[Green] [ham]"},
		{questions{colour, name}, "red", "!one line for each of the 2"},
		{questions{colour, name}, "red\nagora\nplease", "!but has 3"},
	} {
		answers, err := agora.ParseAnswers(c.questions, c.text)
		if refusal, refused := strings.CutPrefix(c.want, "!"); refused {
			if !errors.Is(err, agora.ErrInvalid) || !strings.Contains(err.Error(), refusal) {
				t.Errorf("%q = %v, %v; want a refusal with %q", c.text, answers, err, refusal)
			}
			continue
		}
		var got []string
		for i, a := range answers {
			if len(a.Selected) > 0 {
				a.Text += "[" + strings.Join(a.Selected, "+") + "]"
			}
			if got = append(got, a.Text); a.ID != c.questions[i].ID {
				t.Errorf("%q: answer %d has id %q", c.text, i, a.ID)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q = %q, %v; want %q", c.text, got, err, c.want)
		}
	}
}

func TestMatchAnswers(t *testing.T) {
	questions := []agora.Question{colour, name}
	red, named := agora.Answer{ID: "colour", Selected: []string{"Red"}}, agora.Answer{ID: "name", Text: "agora"}
	got, err := agora.MatchAnswers(questions, []agora.Answer{named, red})
	if diff := cmp.Diff([]agora.Answer{red, named}, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
	for _, bad := range [][]agora.Answer{
		{red}, {red, red}, {red, named, named}, {red, {ID: "name"}},
		{named, {ID: "colour", Selected: []string{"Blue"}}}, {named, {ID: "colour", Selected: []string{"Red", "Green"}}},
	} {
		if _, err := agora.MatchAnswers(questions, bad); !errors.Is(err, agora.ErrInvalid) {
			t.Errorf("%v = %v, want a refusal", bad, err)
		}
	}
}

func TestOnlyAPlainYesAllows(t *testing.T) {
	for want, texts := range map[agora.Verdict][]string{
		agora.Allow: {"yes", " Y ", "OK!", "Yes, go ahead.", "允许", "好的，可以。"},
		agora.Deny:  {"no", "Deny.", "No, that is the wrong file", "不允许", "不，太危险了"},
		"":          {"", "!", "1", "yes?", "yes, but only in /tmp", "not ok", "no problem", "yes, no", "no, go ahead", "yesterday", "可以吗", "是不是"},
	} {
		for _, text := range texts {
			if got, err := agora.ParseVerdict(text); got != want || (err != nil) != (want == "") {
				t.Errorf("%q = %q, %v; want %q", text, got, err, want)
			}
		}
	}
}

func TestPrompt(t *testing.T) {
	call := agora.Inquiry{Call: &agora.ToolCall{Tool: "bash", Reason: "writes", Input: `{"command":"make"}`}}
	const shown = "The agent asks for permission to use bash.\nReason: writes\nInput: {\"command\":\"make\"}\n"
	for want, a := range map[string]agora.Ask{
		shown + "A person must sign in and decide this at U":            {Inquiry: call, Policy: agora.PolicyHuman, URL: "U"},
		shown + "Reply yes to allow this one call, or no to refuse it.": {Inquiry: call, Policy: agora.PolicyCaller, URL: "U"},
		"Question 1: How many workers?\n  1. 2\n  2. 4\n  3. 8\n\nQuestion 2: What name?\n\nReply with one line for each question, in order.": {
			Inquiry: agora.Inquiry{Questions: []agora.Question{workers, name}},
		},
	} {
		if diff := cmp.Diff(want, a.Prompt()); diff != "" {
			t.Error(diff)
		}
	}
}
