package coord_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// The cases share a store, and each leaves no work behind.
func TestRuns(t *testing.T) {
	t.Parallel()
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		shared := *newRig(t, s)
		for _, tc := range []struct {
			name string
			test func(*rig)
		}{
			{"Council", testCouncil}, {"Budget", testBudget}, {"Cancel", testCancel}, {"Refusals", testRefusals}, {"Callers", testCallers},
			{"ToolCalls", testToolCalls}, {"OfflineVerifier", testOfflineVerifier}, {"Names", testNames}, {"NoEvidence", testNoEvidence},
			{"FullNode", testFullNode}, {"FailedParent", testFailedParent}, {"Context", testContext},
			{"BrokenRun", testBrokenRun}, {"Deadline", testDeadline}, {"Prune", testPrune},
		} {
			t.Run(tc.name, func(t *testing.T) {
				r := shared
				r.T = t
				tc.test(&r)
			})
		}
	})
}

func testCouncil(r *rig) {
	p := ask(agora.ModeCouncil, "a", "b")
	p.Budget, p.Prompt = agora.Budget{MaxAgents: 2, MaxDispatches: 3}, strings.Repeat("x", agora.MaxPromptChars)
	id := r.create(p).ID
	first, second := r.node.Claim(), r.node.Claim()
	before := r.is(id, "running a:claimed b:claimed")
	if again := check.Must(r.client.RunReconcile(r.Context(), agora.IDParams{ID: id[:12]})); again.Version != before.Version {
		r.Errorf("a reconcile with nothing due made version %d", again.Version)
	}
	r.node.Finish(first, measured(fast))
	r.node.Finish(second, measured(slow))
	interim := r.is(id, "verifying a:completed b:completed a:dispatched")
	if len(interim.Synthesis.Conflicts) != 1 || interim.Synthesis.Verified || !interim.Members[2].SelfReview || interim.Prompt != p.Prompt {
		r.Fatalf("after round one: %s, %+v", agora.ObjectOf(interim.Synthesis), interim.Members[2])
	}
	judge := r.node.Claim()
	check.Contains(r, judge.Prompt, fast, slow)
	check.Contains(r, string(judge.Metadata), id, `"coordination_role":"arbitrator"`)
	r.node.Finish(judge, measured(slow))
	run := r.is(id, "completed/completed a:completed b:completed a:completed")
	if !run.Synthesis.Verified || run.Synthesis.Answer != slow || run.Members[0].ResultEnvelope.Answer != fast || run.KnownUsage != (agora.Usage{}) {
		r.Errorf("at the end: %s, %+v", agora.ObjectOf(run.Synthesis), run.KnownUsage)
	}
	brief := check.Must(r.client.RunList(r.Context(), agora.RunListParams{Brief: true})).Runs[0]
	if size := len(agora.ObjectOf(brief)); size > 5000 || !brief.Synthesis.Verified || brief.Members[0].ResultEnvelope != nil {
		r.Errorf("the brief form has %d bytes and the synthesis %+v", size, brief.Synthesis)
	}
}

func testBudget(r *rig) {
	p := ask(agora.ModeFanout, "a", "b", "c")
	p.Budget.MaxTokens = new(int64(100))
	id := r.create(p).ID
	silent, first, second := r.node.Claim(), r.node.Claim(), r.node.Claim()
	r.node.Complete(silent, "kept")
	r.node.Report(first, used(60))
	r.node.Report(second, used(40))
	r.is(id, "running a:completed b:claimed c:claimed")
	r.node.Report(second, used(41))
	run := r.is(id, "budget_exhausted/max_tokens a:completed b:cancelled c:cancelled")
	if *run.KnownUsage.TotalTokens != 101 || run.KnownUsage.CostUSD != nil || run.Usage != (agora.Usage{}) {
		r.Errorf("usage %s, known %s", agora.ObjectOf(run.Usage), agora.ObjectOf(run.KnownUsage))
	}
	check.Contains(r, run.Synthesis.Answer, "kept")
	check.Fails(r, check.Err(r.node.Service.DispatchRenew(r.Context(), agora.DispatchRenewParams{Fence: first.Fence()})), agora.ErrFenced)
}

