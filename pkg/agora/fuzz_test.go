package agora

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

// Whatever is read as an answer fits its question.
func FuzzParseAnswers(f *testing.F) {
	for _, seed := range []string{"1", "Red, 2. blue", "1 2", "1. red\n2) 2", "my own words", "红；2"} {
		f.Add(seed, "red|blue|红", false, true)
		f.Add(seed, "2|1|1", true, false)
	}
	f.Fuzz(func(t *testing.T, text, options string, two, multi bool) {
		questions := []Question{{ID: "a", Options: strings.Split(options, "|"), MultiSelect: multi}}
		if two {
			questions = append(questions, Question{ID: "b", Options: questions[0].Options})
		}
		answers, err := ParseAnswers(questions, text)
		if err != nil && !errors.Is(err, ErrInvalid) {
			t.Fatal(err)
		}
		if err == nil && strings.TrimSpace(text) != "" {
			if _, err := MatchAnswers(questions, answers); err != nil {
				t.Fatalf("%+v: %v", answers, err)
			}
		}
	})
}

// No text allows a call once a no or a condition stands beside it.
func FuzzParseVerdict(f *testing.F) {
	for _, seed := range slices.Concat(yesWords, noWords, []string{"", "Yes!", "no, too risky", "yes if safe"}) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, hedged := range []string{"no, " + text, text + "，不", text + " unless it deletes"} {
			if verdict, _ := ParseVerdict(hedged); verdict == Allow {
				t.Fatalf("%q allows the call", hedged)
			}
		}
	})
}

// A reference names a target or a pool, never both, and loses nothing.
func FuzzTargetRef(f *testing.F) {
	for _, seed := range []string{"dsh:n:a", "dsh:n:a:b", "dsh::a", "any:go", "any:", "a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, ref string) {
		node, agent, isTarget := SplitTargetRef(ref)
		capability, isPool := SplitPool(ref)
		if isTarget && (isPool || TargetRef(node, agent) != ref) || isPool && "any:"+capability != ref {
			t.Fatalf("got %q, %q and %q", node, agent, capability)
		}
	})
}

// A request is refused as the caller's mistake, or else can be stored and read back.
func FuzzRequest(f *testing.F) {
	for _, seed := range []string{`{"prompt":"p","metadata":{"a":[1]}}`, `{"prompt":"\ud800"}`, `{"prompt":7}`, `{"limits":{"max_seconds":1e99}}`, `[`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var first, second DispatchCreateParams
		if err := DecodeStrictJSON(body, &first); err != nil {
			if !errors.Is(err, ErrInvalid) {
				t.Fatal(err)
			}
			return
		}
		stored, err := EncodeJSON(first)
		if err != nil || DecodeStrictJSON(stored, &second) != nil || second.Prompt != first.Prompt {
			t.Fatalf("stored as %s, %v", stored, err)
		}
	})
}

// A worker's result is refused in a few words, or else can be stored and read back.
func FuzzResult(f *testing.F) {
	long := strings.Repeat("k", 5000)
	for _, seed := range []string{`{"result_envelope":{"claims":7,"usage":{"cost_usd":1e999}}}`, `{"result":{"a":"\ud800"}}`, `{"status":7}`, `{"` + long + `":1,"` + long + `":2}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var p DispatchCompleteParams
		if err := DecodeWorkerJSON(body, &p); err != nil {
			if !errors.Is(err, ErrInvalid) || len(err.Error()) > 500 {
				t.Fatalf("%.600s", err)
			}
			return
		}
		check.OK(t, DecodeJSON(ObjectOf(p), new(DispatchCompleteParams)))
	})
}

// A time that is accepted can be read again once it has been stored.
func FuzzTime(f *testing.F) {
	for _, seed := range []string{"2026-08-30T12:00:00.123Z", "1969-12-31T23:59:59.9999+02:00", "0000-01-01T00:00:00+01:00", "9999-12-31T23:59:59-01:00", "today"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var first, second Time
		if DecodeJSON(ObjectOf(text), &first) != nil {
			return
		}
		if err := DecodeJSON(ObjectOf(first), &second); err != nil || second != first {
			t.Fatalf("stored as %s: %v", ObjectOf(first), err)
		}
	})
}
