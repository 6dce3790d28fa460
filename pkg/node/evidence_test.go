package node

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agora/agora/pkg/agora"
)

// cutBlock is the filter's rule for a text that is known in full.
func cutBlock(text string) (outside, block string, found bool) {
	open, end := string(openTag), string(closeTag)
	_, afterOpen, _ := strings.Cut(text, open)
	_, after, found := strings.Cut(afterOpen, end)
	if !found {
		return text, "", false
	}
	head := text[:len(text)-len(after)-len(end)]
	start := strings.LastIndex(head, open)
	return head[:start] + after, head[start+len(open):], true
}

// mustHold returns the end of a text that could still turn out to be a block.
func mustHold(text string) string {
	if _, _, found := cutBlock(text); found {
		return ""
	}
	if i := strings.LastIndex(text, string(openTag)); i >= 0 {
		return text[i:]
	}
	if i := strings.LastIndexByte(text, '<'); i >= 0 && strings.HasPrefix(string(openTag), text[i:]) {
		return text[i:]
	}
	return ""
}

func TestEvidenceFilterIgnoresHowTextIsSplit(t *testing.T) {
	words := []string{string(openTag), string(closeTag), "<", "</", ">", "<agora-", "</agora-", "evidence>", "<agora-evidence", "{}", "a b", "世", "\n"}
	random := rand.New(rand.NewPCG(1, 2))
	blocks := 0
	const cases = 5000
	for range cases {
		var text string
		for range random.IntN(12) {
			text += words[random.IntN(len(words))]
		}
		var f evidenceFilter
		var shown string
		for at, longest := 0, 1+random.IntN(40); at < len(text); {
			next := min(len(text), at+random.IntN(longest+1))
			shown += f.write(text[at:next])
			at = next
			outside, _, _ := cutBlock(text[:at])
			if want := strings.TrimSuffix(outside, mustHold(text[:at])); shown != want {
				t.Fatalf("after %q: shown %q, want %q", text[:at], shown, want)
			}
		}
		shown += f.flush()
		if outside, block, found := cutBlock(text); shown != outside || f.block != block || f.found != found {
			t.Fatalf("%q gave %q and block %q, want %q and %q", text, shown, f.block, outside, block)
		}
		if f.found {
			blocks++
		}
	}
	if blocks < cases/20 {
		t.Errorf("only %d of %d texts had a block", blocks, cases)
	}
}

func TestReadEvidence(t *testing.T) {
	deep := strings.Repeat(`{"a":`, 9998) + "1" + strings.Repeat("}", 9998)
	bare := []agora.Evidence{{ID: "e", Kind: "log"}}
	for name, tc := range map[string]struct {
		block string
		want  agora.Envelope
	}{
		"Whole": {
			` {"claims":[{"id":"c","statement":" it \u4e16 ","evidence_ids":["e","e","gone"],"confidence":0}],"confidence":0.5,"revision":" abc ",
			"evidence":[{"id":"e","kind":"file","label":"l","uri":"u","content_hash":"h","revision":"r","line_start":1,"line_end":2.0,"metadata":{"k":1}}]}`,
			agora.Envelope{
				Claims: []agora.Claim{{ID: "c", Statement: "it 世", EvidenceIDs: []string{"e"}, Confidence: new(0.0)}},
				Evidence: []agora.Evidence{{
					ID: "e", Kind: "file", Label: "l", URI: "u", ContentHash: "h", Revision: "r", LineStart: 1, LineEnd: 2, Metadata: agora.Object(`{"k":1}`),
				}},
				Confidence: new(0.5), Environment: &agora.Environment{Revision: "abc"},
			},
		},
		"BadFieldsCostOnlyThemselves": {
			`{"confidence":"high","revision":7,"claims":[3,{"id":1,"statement":"s"},{"id":"c","statement":"s","evidence_ids":[9,"e"],"confidence":1e999}],
			"evidence":[null,{"id":"x","kind":"dream"},{"id":"e","kind":"log","label":[],"line_start":"3","line_end":1.5,"metadata":[]}]}`,
			agora.Envelope{Claims: []agora.Claim{{ID: "c", Statement: "s", EvidenceIDs: []string{"e"}}}, Evidence: bare},
		},
		"ListIsAnObject":   {`{"claims":{"id":"c","statement":"s"},"confidence":1}`, agora.Envelope{Confidence: new(1.0)}},
		"RepeatedMetadata": {`{"evidence":[{"id":"e","kind":"log","metadata":{"k":1,"k":2}}]}`, agora.Envelope{Evidence: bare}},
		"DeepMetadata":     {`{"evidence":[{"id":"e","kind":"log","metadata":` + deep + `}]}`, agora.Envelope{Evidence: bare}},
		"NotJSON":          {block: `{"confidence":1,`},
		"NotAnObject":      {block: `[{"confidence":1}]`},
		"TooLarge":         {block: `{"confidence":1}` + strings.Repeat(" ", maxBlockBytes)},
	} {
		t.Run(name, func(t *testing.T) {
			got := agora.Envelope{Environment: &agora.Environment{}}
			readEvidence(tc.block, &got)
			if tc.want.Environment == nil {
				tc.want.Environment = &agora.Environment{}
			}
			if diff := cmp.Diff(tc.want, got.Normalized()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestABlockWithTooManyItemsToSendIsNotRead(t *testing.T) {
	for items, want := range map[int]int{1000: 1, agora.MaxBodyItems: 0} {
		e := agora.Envelope{Environment: &agora.Environment{}}
		readEvidence(`{"evidence":[{"id":"e","kind":"file","metadata":{"a":[`+strings.Repeat("0,", items)+`0]}}]}`, &e)
		if len(e.Evidence) != want {
			t.Errorf("with %d items there are %d pieces of evidence, want %d", items, len(e.Evidence), want)
		}
	}
}
