package node_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/node"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/runtime/echo"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestEnvelopeAndResult(t *testing.T) {
	eachTransport(t, func(r *rig) {
		r.start(runtime.Func(func(_ context.Context, _ runtime.Job, sink runtime.Sink) (runtime.Result, error) {
			sink.Emit(runtime.Text("done\n<agora-evi"))
			sink.Emit(runtime.Text(`dence>{"claims":[{"id":"c","statement":"s"}],"revision":"r1","node_id":"forged"}</agora-`))
			sink.Emit(runtime.Text("evidence>"))
			return runtime.Result{SessionID: "s1", Model: "m", Usage: agora.Usage{InputTokens: new(int64(7))}}, nil
		}))
		id := r.send("x")
		d := r.completed(id, 1, "done")
		if text := liveText(r.follow(id, nil)); text != "done\n" {
			r.Errorf("live text = %q", text)
		}
		ids := `"node_id":"n","runtime_target_ref":"dsh:n:a","dispatch_id":"` + id + `"}`
		want := fmt.Sprintf(`{"status":"completed","session_id":"s1","result":{"answer":"done","reason":"completed","agent_ref":"a",%[1]s,`+
			`"result_envelope":{"schema":"agora.runtime-result/v1","answer":"done","claims":[{"id":"c","statement":"s","evidence_ids":[]}],`+
			`"evidence":[],"confidence":null,"environment":{"runtime_provider":"dsh","agent_ref":"a","model":"m","workspace_alias":"default",`+
			`"revision":"r1","metadata":{%[1]s},"usage":{"input_tokens":7,"output_tokens":null,"total_tokens":null,"tool_calls":null,`+
			`"duration_ms":%d,"cost_usd":null}},"error":null}`, ids, *d.ResultEnvelope.Usage.DurationMS)
		if diff := cmp.Diff(want, string(agora.ObjectOf(d.Outcome))); diff != "" {
			r.Error(diff)
		}
	})
}

func TestABadBlockNeverFailsTheAnswer(t *testing.T) {
	eachTransport(t, func(r *rig) {
		r.start(echo.New())
		blocks := []string{"", "{", `{"a":1,"a":2}`, `{"revision":"\ud800\u0000"}`, `{"claims":[{"id":"\ud800","statement":"\u0000"}]}`}
		for _, depth := range []int{10, 60, 99, 100, 101, 1000, 2700} {
			blocks = append(blocks, `{"evidence":[{"id":"e","kind":"log","metadata":`+strings.Repeat(`{"a":`, depth)+"1"+strings.Repeat("}", depth)+"}]}")
		}
		for _, block := range blocks {
			r.completed(r.send("ok <agora-evidence>"+block+"</agora-evidence>"), 1, "ok")
		}
	})
}

func TestAnInstantAnswerNeedsNoReport(t *testing.T) {
	eachTransport(t, func(r *rig) {
		var reports, completions atomic.Int32
		r.link.report = func(ctx context.Context, p agora.DispatchReportParams) (agora.Reported, error) {
			reports.Add(1)
			return r.link.Store.DispatchReport(ctx, p)
		}
		r.link.complete = func(ctx context.Context, p agora.DispatchCompleteParams) (agora.Dispatch, error) {
			completions.Add(1)
			return r.link.Store.DispatchComplete(ctx, p)
		}
		r.start(echo.New())
		var ids []string
		for i := range 50 {
			ids = append(ids, r.send(fmt.Sprint(i)))
		}
		for i, id := range ids {
			r.completed(id, 1, fmt.Sprint(i))
			r.streamed(id, fmt.Sprint(i))
		}
		if reports.Load() != 0 || completions.Load() != 50 {
			r.Errorf("%d reports and %d completions for 50 dispatches", reports.Load(), completions.Load())
		}
		r.spoolHolds(0)
	})
}

func TestAFailureCostsOnlyItsOwnDispatch(t *testing.T) {
	eachTransport(t, func(r *rig) {
		r.opts.MaxConcurrent = 1
		r.start(runtime.Func(func(ctx context.Context, job runtime.Job, sink runtime.Sink) (runtime.Result, error) {
			switch job.Prompt {
			case "panic":
				panic("boom")
			case "error":
				sink.Emit(runtime.Text("partial"))
				return runtime.Result{Usage: agora.Usage{ToolCalls: new(int64(2))}}, errors.New("out of credit")
			case "bad event":
				sink.Emit(agora.Event{Type: agora.EventFinished})
				<-ctx.Done()
				return runtime.Result{}, ctx.Err()
			}
			return runtime.Result{Answer: "fine"}, nil
		}))
		r.failed(r.send("panic"), "panicked")
		r.logged("boom")
		r.failed(r.send("bad event"), "the store refused its output")
		d := r.failed(r.send("error"), "out of credit")
		if d.Answer() != "" || *d.ResultEnvelope.Usage.ToolCalls != 2 {
			r.Errorf("envelope = %s, want the usage and no answer", agora.ObjectOf(d.ResultEnvelope))
		}
		r.streamed(d.ID, "partial")
		r.completed(r.send("x"), 1, "fine")
	})
}