// Under a limit of its own, a node reports each call; an agent that can keep none is used all the same.
func testToolCalls(r *rig) {
	r.node.Beat.Agents[0].Features = []agora.Feature{agora.FeatureToolCallLimit}
	r.node.Heartbeat()
	p := ask(agora.ModeFanout, "a", "b")
	p.Budget.MaxToolCalls = new(int64(3))
	id := r.create(p).ID
	for i, d := range []agora.Dispatch{r.node.Claim(), r.node.Claim()} {
		if want := []int64{3, 0}[i]; d.Limits.MaxToolCalls != want {
			r.Errorf("%s has the limits %+v", d.RuntimeTargetRef, d.Limits)
		}
		r.node.Report(d, agora.Event{Type: agora.EventUsage, Usage: &agora.Usage{ToolCalls: new(int64(2))}})
	}
	if run := r.is(id, "budget_exhausted/max_tool_calls a:cancelled b:cancelled"); *run.Usage.ToolCalls != 4 {
		r.Errorf("usage = %s", agora.ObjectOf(run.Usage))
	}
}

func testOfflineVerifier(r *rig) {
	r.store.Worker("away")
	p := ask(agora.ModeReview, "a")
	p.VerifierTargetRef = "dsh:away:default"
	p.Candidates = append(p.Candidates, agora.Candidate{RuntimeTargetRef: string(p.VerifierTargetRef)})
	id := r.create(p).ID
	r.store.Advance(5 * time.Minute)
	r.node.Heartbeat()
	r.node.Complete(r.node.Claim(), "draft")
	run := r.is(id, "partial/no_verifier a:completed")
	check.Contains(r, string(run.StopReason)+run.Synthesis.Answer, "dsh:away:default is offline", "draft")
}

func testNames(r *rig) {
	named := func(verifier agora.Optional, refs ...string) agora.RunCreateParams {
		p := ask(agora.ModeReview)
		p.VerifierTargetRef = verifier
		for _, ref := range refs {
			p.Candidates = append(p.Candidates, agora.Candidate{RuntimeTargetRef: ref})
		}
		return p
	}
	for want, p := range map[string]agora.RunCreateParams{
		`candidates.1.runtime_target_ref "z" is not an agent`: named("", "a", "z"),
		"repeats an earlier candidate":                        named("", "a", "dsh:n:a"),
		"must be one of the candidates":                       named("c", "a", "b"),
		`verifier_target_ref names agent "z"`:                 named("dsh:n:z", "a", "dsh:n:z"),
	} {
		check.Fails(r, check.Err(r.client.RunCreate(r.Context(), p)), agora.ErrInvalid, want)
	}
	p := named("a", "dsh:n:a", "b")
	p.IdempotencyKey = "names"
	r.create(p)
	r.node.Complete(r.node.Claim(), "draft")
	r.node.Complete(r.node.Claim(), "review")
	first := r.is(r.create(p).ID, "completed/completed b:completed a:completed")

	// A retry finds its run, whatever the names mean by now.
	r.store.Worker("twin", "a", "b")
	r.is(r.create(p).ID, outline(first))
	check.Must(r.store.Admin().NodeRemove(r.Context(), agora.NodeRemoveParams{NodeID: "twin"}))
	agents := r.node.Beat.Agents
	r.node.Beat.Agents = agents[2:]
	r.node.Heartbeat()
	r.is(r.create(p).ID, outline(first))
	p.Candidates[1].RuntimeTargetRef = "c"
	check.Fails(r, check.Err(r.client.RunCreate(r.Context(), p)), agora.ErrConflict, first.ID)
	r.node.Beat.Agents = agents
	r.node.Heartbeat()
}

