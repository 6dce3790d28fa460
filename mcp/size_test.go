package mcp_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agora/agora/mcp"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

var offsetIn = regexp.MustCompile(`offset (\d+)`)

// fits checks that a result's text and structured part together suit a model.
func (a answer) fits() answer {
	a.t.Helper()
	raw, err := json.Marshal(a.says(succeeded).result)
	check.OK(a.t, err)
	if len(raw) > 80<<10 {
		a.t.Fatalf("the result has %d bytes", len(raw))
	}
	return a
}

func TestEveryResultFitsAndNothingIsOutOfReach(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testkit.StartStore(t))
	worker, c := f.Worker("box"), f.stdio(versions[0])
	for _, size := range []int{0, 1, mcp.AnswerWindow, mcp.AnswerWindow + 1, 3 * mcp.AnswerWindow} {
		outcome := testkit.Answer(strings.Repeat("a", size))
		want := outcome.ResultEnvelope
		outcome.Result = agora.ObjectOf(args{"answer": want.Answer})
		for i := range 60 {
			id := fmt.Sprint("e", i)
			want.Claims = append(want.Claims, agora.Claim{ID: id, Statement: strings.Repeat("s", 500), EvidenceIDs: []string{id}})
			want.Evidence = append(want.Evidence, agora.Evidence{ID: id, Kind: "log", Label: strings.Repeat("l", 500)})
		}
		id := c.call(args{"action": "dispatch", "prompt": strings.Repeat("p", agora.MaxPromptChars)}).fits().dispatch().ID
		worker.Finish(worker.Claim(), outcome)

		var got agora.Envelope
		for call := (args{"action": "wait", "dispatch_id": id}); ; {
			a := c.call(call).fits()
			r := structured[agora.Dispatch](a)
			part := r.Data.ResultEnvelope
			a.says(succeeded, id, part.Answer, r.Next)
			for _, claim := range part.Claims {
				a.says(succeeded, claim.ID+": ")
			}
			got.Answer += part.Answer
			got.Claims, got.Evidence = append(got.Claims, part.Claims...), append(got.Evidence, part.Evidence...)
			next := offsetIn.FindStringSubmatch(r.Next)
			if next == nil {
				break
			}
			call = args{"action": "dispatch_status", "dispatch_id": id, "offset": json.Number(next[1])}
		}
		if diff := cmp.Diff([]any{want.Answer, want.Claims, want.Evidence}, []any{got.Answer, got.Claims, got.Evidence}); diff != "" {
			t.Errorf("an answer of %d bytes (-want +got):\n%.2000s", size, diff)
		}
	}
}

func TestLongListsComeInPages(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testkit.StartStore(t))
	worker, c := f.Worker("box"), f.stdio(versions[0])
	id := c.dispatch("p")
	var steps []agora.Event
	for i := range 120 {
		note := agora.ProgressNote{Phase: fmt.Sprint("step", i), Message: agora.Optional(strings.Repeat("m", 1+i/60*2000))}
		steps = append(steps, agora.Event{Type: agora.EventProgress, Progress: &note})
	}
	worker.Report(worker.Claim(), steps...)
	read := 0
	for more := true; more; {
		a := c.call(args{"action": "dispatch_progress", "dispatch_id": id, "offset": read}).fits()
		r := structured[[]agora.Progress](a)
		a.says(succeeded, fmt.Sprintf("step%d:", read))
		if read, more = read+len(r.Data), r.Next != ""; more {
			a.says(succeeded, fmt.Sprintf("offset %d.", read))
		}
	}
	if read != len(steps) {
		t.Errorf("read %d of %d entries", read, len(steps))
	}

	for range 80 {
		c.dispatch(strings.Repeat("p", 1000))
	}
	c.call(args{"action": "dispatches", "limit": 200}).fits().says(succeeded, "Repeat with cursor")
}

func TestReadingOnDoesNotReadTheWholeAgain(t *testing.T) {
	t.Parallel()
	testkit.EachTransport(t, func(t *testing.T, s *testkit.Store) {
		f := newFixture(t, s)
		worker, url := f.Worker("box", "coder"), f.serve(f.handler())
		c := f.dial(url, versions[0])
		run := structured[agora.Run](c.call(args{"action": "coordinate", "prompt": "p", "mode": "single", "agents": "coder"})).Data
		d := worker.Claim()
		worker.Report(d, slices.Repeat([]agora.Event{{Type: agora.EventProgress, Progress: &agora.ProgressNote{Phase: "step"}}}, 200)...)
		worker.Complete(d, strings.Repeat("a", 4*mcp.AnswerWindow))
		f.token = f.ClientToken("other")
		stranger := f.dial(url, versions[0])

		for _, call := range []args{
			{"action": "dispatch_status", "dispatch_id": d.ID},
			{"action": "dispatch_progress", "dispatch_id": d.ID},
			{"action": "run_status", "run_id": run.ID},
		} {
			f.reads.Store(0)
			parts := 1
			for ; ; parts++ {
				next := offsetIn.FindStringSubmatch(structured[json.RawMessage](c.call(call)).Next)
				if next == nil {
					break
				}
				call["offset"] = json.Number(next[1])
			}
			if reads := f.reads.Load(); parts < 4 || reads > 2 {
				t.Errorf("%s: %d parts took %d reads of the whole", call["action"], parts, reads)
			}
			stranger.call(call).says(failed)
		}
	})
}