func TestWorkspaces(t *testing.T) {
	eachTransport(t, func(r *rig) {
		where := runtime.Func(func(_ context.Context, job runtime.Job, _ runtime.Sink) (runtime.Result, error) {
			return runtime.Result{Answer: job.Workspace + job.Dir}, nil
		})
		web, api := r.TempDir(), r.TempDir()
		r.opts.Workspaces = []node.Workspace{{Name: "web", Dir: web}, {Name: "api", Dir: api}}
		r.opts.Agents = []node.Agent{{Agent: agora.Agent{AgentRef: "b", WorkspaceAlias: "api"}, Runtime: where}}
		r.start(where)
		r.completed(r.create(agora.Request{Prompt: "x", RuntimeTargetRef: "a"}), 1, "web"+web)
		r.completed(r.create(agora.Request{Prompt: "x", RuntimeTargetRef: "a", WorkspaceAlias: "api"}), 1, "api"+api)
		r.completed(r.create(agora.Request{Prompt: "x", RuntimeTargetRef: "b"}), 1, "api"+api)
		registered, err := r.caller.NodeGet(r.Context(), agora.NodeParams{NodeID: nodeID})
		if err != nil || !slices.Equal(registered.Workspaces, []string{"web", "api"}) {
			r.Errorf("the store lists workspaces %v, %v", registered.Workspaces, err)
		}
	})
}

func TestWorkQueuedForWhatTheNodeNoLongerHas(t *testing.T) {
	eachTransport(t, func(r *rig) {
		before := r.store.Worker(nodeID, "a", "gone")
		path := agora.Optional(r.TempDir())
		noAgent := r.create(agora.Request{Prompt: "x", RuntimeTargetRef: "gone"})
		noWorkspace := r.create(agora.Request{Prompt: "x", RuntimeTargetRef: "a", WorkspaceAlias: path})
		before.Beat.Leaving = true
		before.Heartbeat()

		r.start(echo.New())
		r.failed(noWorkspace, fmt.Sprintf("node n has no workspace %q; it has: default", path))
		if d := r.get(noAgent); d.Waiting != agora.WaitAgentMissing {
			r.Errorf("work for the missing agent is %s, waiting for %q", d.Status, d.Waiting)
		}
	})
}

func TestRunTimeout(t *testing.T) {
	eachTransport(t, func(r *rig) {
		r.opts.RunTimeout = 50 * time.Millisecond
		r.start(newPuppet())
		if d := r.failedFor(r.send("x"), agora.FailTimeLimit, "run timeout of 50ms"); *d.ResultEnvelope.Usage.DurationMS < 49 {
			r.Errorf("duration = %d ms", *d.ResultEnvelope.Usage.DurationMS)
		}
	})
}

func TestALongAnswerIsCutAndItsLogIsWhole(t *testing.T) {
	eachTransport(t, func(r *rig) {
		text := strings.Repeat("世", agora.MaxAnswerBytes/3+1000)
		r.start(runtime.Func(func(context.Context, runtime.Job, runtime.Sink) (runtime.Result, error) {
			return runtime.Result{Answer: text}, nil
		}))
		d := r.ended(r.send("x"))
		if d.Status != agora.Completed || !d.ResultEnvelope.Truncated || len(d.Answer()) > agora.MaxAnswerBytes {
			r.Fatalf("%s with %d bytes, error %q", d.Status, len(d.Answer()), d.Error)
		}
		r.streamed(d.ID, text)
	})
}

func TestASlotIsFreeOnlyWhenItsAgentIsGone(t *testing.T) {
	waitsForADyingAgent(t, func(r *rig) { r.opts.MaxConcurrent = 1 })
}

func TestAnExclusiveWorkspaceIsFreeOnlyWhenItsAgentIsGone(t *testing.T) {
	waitsForADyingAgent(t, func(r *rig) {
		r.opts.MaxConcurrent, r.opts.ExclusiveWorkspaces = 2, []string{"app"}
		r.opts.Workspaces = []node.Workspace{{Name: "app", Dir: r.TempDir()}}
	})
}

func TestAWorkspaceIsExclusiveUnderEachOfItsNames(t *testing.T) {
	eachTransport(t, func(r *rig) {
		dir := r.TempDir()
		r.opts.Workspaces = []node.Workspace{{Name: "second", Dir: dir + "/."}, {Name: "app", Dir: dir}, {Name: "docs", Dir: r.TempDir()}}
		r.opts.ExclusiveWorkspaces = []string{"app"}
		agent := newPuppet()
		r.start(agent)
		in := func(name agora.Optional) string { return r.create(agora.Request{Prompt: "x", WorkspaceAlias: name}) }
		in("app")
		first := receive(r, agent)
		second := in("second")
		in("docs")
		receive(r, agent).finish("elsewhere")
		check.Equal(r, "waiting", r.get(second).Waiting, agora.WaitWorkspaceBusy)
		first.finish("first")
		receive(r, agent).finish("second")
		r.completed(second, 1, "second")
	})
}

func waitsForADyingAgent(t *testing.T, setUp func(*rig)) {
	eachTransport(t, func(r *rig) {
		setUp(r)
		agent := newPuppet()
		r.start(agent)
		first, second := r.send("stubborn"), r.send("x")
		dying := receive(r, agent)
		r.cancel(first)
		receive(r, dying.stopped)
		r.follow(second, func([]agora.Event) bool { return true }) // it is claimed
		select {
		case <-agent:
			r.Error("two agents ran in one slot")
		case <-time.After(100 * time.Millisecond):
		}

		dying.finish("finished anyway")
		receive(r, agent).finish("next")
		r.completed(second, 1, "next")
		r.logged("too late")
		events := r.follow(first, nil)
		if last := events[len(events)-1]; last.Type != agora.EventLateResult || last.Outcome.Answer() != "finished anyway" {
			r.Errorf("the log ends with %+v, want the late result", last)
		}
		r.spoolHolds(0)
		if refused := r.files("refused"); len(refused) > 0 {
			r.Errorf("a late result was set aside: %v", refused)
		}
	})
}
