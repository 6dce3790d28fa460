package agora

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/agora/agora/pkg/testkit/check"
)

func TestNormalizedEnvelope(t *testing.T) {
	messy := Envelope{
		Confidence: new(1.5),
		Evidence: []Evidence{
			{ID: " e1 ", Kind: "file", Label: " a.go ", LineStart: -1, LineEnd: 2},
			{ID: "e1", Kind: "url"}, {ID: "e2", Kind: "rumour"}, {Kind: "log"},
		},
		Claims: []Claim{
			{ID: "c1", Statement: " true ", EvidenceIDs: []string{"e1", "e2", " e1"}, Confidence: new(0.5)},
			{ID: "c1", Statement: "again"}, {ID: "c2", Statement: " "},
			{ID: "c3", Statement: "also", EvidenceIDs: []string{"e1"}, Confidence: new(-0.1)},
		},
		Usage: &Usage{InputTokens: new(int64(-1)), ToolCalls: new(int64(0))},
	}
	want := Envelope{
		Evidence: []Evidence{{ID: "e1", Kind: "file", Label: "a.go", LineEnd: 2}},
		Claims: []Claim{
			{ID: "c1", Statement: "true", EvidenceIDs: []string{"e1"}, Confidence: new(0.5)},
			{ID: "c3", Statement: "also", EvidenceIDs: []string{"e1"}},
		},
		Usage: &Usage{ToolCalls: new(int64(0))},
	}
	check.Is(t, messy.Normalized(), want)
	if messy.Evidence[0].ID != " e1 " {
		t.Error("the original was changed")
	}
}

func TestALongAnswerIsCutOnceBetweenCharacters(t *testing.T) {
	for pad := range 4 {
		cut := Envelope{Answer: strings.Repeat("x", pad) + strings.Repeat("😀", MaxAnswerBytes/2)}.Normalized()
		if !cut.Truncated || len(cut.Answer) > MaxAnswerBytes || !utf8.ValidString(cut.Answer) || !strings.HasSuffix(cut.Answer, "2 MiB.]") {
			t.Fatalf("%d bytes, ending in %q", len(cut.Answer), cut.Answer[len(cut.Answer)-80:])
		}
		if cut.Normalized().Answer != cut.Answer {
			t.Fatal("it was cut again")
		}
	}
}

func TestAnswerOfAWorkerWithoutEnvelopes(t *testing.T) {
	if got := (Outcome{Result: Object(`{"reason":1,"answer":"old"}`)}).Answer(); got != "old" {
		t.Errorf("Answer() = %q", got)
	}
}

func TestUnsetValuesAreNullOnTheWire(t *testing.T) {
	type wire struct {
		S    Optional
		O    Object
		T    Time
		List []string
	}
	for text, value := range map[string]wire{
		`{"S":null,"O":null,"T":null,"List":[]}`:                           {List: []string{}},
		`{"S":"<a>","O":{"b":1},"T":"1970-01-01T00:00:01.000Z","List":[]}`: {"<a>", Object(`{"b":1}`), 1000, []string{}},
	} {
		back := wire{"old", Object(`{}`), 1, nil}
		if err := DecodeJSON([]byte(text), &back); err != nil || !cmp.Equal(back, value) {
			t.Errorf("%s decodes to %+v, %v", text, back, err)
		}
		value.List = nil
		if got := string(ObjectOf(value)); got != text {
			t.Errorf("encoded %s, want %s", got, text)
		}
	}
}

func TestAMistypedEnvelopeFieldCostsOnlyItself(t *testing.T) {
	var p DispatchCompleteParams
	err := DecodeWorkerJSON([]byte(`{"status":"completed","result_envelope":{"usage":{"duration_ms":12.5,"tool_calls":2},
		"evidence":[{"id":"e","kind":"file","line_start":1e21,"line_end":3,"label":7,"metadata":[]}],"answer":"kept"}}`), &p)
	want := &Envelope{Answer: "kept", Usage: &Usage{ToolCalls: new(int64(2))}, Evidence: []Evidence{{ID: "e", Kind: "file", LineEnd: 3}}}
	if diff := cmp.Diff(want, p.ResultEnvelope); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestAMistypedPartOfAnEnvelopeCostsOnlyItself(t *testing.T) {
	for _, part := range []string{`"claims":"none"`, `"claims":["text"]`, `"evidence":{}`, `"evidence":[7]`, `"usage":[]`, `"environment":"linux"`, `"truncated":"no"`} {
		var p DispatchCompleteParams
		err := DecodeWorkerJSON([]byte(`{"result_envelope":{`+part+`,"answer":"kept"}}`), &p)
		if err != nil || p.Answer() != "kept" {
			t.Errorf("with %s the answer is %q, %v", part, p.Answer(), err)
		}
	}
}