func testFailedParent(r *rig) {
	check.Must(r.client.DispatchCreate(r.Context(), agora.DispatchCreateParams{Request: agora.Request{RuntimeTargetRef: "dsh:n:c", Prompt: "p"}}))
	parent, p := r.node.Claim(), ask(agora.ModeReview, "a", "b")
	p.ParentID = parent.ID
	id := r.create(p).ID
	r.node.Complete(r.node.Claim(), "draft")
	r.node.Fail(parent, "gave up")
	r.store.Advance(0)
	r.is(id, "partial/member_failed a:completed b:cancelled")

	// A member may end before the sweep, and round two must not start then.
	check.Must(r.client.DispatchRetry(r.Context(), agora.IDParams{ID: parent.ID}))
	parent = r.node.Claim()
	p.ParentID = parent.ID
	id = r.create(p).ID
	member := r.node.Claim()
	r.node.Fail(parent, "gave up")
	r.node.Complete(member, "draft")
	r.is(id, "cancelled/cancelled a:completed")
}

// Without evidence the gain is 0, which must not spare a council its arbitration.
func testNoEvidence(r *rig) {
	p := ask(agora.ModeCouncil, "a", "b", "c")
	p.VerifierTargetRef = "dsh:n:c"
	id := r.create(p).ID
	for range 3 {
		r.node.Complete(r.node.Claim(), "It is fine.")
	}
	run := r.is(id, "completed/completed a:completed b:completed c:completed")
	check.Contains(r, run.Synthesis.UnverifiedReason, "cited no evidence", "2 conflicts are open")
}

func testCancel(r *rig) {
	id := r.create(ask(agora.ModeReview, "a", "b")).ID
	r.node.Complete(r.node.Claim(), "draft")
	run := check.Must(r.client.RunCancel(r.Context(), agora.RunCancelParams{ID: id}))
	check.Contains(r, outline(run)+string(run.StopReason)+run.Synthesis.Answer, "cancelled/cancelled a:completed b:cancelled", "cancelled by caller", "draft")
	check.Fails(r, check.Err(r.client.RunCancel(r.Context(), agora.RunCancelParams{ID: id})), agora.ErrConflict, "already ended")

	run = r.create(ask(agora.ModeCouncil, "a", "b"))
	check.Must(r.client.DispatchCancel(r.Context(), agora.DispatchCancelParams{ID: run.Members[0].DispatchID}))
	r.node.Fail(r.node.Claim(), "no key")
	check.Contains(r, string(r.is(run.ID, "failed/all_failed a:cancelled b:failed").Members[1].Error), "no key")
}

func testRefusals(r *rig) {
	for want, spoil := range map[string]func(*agora.RunCreateParams){
		"budget.max_dispatches must be at least 3": func(p *agora.RunCreateParams) { p.Budget.MaxDispatches = 2 },
		"budget.max_agents must be at least 2":     func(p *agora.RunCreateParams) { p.Budget.MaxAgents = 1 },
		"must be at least 2 for mode review":       func(p *agora.RunCreateParams) { p.Mode, p.Budget.MaxDispatches = agora.ModeReview, 1 },
		"must be one of the candidates":            func(p *agora.RunCreateParams) { p.VerifierTargetRef = "dsh:n:c" },
		"repeats an earlier candidate":             func(p *agora.RunCreateParams) { p.Candidates[1] = p.Candidates[0] },
		"memory_scopes.0 must be one of":           func(p *agora.RunCreateParams) { p.MemoryScopes = []string{"all"} },
	} {
		p := ask(agora.ModeCouncil, "a", "b")
		spoil(&p)
		check.Fails(r, check.Err(r.client.RunCreate(r.Context(), p)), agora.ErrInvalid, want)
	}
	p := ask(agora.ModeFanout, "a", "z")
	p.Candidates[0].Capabilities = []string{"gpu"}
	check.Contains(r, string(r.is(r.create(p).ID, "failed/no_target").StopReason), "dsh:n:a lacks gpu", "dsh:n:z is not an agent")
}

