package govern_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// filesOfEntry is the test's own account of what each entry lets be written, so that
// the matcher does not judge itself.
var filesOfEntry = map[string][]string{
	"a/": {"a/x.c", "a/y.h", "a/b/z.c"}, "a/*.c": {"a/x.c", "a/b/z.c"}, "a/b/**": {"a/b/z.c"}, "A/X.c": {"a/x.c"}, "a/y.h": {"a/y.h"},
	"ab/": {"ab/x.c"}, "ab/x.c": {"ab/x.c"}, "x.c": {"x.c"}, "d/": {"d/e.md"}, "*.md": {"d/e.md"},
}

// leaseWorld is one checkout with tasks and direct edits of two owners.
type leaseWorld struct {
	t      *testing.T
	store  *testkit.Store
	worker *testkit.Worker
	owners []agora.Service
	user   agora.Service
	rand   *rand.Rand

	sessions int
	tasks    []agora.GovernedTask
	edits    []string
	claimed  []agora.Dispatch

	mostAtOnce, waits, refusals int
}

func newLeaseWorld(t *testing.T, s *testkit.Store) *leaseWorld {
	w := &leaseWorld{t: t, store: s, worker: s.Worker("n"), owners: []agora.Service{s.Client("a"), s.Client("b")}, user: s.Server.As(agora.DialogUser())}
	w.worker.Beat.Agents[0].Features = []agora.Feature{agora.FeatureGoverned, agora.FeatureTimeLimit}
	w.worker.Heartbeat()
	return w
}

func (w *leaseWorld) newSession() *chat {
	w.sessions++
	return newChat(w.t, w.owners[w.sessions%len(w.owners)], fmt.Sprint(w.sessions))
}

func (w *leaseWorld) someScope() []string {
	entries := slices.Sorted(maps.Keys(filesOfEntry))
	return []string{entries[w.rand.IntN(len(entries))]}
}

func (w *leaseWorld) someResources() []string {
	return [][]string{nil, nil, nil, {"db"}, {"port"}}[w.rand.IntN(5)]
}

// startTask takes a session through both consents to a standard task with these builders.
func (w *leaseWorld) startTask(c *chat, builders ...agora.StepSpec) agora.GovernedTask {
	o := c.assess(agora.StandardTask, "**")
	check.OK(w.t, decideConsent(w.t, w.user, c.ask(), agora.Allow))
	task := check.Must(c.GovernedCreate(w.t.Context(), leaseTask(o.ID, builders...)))
	check.OK(w.t, decideConsent(w.t, w.user, *task.Consent, agora.Allow))
	w.tasks = append(w.tasks, task)
	return task
}

func leaseTask(operationID string, builders ...agora.StepSpec) agora.GovernedCreateParams {
	for i := range builders {
		builders[i].ID, builders[i].Objective = fmt.Sprint("builder", i), "build"
	}
	return agora.GovernedCreateParams{
		OperationID: operationID, Plan: agora.StepGraph{Nodes: builders},
		Requirement: agora.Requirement{Text: "round", Criteria: []agora.Criterion{{ID: "AC1", Text: "it rounds"}}},
		Contract:    &agora.Contract{Name: "c", Operations: []agora.ContractOperation{{Name: "round", Signature: "round()", Behavior: "rounds"}}},
	}
}

// claimAll does the steps that come before the builders, and keeps the builders running.
func (w *leaseWorld) claimAll() {
	for {
		claim := agora.DispatchClaimParams{NodeID: "n", InstanceID: w.worker.Beat.InstanceID, Max: 1, LeaseSeconds: agora.MaxLeaseSeconds}
		for _, d := range w.claimed {
			claim.Holding = append(claim.Holding, d.ID)
		}
		got := check.Must(w.worker.Service.DispatchClaim(w.t.Context(), claim)).Dispatches
		if len(got) == 0 {
			return
		}
		switch d := got[0]; d.Step.Role {
		case agora.RoleSnapshot:
			w.finish(d, agora.StepResult{Commit: "base"})
		case agora.RoleVerificationDesign:
			w.finish(d, agora.StepResult{Report: agora.Object(`{"status": "completed", "summary": "s", "plan": {"cases": [
				{"id": "c", "covers": ["AC1"], "type": "positive", "test": "TestRound", "expect": "rounds"}]}}`)})
		case agora.RoleBuilder:
			w.claimed = append(w.claimed, d)
		default:
			check.Must(w.store.Admin().GovernedCancel(w.t.Context(), agora.GovernedCancelParams{ID: d.Step.TaskID}))
		}
	}
}

func (w *leaseWorld) finish(d agora.Dispatch, result agora.StepResult) {
	outcome := testkit.Answer("done")
	outcome.Result = agora.ObjectOf(map[string]any{"step": result})
	w.worker.Finish(d, outcome)
}

func (w *leaseWorld) endBuilder(i int, status string) {
	d := w.claimed[i]
	w.claimed = slices.Delete(w.claimed, i, i+1)
	w.finish(d, agora.StepResult{Report: agora.ObjectOf(map[string]string{"status": status, "summary": "s"})})
}

