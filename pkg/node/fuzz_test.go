package node

import (
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

// However an answer is cut into writes, only its block is taken out, and what
// is read from the block can be sent.
func FuzzEvidence(f *testing.F) {
	const start, end = "<agora-evidence>", "</agora-evidence>"
	for _, seed := range []string{
		"a < b", start + "open", "x" + start + start + "{}" + end + "y",
		start + `{"confidence":1e999,"claims":[{"id":"c","statement":"s"}],"evidence":[{"id":"e","kind":"file","metadata":{"a":1,"a":2}}]}` + end,
	} {
		f.Add(seed, uint(5))
	}
	f.Fuzz(func(t *testing.T, answer string, cut uint) {
		cut %= uint(len(answer) + 1)
		var whole, split evidenceFilter
		want := whole.write(answer) + whole.flush()
		if got := split.write(answer[:cut]) + split.write(answer[cut:]) + split.flush(); got != want || split.block != whole.block {
			t.Fatalf("got %q and %q, want %q and %q", got, split.block, want, whole.block)
		}
		if whole.found && len(want+start+whole.block+end) != len(answer) || !whole.found && want != answer {
			t.Fatalf("text is lost: %q and %q", want, whole.block)
		}
		e := agora.Envelope{Environment: &agora.Environment{}}
		readEvidence(whole.block, &e)
		check.OK(t, check.Err(agora.EncodeJSON(e.Normalized())))
	})
}
