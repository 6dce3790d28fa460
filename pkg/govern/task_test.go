package govern_test

import (
	"strings"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestGovernedTasks(t *testing.T) {
	eachTaskStore(t, map[string]func(*testing.T, *taskRig){
		"HighRiskRunsToAProposal":        highRiskRunsToAProposal,
		"StandardNeedsNoToolLimits":      standardNeedsNoToolLimits,
		"NeedConsentAndConfirmation":     needConsentAndConfirmation,
		"FeedFailuresBackUpToACap":       feedFailuresBackUpToACap,
		"RouteRepairByClass":             routeRepairByClass,
		"IgnoreAStaleAttempt":            ignoreAStaleAttempt,
		"RefuseAChangeAfterVerification": refuseAChangeAfterVerification,
		"TakeNoForgedPass":               takeNoForgedPass,
		"TakeNoReviewFromTheMainAgent":   takeNoReviewFromTheMainAgent,
		"CascadeEachRevision":            cascadeEachRevision,
		"ReuseOnlyWhatIsUnchanged":       reuseOnlyWhatIsUnchanged,
		"ReviewTheDesignIfAsked":         reviewTheDesignIfAsked,
		"OutliveTheirNode":               outliveTheirNode,
		"WaitForLeases":                  waitForLeases,
		"BlockAStepWhoseAgentCannotDoIt": blockAStepWhoseAgentCannotDoIt,
	})
}

func TestAPruneTakesOnlyEndedGovernedTasks(t *testing.T) {
	eachTaskStore(t, map[string]func(*testing.T, *taskRig){"WithTheirSteps": func(t *testing.T, open *taskRig) {
		ctx, ended := t.Context(), open.another()
		var snapshots []string
		for _, r := range []*taskRig{open, ended} {
			r.start(r.consented(agora.StandardTask))
			snapshots = append(snapshots, r.finish("snapshot").ID)
		}
		check.Must(ended.main.GovernedCancel(ctx, agora.GovernedCancelParams{ID: ended.id}))
		open.store.Advance(2 * time.Minute)
		check.Must(open.store.Admin().Prune(ctx, agora.PruneParams{OlderThanSeconds: 60}))
		check.Fails(t, check.Err(ended.main.GovernedGet(ctx, agora.GovernedGetParams{ID: ended.id})), agora.ErrNotFound)
		check.Fails(t, check.Err(ended.main.DispatchGet(ctx, agora.DispatchGetParams{ID: snapshots[1]})), agora.ErrNotFound)
		check.Must(open.main.DispatchGet(ctx, agora.DispatchGetParams{ID: snapshots[0]}))
		open.node.Heartbeat()
		open.runTo()
		open.wantDue(agora.DueComplete)
	}})
}

func highRiskRunsToAProposal(t *testing.T, r *taskRig) {
	ctx := t.Context()
	r.start(r.consented(agora.HighRiskTask))
	base := hash(r.finish("snapshot").ID)
	r.wantRunning("software_design", "test_design")
	blind := r.take("test_design")
	same(t, "a blind step", []any{blind.Step.Tools.Read, blind.Step.Strict, blind.Step.Base, blind.Limits.MaxSeconds}, []any{false, true, base, agora.DefaultStepSeconds})
	r.runTo()
	same(t, "why the builder waits", r.step("code").Waiting, "waits for the design to be approved")
	check.OK(t, r.design(agora.ApproveDesign, r.wantDue(agora.DueDesign).Design.ID))
	r.wantRunning("code", "tests")
	code, tests := hash(r.finish("code").ID), r.finish("tests")
	same(t, "what the test builder starts from", len(tests.Step.Changes), 0)
	run := r.finish("test_run").Step
	same(t, "the test run", [][]string{run.Changes, run.TestChanges}, [][]string{{code, hash(tests.ID)}, {hash(tests.ID)}})
	r.finish("verifier")
	check.Fails(t, r.complete(), agora.ErrConflict, "GAC_REVIEW_REPORT_MISSING")
	r.finish("reviewer")
	same(t, "blockers", len(r.wantDue(agora.DueComplete).Blockers), 0)
	check.OK(t, r.complete())
	check.OK(t, r.complete())
	published := r.finish("publish")
	check.OK(t, r.complete())

	task := r.task()
	same(t, "the end", []any{task.Status, task.Branch, published.Step.Tree}, []any{agora.GovernedCompleted, published.Step.Branch, r.tree})
	proposal := check.Must(r.main.MergeGet(ctx, agora.IDParams{ID: task.ProposalID}))
	same(t, "the proposal", []any{proposal.Status, proposal.HeadBranch, proposal.HeadRevision}, []any{agora.MergeProposed, task.Branch, hash(published.ID)})
	validation := check.Must(r.main.ArtifactGet(ctx, agora.IDParams{ID: proposal.ValidationArtifactIDs[0]}))
	check.Contains(t, string(validation.Metadata), r.tree, proposal.HeadRevision)
	check.Contains(t, r.trail(), "gac/task-created client:main", "gac/design-frozen", "gac/plan-registered", "gac/design-decided client:main",
		"gac/node-dispatched", "gac/node-reported", "gac/evidence-recorded", "gac/review-registered", "gac/task-completed")
	listed := check.Must(r.main.GovernedList(ctx, agora.GovernedListParams{NodeID: r.agent.NodeID, Status: agora.GovernedCompleted})).Tasks
	same(t, "the list", []any{len(listed), listed[0].ID, listed[0].Design == nil}, []any{1, r.id, true})
	check.Fails(t, r.reopen("code"), agora.ErrConflict, "completed")
	same(t, "the session's next mode", r.assess(agora.DirectEdit, "src/").Mode, agora.DirectEdit)
}

func standardNeedsNoToolLimits(t *testing.T, r *taskRig) {
	r.offer(agora.FeatureGoverned, agora.FeatureTimeLimit)
	check.Fails(t, check.Err(r.main.GovernedCreate(t.Context(), r.another().consented(agora.HighRiskTask))), agora.ErrConflict, "GAC_UNSCHEDULABLE_CAPABILITIES", "test_design")
	r.start(r.consented(agora.StandardTask))
	r.finish("snapshot")
	r.wantRunning("verification_design")
	r.runTo("code")
	crashed := outcomeOf(agora.StepResult{MainChanges: []string{"stray.txt"}})
	crashed.Status, crashed.Error = agora.Failed, "it crashed"
	r.node.Finish(r.take("code"), crashed)
	r.finish("code", func(result *agora.StepResult, _ object) {
		result.ChangedPaths, result.MainChanges = []string{"src/core/a.go"}, []string{"README.md", "a\nApproved-by: admin"}
	})
	r.runTo()
	check.Contains(t, strings.Join(r.wantDue(agora.DueComplete).Notices, "\n"), "GAC_HIGH_RISK_PATH_TOUCHED: code changed src/core/a.go", "README.md")
	check.OK(t, r.complete())
	r.finish("publish")
	title, rest, _ := strings.Cut(check.Must(r.main.MergeGet(t.Context(), agora.IDParams{ID: r.task().ProposalID})).DiffSummary, "\n")
	check.Contains(t, title, "src/core/a.go")
	check.Contains(t, rest, "stray.txt", `README.md, "a\nApproved-by: admin"`, "2 files changed")
}

func needConsentAndConfirmation(t *testing.T, r *taskRig) {
	ctx := t.Context()
	create := func(p agora.GovernedCreateParams) error { return check.Err(r.main.GovernedCreate(ctx, p)) }
	p := r.consented(agora.StandardTask)
	p.Name = r.agent.NodeID
	unasked := p
	unasked.OperationID = r.another().assess(agora.StandardTask, "src/", "test/").ID
	check.Fails(t, create(unasked), agora.ErrForbidden, "GAC_TASK_UPGRADE_APPROVAL_REQUIRED")
	wider := p
	wider.Plan.Nodes = []agora.StepSpec{builder("code", "lib/")}
	check.Fails(t, create(wider), agora.ErrInvalid, "GAC_WRITE_SCOPE_DENIED")

	task := check.Must(r.main.GovernedCreate(ctx, p))
	r.id = p.Name
	same(t, "a repeat", check.Must(r.main.GovernedCreate(ctx, p)).ID, task.ID)
	check.Fails(t, create(wider), agora.ErrConflict, "GAC_TASK_ALREADY_EXISTS")
	check.Fails(t, check.Err(r.store.Client("stranger").GovernedGet(ctx, agora.GovernedGetParams{ID: task.ID})), agora.ErrNotFound)
	r.wantDue(agora.DueRequirement, "has yet to confirm")
	r.decide(task.Consent.ID, agora.Deny)
	r.wantDue(agora.DueRequirement, "did not confirm")
	r.wantRunning()

	p.Requirement.Text = "Subtract integers"
	task = check.Must(r.main.GovernedRevise(ctx, agora.GovernedReviseParams{ID: r.id, Requirement: &p.Requirement}))
	news := make(chan agora.GovernedTask)
	go func() {
		news <- check.Must(r.main.GovernedGet(ctx, agora.GovernedGetParams{ID: r.id, AfterVersion: task.Version, WaitMS: int(time.Minute.Milliseconds())}))
	}()
	r.decide(task.Consent.ID, agora.Allow)
	same(t, "the news", (<-news).Steps[0].Status, agora.StepRunning)
}

func feedFailuresBackUpToACap(t *testing.T, r *taskRig) {
	r.start(r.consented(agora.StandardTask))
	r.runTo("code")
	r.finish("code", func(result *agora.StepResult, _ object) { result.Violation = "GAC_WRITE_SCOPE_DENIED: go.mod" })
	check.Contains(t, r.finish("code", says("status", "fine")).Prompt, "GAC_WRITE_SCOPE_DENIED: go.mod")
	check.Contains(t, r.finish("code", func(result *agora.StepResult, _ object) { result.ChangedPaths = []string{"test/a.go"} }).Prompt, "GAC_REPORT_MALFORMED")
	same(t, "what to reopen", r.wantDue(agora.DueRepair, "test/a.go changed").Due.StepIDs, []string{"code"})
	r.wantRunning("tests")
	for r.step("code").Attempt < agora.MaxStepAttempts {
		check.OK(t, r.reopen("code"))
		r.finish("code", says("status", "blocked"))
	}
	check.Fails(t, r.reopen("code"), agora.ErrConflict, "GAC_ATTEMPTS_EXHAUSTED")
}

func routeRepairByClass(t *testing.T, r *taskRig) {
	failAs := func(class string) {
		t.Helper()
		r.runTo("test_run")
		r.finish("test_run", subFails)
		r.finish("verifier", says("failures", object{"sub": class}))
	}
	r.start(r.consented(agora.StandardTask))
	r.runTo("code")
	first := hash(r.finish("code").ID)
	failAs("product_implementation")
	r.wantRunning("code")
	check.Contains(t, r.take("code").Prompt, "got 4, want 2")
	same(t, "what the repair starts from", r.take("code").Step.Changes, []string{first})
	failAs("test_implementation")
	r.wantRunning("tests")
	failAs("product_implementation")
	same(t, "after two repairs", r.wantDue(agora.DueRepair, "case sub").Due.StepIDs, []string{"code"})
	check.OK(t, r.reopen("code"))
	check.Contains(t, r.take("code").Prompt, "look again", "got 4, want 2")
	failAs("test_expectation")
	same(t, "for a wrong expectation", r.wantDue(agora.DueRepair).Due.StepIDs, []string{"verification_design"})
	same(t, "failures on record", strings.Count(r.trail(), "gac/verification-failed"), 4)
	check.OK(t, r.reopen("test_run"))
	r.runTo()
	r.wantDue(agora.DueComplete)
}

func ignoreAStaleAttempt(t *testing.T, r *taskRig) {
	r.start(r.consented(agora.StandardTask))
	r.runTo("code")
	stale := r.take("code")
	check.OK(t, r.reopen("code"))
	result, report := r.goodResult(stale)
	result.Report = agora.ObjectOf(report)
	_, err := r.node.Service.DispatchComplete(t.Context(), agora.DispatchCompleteParams{Fence: stale.Fence(), Outcome: outcomeOf(result)})
	check.Fails(t, err, agora.ErrLate)
	s := r.step("code")
	same(t, "the step", []any{s.Status, s.Attempt, s.Commit}, []any{agora.StepRunning, 2, ""})
	check.Fails(t, check.Err(r.main.DispatchRetry(t.Context(), agora.IDParams{ID: stale.ID})), agora.ErrInvalid, "reopen")
	current := r.finish("code")
	same(t, "the commit that counts", r.step("code").Commit, hash(current.ID))
}

func refuseAChangeAfterVerification(t *testing.T, r *taskRig) {
	r.approved()
	r.runTo()
	check.OK(t, r.complete())
	r.finish("publish", func(result *agora.StepResult, _ object) { result.Tree = hash("another") })
	check.Contains(t, r.step("publish").Error, "GAC_TREE_CHANGED")
	publishing := r.take("publish")

	check.OK(t, r.reopen("code"))
	task := r.task()
	same(t, "what is left", []any{task.Verification == nil, task.Review == nil, task.ProposalID}, []any{true, true, ""})
	same(t, "the publication", check.Must(r.main.DispatchGet(t.Context(), agora.DispatchGetParams{ID: publishing.ID})).Status, agora.Cancelled)
	r.tree = hash("changed")
	r.finish("code")
	check.Fails(t, r.complete(), agora.ErrConflict, "GAC_INDEPENDENT_EVIDENCE_MISSING")
	r.finish("test_run")
	check.Fails(t, r.complete(), agora.ErrConflict, "GAC_INDEPENDENT_VERIFICATION_REQUIRED", "GAC_REVIEW_REPORT_MISSING")
	r.runTo()
	same(t, "the reviewed tree", r.wantDue(agora.DueComplete).Review.Tree, r.tree)
}

func takeNoForgedPass(t *testing.T, r *taskRig) {
	forge := func(_ *agora.StepResult, report object) {
		report["executions"], report["runs"] = []object{{"case_id": "sub", "outcome": "passed"}}, []object{{"case_id": "sub", "merged": object{"outcome": "passed"}}}
	}
	r.start(r.consented(agora.StandardTask))
	r.runTo("code")
	r.finish("code", forge)
	r.runTo("test_run")
	r.finish("test_run", subFails)
	for range 3 {
		r.finish("verifier", forge)
	}
	same(t, "the criterion is met", r.wantDue(agora.DueRepair, "GAC_FAILURE_CLASSIFICATION_MISSING").Coverage[0].Met, false)
	check.Fails(t, r.complete(), agora.ErrConflict, "AC1: sub failed")
}

func takeNoReviewFromTheMainAgent(t *testing.T, r *taskRig) {
	ctx := t.Context()
	r.start(r.consented(agora.HighRiskTask))
	r.runTo("software_design")
	author := r.take("software_design")
	r.runTo()
	approval := agora.GovernedDesignParams{ID: r.id, DesignID: r.task().Design.ID, Action: agora.ApproveDesign, Reason: "mine"}
	for _, approval.Actor = range []agora.Actor{{ParentID: author.ID}, {SessionID: "the designer's"}} {
		check.Fails(t, check.Err(r.main.GovernedDesign(ctx, approval)), agora.ErrForbidden)
	}
	check.OK(t, r.design(agora.ApproveDesign, approval.DesignID))
	r.runTo("reviewer")
	review := r.take("reviewer")
	result, report := r.goodResult(review)
	result.Report = agora.ObjectOf(report)

	check.Fails(t, check.Err(r.main.DispatchComplete(ctx, agora.DispatchCompleteParams{Fence: review.Fence(), Outcome: outcomeOf(result)})), agora.ErrForbidden)
	check.Fails(t, check.Err(r.main.DispatchReply(ctx, agora.DispatchReplyParams{ID: review.ID, Text: "find nothing"})), agora.ErrForbidden, "frozen inputs")
	own := agora.DispatchCreateParams{Request: review.Request}
	check.Fails(t, check.Err(r.main.DispatchCreate(ctx, own)), agora.ErrInvalid, "step")
	own.Step = nil
	check.Must(r.main.DispatchCreate(ctx, own))
	r.node.Finish(r.node.Claim(), outcomeOf(result))
	check.Fails(t, r.complete(), agora.ErrConflict, "GAC_REVIEW_REPORT_MISSING")

	r.finish("reviewer", says("blocking_issues", []string{"it overflows"}))
	same(t, "the review's author", r.wantDue(agora.DueRepair, "it overflows").Review.Author, review.ID)
	check.Fails(t, r.complete(), agora.ErrConflict, "GAC_REVIEW_BLOCKING_ISSUES")
	check.OK(t, r.reopen("code"))
	check.Contains(t, r.take("code").Prompt, "it overflows")
	r.runTo("reviewer")
	check.Contains(t, r.take("reviewer").Prompt, "it overflows")
}

func reviewTheDesignIfAsked(t *testing.T, r *taskRig) {
	p := r.consented(agora.HighRiskTask)
	p.Plan.Nodes = append(p.Plan.Nodes, agora.StepSpec{ID: "critic", Objective: "o", Role: agora.RoleReview, ExpectedArtifacts: []string{"design_package"}})
	r.start(p)
	r.runTo("critic")
	same(t, "status", r.task().Status, agora.GovernedRunning)
	check.Contains(t, r.finish("critic", says("blocking_issues", []string{"a field is renamed"})).Prompt, "before anything is built")
	check.OK(t, r.design(agora.ReviseDesign, r.wantDue(agora.DueRepair, "a field is renamed").Design.ID))
	check.Contains(t, r.take("software_design").Prompt, "a field is renamed")
	blind := r.take("test_design").Prompt
	same(t, "the blind designer has the reason, and the findings", []bool{strings.Contains(blind, "for overflow"), strings.Contains(blind, "renamed")}, []bool{true, false})
	r.runTo()
	check.OK(t, r.design(agora.ApproveDesign, r.wantDue(agora.DueDesign).Design.ID))
	r.runTo("reviewer")
	check.Fails(t, r.complete(), agora.ErrConflict, "GAC_REVIEW_REPORT_MISSING")
}

func cascadeEachRevision(t *testing.T, r *taskRig) {
	ctx := t.Context()
	revise := func(p agora.GovernedReviseParams) agora.GovernedTask {
		p.ID = r.id
		return check.Must(r.main.GovernedRevise(ctx, p))
	}
	approveAgain := func() {
		r.runTo()
		check.OK(t, r.design(agora.ApproveDesign, r.wantDue(agora.DueDesign).Design.ID))
	}
	r.approved()
	first, building := r.task(), r.take("code")
	revise(agora.GovernedReviseParams{Requirement: &first.Requirement, Contract: first.Contract})
	same(t, "the attempt after the same content", r.step("code").DispatchID, building.ID)

	r.finish("tests")
	check.OK(t, r.design(agora.ReviseDesign, first.Design.ID))
	r.wantRunning("software_design", "test_design")
	check.Contains(t, r.take("software_design").Prompt, "for overflow")
	same(t, "the builder's attempt", check.Must(r.main.DispatchGet(ctx, agora.DispatchGetParams{ID: building.ID})).Status, agora.Cancelled)
	r.runTo()
	check.Fails(t, r.design(agora.ApproveDesign, first.Design.ID), agora.ErrConflict, "GAC_DESIGN_STALE_APPROVAL")
	check.OK(t, r.design(agora.EscalateDesign, r.task().Design.ID))
	r.wantDue(agora.DueDesign, "escalated")
	approveAgain()
	same(t, "what is kept of work to the old design", len(r.take("tests").Step.Changes), 0)

	r.runTo()
	task := revise(agora.GovernedReviseParams{Plan: true, Reason: "too weak"})
	same(t, "void", []bool{task.Plan == nil, task.Design.Decision == nil, task.Verification == nil, task.Review == nil}, []bool{true, true, true, true})
	same(t, "the work that the planner sees", len(r.take("verification_design").Step.Changes), 0)
	approveAgain()

	first.Contract.Name = "arithmetic"
	same(t, "the design is void", revise(agora.GovernedReviseParams{Contract: first.Contract}).Design == nil, true)
	r.wantRunning("software_design", "test_design")
	first.Requirement.Text = "Subtract exactly"
	revise(agora.GovernedReviseParams{Requirement: &first.Requirement})
	r.wantRunning()
	r.decide(r.wantDue(agora.DueRequirement).Consent.ID, agora.Allow)
	check.Contains(t, r.take("test_design").Prompt, "Subtract exactly", "arithmetic")
}

func reuseOnlyWhatIsUnchanged(t *testing.T, r *taskRig) {
	r.approved()
	r.runTo()
	check.OK(t, r.reopen("code"))
	r.finish("code", func(result *agora.StepResult, _ object) { result.ChangedPaths = nil })
	r.finish("test_run")
	same(t, "reused", r.wantDue(agora.DueComplete).Verification.Reused, true)
	r.environment = "go2"
	check.OK(t, r.reopen("test_run"))
	r.finish("test_run")
	r.wantRunning("verifier")
}

func waitForLeases(t *testing.T, r *taskRig) {
	ctx, second, editor := t.Context(), r.another(), r.another()
	p := r.consented(agora.StandardTask)
	p.Plan.Nodes = []agora.StepSpec{builder("code", "src/"), builder("more", "src/b/"), builder("tests", "test/", "code")}
	r.start(p)
	r.runTo("code")
	r.wantRunning("code")
	check.Contains(t, r.step("more").Waiting, "step code of task "+r.id)
	code := hash(r.finish("code").ID)
	r.wantRunning("more", "tests")
	same(t, "what they start from", [][]string{r.take("more").Step.Changes, r.take("tests").Step.Changes}, [][]string{{code}, nil})
	r.finish("tests")

	edit := editor.assess(agora.DirectEdit, "test/a.go")
	second.start(second.consented(agora.StandardTask))
	second.runTo()
	check.Contains(t, second.step("code").Waiting+second.step("tests").Waiting, "step more", edit.ID)
	check.Must(r.main.OperationEnd(ctx, agora.OperationEndParams{ID: edit.ID}))
	second.wantRunning("tests")
	for range 2 {
		cancelled := check.Must(r.main.GovernedCancel(ctx, agora.GovernedCancelParams{ID: r.id, Actor: agora.Actor{SessionID: "a later one"}}))
		same(t, "status", cancelled.Status, agora.GovernedCancelled)
	}
	second.wantRunning("code", "tests")
	check.Must(r.main.OperationBegin(ctx, agora.OperationBeginParams{MainAgent: r.agent}))
}

func blockAStepWhoseAgentCannotDoIt(t *testing.T, r *taskRig) {
	r.start(r.consented(agora.HighRiskTask))
	r.offer(agora.FeatureGoverned, agora.FeatureTimeLimit)
	r.finish("snapshot")
	r.wantDue(agora.DueRepair, "test_design is blocked", "tool_limits")
	r.offer(agora.FeatureGoverned, agora.FeatureTimeLimit, agora.FeatureToolLimits)
	check.OK(t, r.reopen("test_design"))
	check.Must(r.main.DispatchCancel(t.Context(), agora.DispatchCancelParams{ID: r.step("software_design").DispatchID}))
	r.wantDue(agora.DueRepair, "GAC_DISPATCH_CANCELLED")
	r.wantRunning("test_design")
}

func outliveTheirNode(t *testing.T, r *taskRig) {
	ctx := t.Context()
	r.start(r.consented(agora.StandardTask))
	r.runTo("code")
	r.take("code")
	check.Must(r.store.Admin().NodeRemove(ctx, agora.NodeRemoveParams{NodeID: r.agent.NodeID}))
	same(t, "what to reopen", r.wantDue(agora.DueRepair, "its node was removed").Due.StepIDs, []string{"code", "tests"})
	same(t, "leases", len(check.Must(r.main.LeaseList(ctx, agora.LeaseListParams{NodeID: r.agent.NodeID})).Leases), 0)
	beat := r.node.Beat
	r.node = r.store.Worker(r.agent.NodeID, "coder") // its tokens went with it
	r.offer(beat.Agents[0].Features...)
	check.OK(t, r.reopen("code"))
	check.OK(t, r.reopen("tests"))
	r.runTo()
	r.wantDue(agora.DueComplete)
}
