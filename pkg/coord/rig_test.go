package coord_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// rig is a store, a client, and a node n with the agents a, b and c.
type rig struct {
	*testing.T
	store  *testkit.Store
	client agora.Service
	node   *testkit.Worker
}

func newRig(t *testing.T, s *testkit.Store) *rig {
	return &rig{t, s, s.Client("caller"), s.Worker("n", "a", "b", "c")}
}

// ask names agents of the node n, with priorities that no scorecard outweighs.
func ask(mode agora.RunMode, agents ...string) agora.RunCreateParams {
	p := agora.RunCreateParams{RunRequest: agora.RunRequest{Prompt: "How slow is it?", Mode: mode}}
	for i, name := range agents {
		p.Candidates = append(p.Candidates, agora.Candidate{RuntimeTargetRef: agora.TargetRef("n", name), Priority: agora.MaxPriority * max(1-i, -1)})
	}
	return p
}

func (r *rig) create(p agora.RunCreateParams) agora.Run {
	return check.Must(r.client.RunCreate(r.Context(), p))
}

func (r *rig) get(id string) agora.Run {
	return check.Must(r.client.RunGet(r.Context(), agora.RunGetParams{ID: id}))
}

// is returns a run that must have this outline.
func (r *rig) is(id, want string) agora.Run {
	r.Helper()
	run := r.get(id)
	if got := outline(run); got != want {
		r.Fatalf("the run is %q (%s), want %q", got, run.StopReason, want)
	}
	return run
}

// outline is a run's status and stop code, and each member's agent and status.
func outline(run agora.Run) string {
	words := []string{strings.TrimSuffix(fmt.Sprint(run.Status, "/", run.StopCode), "/")}
	for _, m := range run.Members {
		_, agent, _ := agora.SplitTargetRef(m.RuntimeTargetRef)
		words = append(words, agent+":"+string(m.Status))
	}
	return strings.Join(words, " ")
}

// measured is an answer with one claim, and evidence for it.
func measured(statement string) agora.Outcome {
	o := testkit.Answer(statement)
	o.ResultEnvelope.Claims = []agora.Claim{{ID: "c", Statement: statement, EvidenceIDs: []string{"e"}}}
	o.ResultEnvelope.Evidence = []agora.Evidence{{ID: "e", Kind: "measurement", URI: "bench.log"}}
	return o
}

const fast, slow = "The latency is 12ms", "The latency is 15 ms"

func used(tokens int64) agora.Event {
	return agora.Event{Type: agora.EventUsage, Usage: &agora.Usage{TotalTokens: &tokens}}
}