// mayConflict counts a refusal by the lease table, and fails on any other.
func (w *leaseWorld) mayConflict(err error) {
	if err != nil {
		check.Fails(w.t, err, agora.ErrConflict, "GAC_DIRECT_CLAIM_CONFLICT")
		w.refusals++
	}
}

func (w *leaseWorld) move() {
	ctx, admin := w.t.Context(), w.store.Admin()
	switch n := w.rand.IntN(12); {
	case n < 2:
		builders := make([]agora.StepSpec, 1+w.rand.IntN(3))
		for i := range builders {
			builders[i] = agora.StepSpec{WriteScope: w.someScope(), Resources: w.someResources()}
		}
		w.startTask(w.newSession(), builders...)
	case n < 4:
		o, err := w.newSession().tryAssess(assessedAs(agora.DirectEdit, w.someScope()...))
		if w.mayConflict(err); err == nil {
			w.edits = append(w.edits, o.ID)
		}
	case n < 6 && len(w.edits) > 0:
		p := agora.OperationLeaseParams{ID: w.edits[w.rand.IntN(len(w.edits))], Release: n == 4, Resources: w.someResources()}
		w.mayConflict(check.Err(admin.OperationLease(ctx, p)))
	case n == 6 && len(w.edits) > 0:
		check.Must(admin.OperationEnd(ctx, agora.OperationEndParams{ID: w.edits[0]}))
		w.edits = w.edits[1:]
	case n == 7 && len(w.tasks) > 0:
		id := w.tasks[w.rand.IntN(len(w.tasks))].ID
		check.Must(admin.GovernedCancel(ctx, agora.GovernedCancelParams{ID: id}))
		w.claimed = slices.DeleteFunc(w.claimed, func(d agora.Dispatch) bool { return d.Step.TaskID == id })
	case len(w.claimed) > 0:
		w.endBuilder(w.rand.IntN(len(w.claimed)), []string{"completed", "completed", "failed"}[w.rand.IntN(3)])
	}
}

// observe fails if two writers have the same file or resource. It takes them from the
// node's claims and from the operations, and not from the lease table.
func (w *leaseWorld) observe() (waiting int) {
	ctx, holders, writers := w.t.Context(), map[string]string{}, 0
	hold := func(who string, entries, resources []string) {
		writers++
		for _, thing := range slices.Concat(filesOfEntry[entries[0]], resources) {
			if other, held := holders[thing]; held {
				w.t.Fatalf("%s and %s both have %s", other, who, thing)
			}
			holders[thing] = who
		}
	}
	resources := map[string][]string{}
	for _, task := range check.Must(w.store.Admin().GovernedList(ctx, agora.GovernedListParams{Status: agora.GovernedRunning})).Tasks {
		for _, s := range task.Steps {
			resources[task.ID+s.ID] = s.Resources
			if s.Role == agora.RoleBuilder && s.Status == agora.StepPending {
				waiting++
			}
		}
	}
	for _, d := range w.claimed {
		hold(d.Step.TaskID+d.Step.ID, d.Step.WriteScope, resources[d.Step.TaskID+d.Step.ID])
	}
	for _, id := range w.edits {
		if o := check.Must(w.store.Admin().OperationGet(ctx, agora.OperationGetParams{ID: id})); o.Lease != nil {
			hold(id, o.Assessment.TargetPaths, o.Lease.Resources)
		}
	}
	if waiting > 0 && writers == 0 {
		w.t.Fatalf("%d steps wait for nobody", waiting)
	}
	w.mostAtOnce, w.waits = max(w.mostAtOnce, writers), w.waits+waiting
	return waiting
}

func (w *leaseWorld) play(seed uint64) {
	w.t.Log("seed", seed)
	w.rand = rand.New(rand.NewPCG(seed, 0))
	for range 60 {
		w.move()
		w.claimAll()
		w.observe()
	}
	for _, id := range w.edits {
		check.Must(w.store.Admin().OperationEnd(w.t.Context(), agora.OperationEndParams{ID: id}))
	}
	w.edits, w.tasks = nil, nil
	for w.claimAll(); w.observe()+len(w.claimed) > 0; w.claimAll() {
		w.endBuilder(0, "completed")
	}
	if left := check.Must(w.store.Admin().LeaseList(w.t.Context(), agora.LeaseListParams{})).Leases; len(left) > 0 {
		w.t.Fatalf("with no writer left, these leases are: %+v", left)
	}
}

func TestOverlappingScopesNeverRunTogether(t *testing.T) {
	run := func(t *testing.T, s *testkit.Store, seeds ...uint64) {
		w := newLeaseWorld(t, s)
		for _, seed := range seeds {
			w.play(seed)
		}
		if w.mostAtOnce < 3 || w.waits == 0 || w.refusals == 0 {
			t.Errorf("the run shows little: at most %d writers at once, %d waits, %d refusals", w.mostAtOnce, w.waits, w.refusals)
		}
	}
	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		run(t, testkit.StartStore(t), 1, 2, 3)
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		t.Parallel()
		run(t, testkit.StartStore(t, testkit.OnPostgres(t)), 4)
	})
}