func testCallers(r *rig) {
	ctx, p := r.Context(), ask(agora.ModeSingle, "a")
	p.IdempotencyKey = "k"
	other := r.store.Client("limited", "dsh:n:a")
	mine, theirs := r.create(p), check.Must(other.RunCreate(ctx, p))
	r.node.Complete(r.node.Claim(), "one")
	r.node.Complete(r.node.Claim(), "two")
	p.Budget.MaxAgents = agora.DefaultRunAgents
	if again := r.create(p); again.ID != mine.ID || again.Status != agora.RunCompleted || theirs.ID == mine.ID {
		r.Errorf("a retry of %s gave %s, and another caller got %s", mine.ID, again.ID, theirs.ID)
	}
	p.Prompt = "another"
	check.Fails(r, check.Err(r.client.RunCreate(ctx, p)), agora.ErrConflict, mine.ID)
	check.Fails(r, check.Err(other.RunCreate(ctx, ask(agora.ModeReview, "a", "b"))), agora.ErrForbidden, "dsh:n:b")
	check.Fails(r, check.Err(other.RunGet(ctx, agora.RunGetParams{ID: mine.ID})), agora.ErrNotFound)
	check.Fails(r, check.Err(other.RunCancel(ctx, agora.RunCancelParams{ID: mine.ID})), agora.ErrNotFound)
	if list := check.Must(other.RunList(ctx, agora.RunListParams{})); len(list.Runs) != 1 || list.Runs[0].ID != theirs.ID {
		r.Errorf("another caller lists %d runs", len(list.Runs))
	}
	page := agora.RunListParams{Status: agora.RunCompleted, Page: agora.Page{Limit: 1}}
	for _, want := range []string{theirs.ID, mine.ID} {
		list := check.Must(r.store.Admin().RunList(ctx, page))
		if page.Cursor = string(list.NextCursor); len(list.Runs) != 1 || list.Runs[0].ID != want {
			r.Fatalf("the admin's page is %+v, want %s", list, want)
		}
	}
}

// An agent in a node's only slot starts a run on that node, and ends before the run does.
func testFullNode(r *rig) {
	resize := func(slots int) {
		r.node.Beat.Capacity.MaxConcurrent = slots
		r.node.Heartbeat()
	}
	resize(1)
	defer resize(1000)
	check.Must(r.client.DispatchCreate(r.Context(), agora.DispatchCreateParams{Request: agora.Request{RuntimeTargetRef: "dsh:n:c", Prompt: "p"}}))
	parent, p := r.node.Claim(), ask(agora.ModeDebate, "a", "b")
	p.ParentID = parent.ID
	id := r.create(p).ID
	r.node.Finish(r.node.Claim(), measured(fast))
	r.node.Complete(parent, "started")
	r.node.Finish(r.node.Claim(), measured(slow))
	r.node.Fail(r.node.Claim(), "gave up")
	r.is(id, "partial/member_failed a:completed b:completed a:failed")
}

func testContext(r *rig) {
	ctx, other := r.Context(), r.store.Client("other")
	task := check.Must(r.client.TaskCreate(ctx, agora.TaskCreateParams{Title: "Measure"}))
	for content, writer := range map[string]agora.Service{"Use the staging host": r.client, "Somebody else's": other} {
		var memory agora.MemoryAddParams
		check.OK(r, agora.DecodeJSON(fmt.Appendf(nil, `{"scope":"agent_private","visibility":"private","agent_ref":"dsh:n:b",
			"owner_ref":"o","source":{"kind":"human"},"content":%q}`, content), &memory))
		check.Must(writer.MemoryAdd(ctx, memory))
	}
	p := ask(agora.ModeReview, "a", "b")
	p.TaskID, p.MemoryScopes, p.VerifierTargetRef = agora.Optional(task.ID), []string{"agent_private"}, "dsh:n:b"
	check.Fails(r, check.Err(other.RunCreate(ctx, p)), agora.ErrInvalid, "task_id")
	r.create(p)
	for _, agent := range []string{"a", "b"} {
		d := r.node.Claim()
		if d.TaskID != p.TaskID || strings.Contains(d.Prompt, "staging") != (agent == "b") || strings.Contains(d.Prompt, "Somebody") {
			r.Errorf("%s got the task %q and the prompt\n%s", agent, d.TaskID, d.Prompt)
		}
		r.node.Complete(d, "done")
	}
}

