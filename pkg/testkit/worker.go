package testkit

import (
	"context"
	"crypto/rand"
	"sync"
	"testing"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
)

// Worker is a registered node that a test drives by hand. A method that the
// store refuses fails the test.
type Worker struct {
	Service agora.Service
	// Beat is what Heartbeat sends.
	Beat agora.NodeHeartbeatParams

	t        testing.TB
	mu       sync.Mutex
	reported map[agora.Optional]int64 // by claim token
}

// Heartbeat returns the heartbeat of a new instance with room for 1000
// dispatches. With no agents named it has one, "default".
func Heartbeat(nodeID string, agents ...string) agora.NodeHeartbeatParams {
	beat := agora.NodeHeartbeatParams{NodeID: nodeID, Profile: agora.Profile{
		Protocol: agora.NodeProtocol, HostFramework: agora.HostFramework, RuntimeProvider: agora.RuntimeProvider,
		InstanceID: rand.Text(), PluginVersion: "test", Capacity: agora.Capacity{MaxConcurrent: 1000},
	}}
	if len(agents) == 0 {
		agents = []string{"default"}
	}
	for _, name := range agents {
		beat.Agents = append(beat.Agents, agora.Agent{AgentRef: name})
	}
	return beat
}

// Worker registers a node with the [Heartbeat] of these agents.
func (s *Store) Worker(nodeID string, agents ...string) *Worker {
	s.t.Helper()
	w := &Worker{t: s.t, Service: s.Node(nodeID), Beat: Heartbeat(nodeID, agents...), reported: map[agora.Optional]int64{}}
	w.Heartbeat()
	return w
}

func (w *Worker) check(_ any, err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("node %s: %v", w.Beat.NodeID, err)
	}
}

// Heartbeat sends w.Beat.
func (w *Worker) Heartbeat() {
	w.t.Helper()
	w.check(w.Service.NodeHeartbeat(context.Background(), w.Beat))
}

// Restart releases the node's claims, so that the next claim of each is a new attempt.
func (w *Worker) Restart() {
	w.t.Helper()
	w.Beat.Boot++
	w.Heartbeat()
}

// Claim waits for one dispatch and claims it.
func (w *Worker) Claim() agora.Dispatch {
	w.t.Helper()
	claims, err := w.Service.DispatchClaim(w.t.Context(), agora.DispatchClaimParams{
		NodeID: w.Beat.NodeID, InstanceID: w.Beat.InstanceID, WaitMS: int(agora.MaxWait.Milliseconds()),
	})
	w.check(nil, err)
	if claims.Dispatch == nil {
		w.t.Fatalf("node %s: no dispatch arrived", w.Beat.NodeID)
	}
	return *claims.Dispatch
}

// Report appends events to a claimed dispatch.
func (w *Worker) Report(d agora.Dispatch, events ...agora.Event) {
	w.t.Helper()
	w.mu.Lock()
	offset := w.reported[d.ClaimToken]
	w.reported[d.ClaimToken] += int64(len(events))
	w.mu.Unlock()
	w.check(w.Service.DispatchReport(context.Background(), agora.DispatchReportParams{Fence: d.Fence(), Report: agora.Report{Offset: offset, Events: events}}))
}

// Complete stores an answer.
func (w *Worker) Complete(d agora.Dispatch, answer string) {
	w.t.Helper()
	w.Finish(d, Answer(answer))
}

// Fail stores a failure.
func (w *Worker) Fail(d agora.Dispatch, reason string) {
	w.t.Helper()
	w.Finish(d, agora.Outcome{Status: agora.Failed, Error: agora.Optional(reason)})
}

// Finish stores any outcome.
func (w *Worker) Finish(d agora.Dispatch, outcome agora.Outcome) {
	w.t.Helper()
	w.check(w.Service.DispatchComplete(context.Background(), agora.DispatchCompleteParams{Fence: d.Fence(), Outcome: outcome}))
}

// Answer returns the outcome of work that completed with this answer.
func Answer(answer string) agora.Outcome {
	return agora.Outcome{Status: agora.Completed, ResultEnvelope: &agora.Envelope{Schema: agora.EnvelopeSchema, Answer: answer}}
}

// Question returns an inquiry of one question.
func Question(text string, options ...string) agora.Inquiry {
	return agora.Inquiry{Questions: []agora.Question{{ID: "q", Text: text, Options: options}}}
}

// Permission returns the inquiry for a tool call with this JSON input.
func Permission(tool, input string) agora.Inquiry {
	return agora.Inquiry{Call: &agora.ToolCall{Tool: tool, Input: input}}
}

// Ask opens an ask of a claimed dispatch, and does not wait for it.
func (w *Worker) Ask(d agora.Dispatch, q agora.Inquiry, policy agora.Policy) agora.Ask {
	w.t.Helper()
	a, err := w.Service.AskOpen(context.Background(), agora.AskOpenParams{
		Fence: d.Fence(), AskID: agora.AskIDPrefix + uuid.NewString(), Inquiry: q, Policy: policy,
	})
	w.check(nil, err)
	return a
}
