package node_test

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/testkit/check"
)

func spent(input, output int64) agora.Event {
	return agora.Event{Type: agora.EventUsage, Usage: &agora.Usage{InputTokens: &input, OutputTokens: &output}}
}

func TestLimits(t *testing.T) {
	call := agora.Event{Type: agora.EventToolCall, Tool: "ls"}
	nonsense := agora.Event{Type: agora.EventUsage, Usage: &agora.Usage{InputTokens: new(int64(-1)), CostUSD: new(math.NaN())}}
	cases := map[string]struct {
		limits       agora.Limits
		events       []agora.Event
		endless      bool
		final, usage agora.Usage
		reason       agora.FailureReason
	}{
		"Time": {limits: agora.Limits{MaxSeconds: 1}, events: []agora.Event{spent(1, 2)}, endless: true, usage: *spent(1, 2).Usage, reason: agora.FailTimeLimit},
		"Tokens": {
			limits: agora.Limits{MaxTokens: 10}, events: []agora.Event{spent(5, 1), spent(5, 6)}, endless: true,
			usage: *spent(5, 6).Usage, reason: agora.FailTokenLimit,
		},
		"FinalTokens": {
			limits: agora.Limits{MaxTokens: 10}, final: agora.Usage{TotalTokens: new(int64(11))},
			usage: agora.Usage{TotalTokens: new(int64(11))}, reason: agora.FailTokenLimit,
		},
		"ToolCalls": {
			limits: agora.Limits{MaxToolCalls: 1}, events: []agora.Event{call, call}, endless: true,
			usage: agora.Usage{ToolCalls: new(int64(2))}, reason: agora.FailToolCallLimit,
		},
		"ReachedButNotCrossed": {
			limits: agora.Limits{MaxTokens: 10, MaxToolCalls: 1}, events: []agora.Event{call, spent(5, 5), nonsense},
			usage: agora.Usage{InputTokens: new(int64(5)), OutputTokens: new(int64(5)), ToolCalls: new(int64(1))},
		},
		"UnknownUsage": {limits: agora.Limits{MaxTokens: 1}},
	}
	eachTransport(t, func(r *rig) {
		r.agent.Features = []agora.Feature{agora.FeatureTokenLimit, agora.FeatureToolCallLimit}
		r.start(runtime.Func(func(ctx context.Context, job runtime.Job, sink runtime.Sink) (runtime.Result, error) {
			tc := cases[job.Prompt]
			sink.Emit(runtime.Text("so far"))
			for _, e := range tc.events {
				sink.Emit(e)
			}
			if tc.endless {
				<-ctx.Done()
			}
			return runtime.Result{SessionID: job.Prompt, Usage: tc.final}, ctx.Err()
		}))
		for name, tc := range cases {
			id := r.create(agora.Request{Prompt: name, Limits: tc.limits})
			var d agora.Dispatch
			if tc.reason == "" {
				d = r.completed(id, 1, "so far")
			} else {
				d = r.failedFor(id, tc.reason, "limit of 1")
			}
			usage, log := *d.ResultEnvelope.Usage, r.follow(id, nil)
			usage.DurationMS = nil
			if diff := cmp.Diff(tc.usage, usage); diff != "" || string(d.SessionID) != name {
				r.Errorf("%s: session %q, usage %s", name, d.SessionID, diff)
			}
			logged := len(tc.events) + 3
			if calls := tc.usage.ToolCalls; calls != nil {
				logged += int(*calls) // under a limit, each is reported as usage at once
			}
			if liveText(log) != "so far" || len(log) != logged {
				r.Errorf("%s: log = %+v", name, log)
			}
		}
	})
}

func TestEveryAgentHasATimeLimit(t *testing.T) {
	eachTransport(t, func(r *rig) {
		r.agent.Features = []agora.Feature{agora.FeatureSteer}
		r.start(newPuppet())
		self, err := r.caller.NodeGet(r.Context(), agora.NodeParams{NodeID: nodeID})
		check.OK(r, err)
		if got := slices.Sorted(slices.Values(self.Agents[0].Features)); !slices.Equal(got, []agora.Feature{agora.FeatureGoverned, agora.FeatureSteer, agora.FeatureTimeLimit}) {
			r.Errorf("features = %v", got)
		}
	})
}

func TestASessionThatCannotBeStoredCostsNoAnswer(t *testing.T) {
	eachTransport(t, func(r *rig) {
		ids := map[string]string{"long": strings.Repeat("x", agora.MaxKeyChars+1), "control": "a\nb", "invalid": "a\xff"}
		r.start(runtime.Func(func(_ context.Context, job runtime.Job, _ runtime.Sink) (runtime.Result, error) {
			return runtime.Result{Answer: "kept", SessionID: ids[job.Prompt]}, nil
		}))
		for name := range ids {
			if d := r.completed(r.send(name), 1, "kept"); d.SessionID != "" {
				r.Errorf("%s: session = %q", name, d.SessionID)
			}
		}
	})
}

func TestChildrenRunInTheirParentsSlot(t *testing.T) {
	eachTransport(t, func(r *rig) {
		r.opts.MaxConcurrent = 1
		agent := newPuppet()
		r.start(agent)
		var line []*act
		for parent := ""; len(line) <= agora.MaxDepth; {
			parent = r.create(agora.Request{Prompt: "x", ParentID: parent})
			line = append(line, receive(r, agent))
		}
		for _, a := range slices.Backward(line) {
			a.finish("done")
			r.completed(a.DispatchID, 1, "done")
		}
	})
}