func testBrokenRun(r *rig) {
	broken, sound := r.create(ask(agora.ModeReview, "a")).ID, r.create(ask(agora.ModeReview, "a")).ID
	db := check.Must(store.Open(r.Context(), r.store.Settings.DB, &store.Options{Beside: true}))
	defer db.Close()
	check.OK(r, db.Write(store.Cost{}, func(tx *store.Tx) error {
		// The step's own insert of this part will break.
		tx.Exec(store.SQL(`INSERT INTO run_parts SELECT seq, 'synthesis verifying', state FROM runs WHERE id = ?`), broken)
		return nil
	}))
	for range 3 {
		r.node.Complete(r.node.Claim(), "kept")
	}
	check.Contains(r, r.is(broken, "failed/internal a:completed").Members[0].ResultEnvelope.Answer, "kept")
	r.is(sound, "completed/completed a:completed a:completed")
}

func testDeadline(r *rig) {
	p := ask(agora.ModeFanout, "a", "b")
	p.Budget.MaxWallClockSeconds = 60
	id := r.create(p).ID
	r.node.Complete(r.node.Claim(), "in time")
	r.store.Advance(time.Minute)
	check.Contains(r, r.is(id, "budget_exhausted/deadline a:completed b:cancelled").Synthesis.Answer, "in time")
}

func testPrune(r *rig) {
	prune := func() {
		r.store.Advance(10 * time.Minute)
		check.Must(r.store.Admin().Prune(r.Context(), agora.PruneParams{OlderThanSeconds: 900}))
	}
	r.node.Heartbeat()
	run := r.create(ask(agora.ModeReview, "a", "b"))
	r.node.Complete(r.node.Claim(), "early")
	prune()
	prune()
	r.node.Heartbeat()
	r.node.Complete(r.node.Claim(), "late")
	prune()
	check.Contains(r, r.is(run.ID, "completed/completed a:completed b:completed").Members[0].ResultEnvelope.Answer, "early")
	prune()
	check.Fails(r, check.Err(r.client.RunGet(r.Context(), agora.RunGetParams{ID: run.ID})), agora.ErrNotFound)
	check.Fails(r, check.Err(r.client.DispatchGet(r.Context(), agora.DispatchGetParams{ID: run.Members[0].DispatchID})), agora.ErrNotFound)
}

// Results that share a commit are all stored before the first of them trips the budget.
func TestNoResultIsLostToItsSiblingsSpending(t *testing.T) {
	t.Parallel()
	r := newRig(t, testkit.StartStore(t))
	for range 10 {
		p := ask(agora.ModeFanout, "a", "b", "c")
		p.Budget.MaxTokens = new(int64(1))
		id, costly := r.create(p).ID, testkit.Answer("costly")
		costly.ResultEnvelope.Usage = used(2).Usage
		var completing sync.WaitGroup
		var accepted sync.Map
		for _, d := range []agora.Dispatch{r.node.Claim(), r.node.Claim(), r.node.Claim()} {
			completing.Go(func() {
				_, err := r.node.Service.DispatchComplete(t.Context(), agora.DispatchCompleteParams{Fence: d.Fence(), Outcome: costly})
				if accepted.Store(d.ID, err == nil); err != nil && !errors.Is(err, agora.ErrLate) {
					t.Error(err)
				}
			})
		}
		completing.Wait()
		for _, m := range r.get(id).Members {
			if ok, _ := accepted.Load(m.DispatchID); ok != (m.Status == agora.Completed) {
				t.Fatalf("a member is %s, and its result was accepted: %v", m.Status, ok)
			}
		}
	}
}

func BenchmarkFanout(b *testing.B) {
	for _, size := range []struct{ members, bytes int }{{2, 100}, {32, 100}, {4, 1 << 20}, {32, 1 << 20}} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			var agents []string
			for i := range size.members {
				agents = append(agents, fmt.Sprint("a", i))
			}
			s, p, answer := testkit.StartStore(b), ask(agora.ModeFanout, agents...), strings.Repeat("x", size.bytes)
			p.Budget.MaxAgents = size.members
			node, admin := s.Worker("n", agents...), s.Admin()
			for b.Loop() {
				for range check.Must(admin.RunCreate(b.Context(), p)).Members {
					node.Complete(node.Claim(), answer)
				}
			}
		})
	}
}
