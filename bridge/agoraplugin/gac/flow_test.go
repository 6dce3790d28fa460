//go:build unix

package gac

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
)

// start takes a change through consent and the confirmation of its requirement.
func (a mainAgent) start(c change) {
	a.t.Helper()
	consent := a.agree(projectCall("begin"), assess(coreImpact, c.productFile(), c.testFile()), projectCall("request_upgrade"))
	check.Contains(a.t, consent, c.productFile(), c.testFile(), "node --test")
	requirement := a.agree(taskCall("create", c.name, object{
		"requirement":         "Add " + c.name + " to the shop.",
		"acceptance_criteria": []agora.Criterion{{ID: "AC1", Text: c.tests[0][1]}, {ID: "AC2", Text: c.tests[1][1]}},
		"interface_contract":  agora.Contract{Name: c.name, Operations: []agora.ContractOperation{{Name: c.name, Signature: c.name + "(x)", Behavior: "As the criteria say."}}},
		"plan": object{"nodes": []agora.StepSpec{
			{ID: "product", Objective: "Write the function.", Role: agora.RoleBuilder, WriteScope: []string{c.productFile()}},
			{ID: "tests", Objective: "Write its tests.", Role: agora.RoleTestBuilder, WriteScope: []string{c.testFile()}},
		}},
	}))
	check.Contains(a.t, requirement, "Add "+c.name, c.tests[1][1])
}

func decideDesign(task agora.GovernedTask, verb, reason string) dsh.Reply {
	return taskCall("design", task.Name, object{"design_action": verb, "design_id": task.Design.ID, "reason": reason})
}

// closeAndMerge ends a verified task, and has the admin approve its merge. With
// inTheWay, the user has first made a file that the merge would overwrite.
func (a mainAgent) closeAndMerge(c change, inTheWay bool) {
	t := a.t
	t.Helper()
	a.project.Write("notes.txt", "the user's own, during "+c.name+"\n")
	want := a.project.Files()
	a.do(taskCall("complete", c.name, object{}))
	task := a.task(c.name)
	if task.Status != agora.GovernedCompleted || !maps.Equal(a.project.Files(), want) {
		t.Fatalf("before the merge the project has %q, and the task is %s", a.project.Files(), agora.ObjectOf(task))
	}
	check.Contains(t, a.slash("/gac status "+task.ID), "Agora merges it")

	if inTheWay {
		a.project.Write(c.productFile(), "the user's draft\n")
	}
	check.Must(a.admin.MergeDecide(t.Context(), agora.MergeDecideParams{ID: task.ProposalID, Decision: agora.ApproveMerge, Reason: "Verified"}))
	if inTheWay {
		a.awaitTold(1, "is approved, but was not made")
		check.Contains(t, a.project.Files()[c.productFile()], "the user's draft")
		a.project.Write(c.productFile(), "")
		check.Contains(t, a.slash("/gac merge"), "is done")
	}
	a.awaitTold(1, "is done")
	check.Contains(t, a.told("is done")[0], task.ID, a.project.Head())
	want[c.productFile()], want[c.testFile()] = c.product(c.right), c.testSource()
	if got, dirty := a.project.Files(), a.project.Git("status", "--porcelain"); !maps.Equal(got, want) || dirty != "M notes.txt" {
		t.Fatalf("after the merge the project has %q, of which this is uncommitted: %s", got, dirty)
	}
}

func (a mainAgent) checkTold(want map[string]int) {
	a.t.Helper()
	for text, times := range want {
		if got := a.told(text); len(got) != times {
			a.t.Errorf("the session was told %q %d times, want %d: %q", text, len(got), times, got)
		}
	}
}

const (
	designDue   = "A decision is due (design)"
	completeDue = "A decision is due (complete)"
)

func testHighRiskFlow(t *testing.T, s *site) {
	a := s.open(t, s.project.Dir)
	a.start(total)
	task := a.awaitDue(total.name, agora.DueDesign)
	a.awaitTold(1, designDue)
	check.Contains(t, a.do(taskCall("design", total.name, object{})), task.Design.ID, "software_architecture", "software_detail", "test_architecture", "test_detail")

	reviewing := s.Model.NewGate()
	s.model.hold(agora.RoleReview, reviewing)
	a.do(decideDesign(task, "approve", "It meets both criteria."))
	reviewing.AwaitReached(t)
	testCannotReviewItself(t, a)
	reviewing.Release()

	task = a.awaitDue(total.name, agora.DueComplete)
	a.awaitTold(1, completeDue)
	for _, run := range task.Verification.Runs {
		if run.Merged.Outcome != agora.TestPassed || run.OnBase == nil || run.OnBase.Outcome != agora.TestFailed {
			t.Errorf("the evidence is %s", agora.ObjectOf(run))
		}
	}
	if len(task.Verification.Runs) != 3 || task.Review.Summary != "Done as review" || task.Review.Tree != task.Verification.Tree {
		t.Errorf("the task is %s", agora.ObjectOf(task))
	}
	checkRoles(t, s, a.ID)
	a.closeAndMerge(total, false)
	a.checkTold(map[string]int{designDue: 1, completeDue: 1, "A decision is due": 2, "The merge of": 1})

	check.Contains(t, a.slash("/gac status"), task.ID, "completed")
	check.Contains(t, a.slash("/gac status "+task.ID), "It has been merged as")
	check.Contains(t, a.slash("/gac audit"), "consent")
	check.Contains(t, s.Run(s.program, "govern", "status", task.ID), "completed")
	check.Contains(t, s.Run(s.program, "merge", "execute", a.task(total.name).ProposalID), s.project.Head()[:7])
}

// checkRoles looks at what the model was really given.
func checkRoles(t *testing.T, s *site, mainSession string) {
	t.Helper()
	sessions := map[string]string{}
	for _, r := range s.Model.Requests() {
		role := rolePattern.FindStringSubmatch(strings.Join(r.Texts("user"), "\n"))
		if role == nil {
			continue
		}
		if other, seen := sessions[r.SessionID]; seen && other != role[1] || r.SessionID == mainSession || r.Saw(guidance) {
			t.Errorf("the role %s has no session of its own", role[1])
		}
		sessions[r.SessionID] = role[1]
		if r.Model != "step-model" {
			t.Errorf("the role %s ran on %s, not on the row's model", role[1], r.Model)
		}
		blind := role[1] == string(agora.RoleTestDesign) || role[1] == string(agora.RoleVerificationDesign)
		if blind && !slices.Contains(r.Tools, "gac_expert") {
			t.Errorf("the designer %s cannot start a helper with %q", role[1], r.Tools)
		}
		if slices.Contains(r.Tools, "read") == blind || slices.Contains(r.Tools, "gac_task") || slices.Contains(r.Tools, "subagent") {
			t.Errorf("the role %s has the tools %q", role[1], r.Tools)
		}
	}
	if len(sessions) != 7 {
		t.Errorf("the sessions had the roles %q, want seven", sessions)
	}
	check.Contains(t, s.Model.LastRequest(t, "role=review ").Texts("tool")[0], total.right)
}

// testCannotReviewItself runs while the reviewer has yet to report.
func testCannotReviewItself(t *testing.T, a mainAgent) {
	t.Helper()
	review := object{"status": "completed", "summary": "Fine", "blocking_issues": []string{}}
	calls := []dsh.Reply{
		taskCall("review", total.name, object{"review_action": "report", "review_report": review}),
		taskCall("advance", total.name, object{"report": object{"node_id": "review", "status": "completed"}}),
		taskCall("complete", total.name, object{"evidence": object{"all_criteria_covered": true}}),
		taskCall("complete", total.name, object{}),
		write(".dsh/gac/reviews/total.json", string(agora.ObjectOf(review))),
		write(total.productFile(), "export {}\n"),
	}
	results := a.try(append(calls, dsh.Say(agora.ReportOpen+string(agora.ObjectOf(review))+agora.ReportClose))...)
	for i, call := range calls {
		if !results[i].IsError {
			t.Errorf("%v was let through: %s", call.Calls, results[i].Text)
		}
	}
	if task := a.task(total.name); task.Review != nil || task.Status != agora.GovernedRunning {
		t.Fatalf("the task is %s", agora.ObjectOf(task))
	}
}

func testRevisionRepairAndKill(t *testing.T, s *site) {
	a := s.open(t, s.project.Dir)
	a.start(clamp)
	first := a.awaitDue(clamp.name, agora.DueDesign)
	a.awaitTold(1, designDue)
	a.do(decideDesign(first, "revise", revisionReason))
	second := a.awaitDue(clamp.name, agora.DueDesign)
	a.awaitTold(2, designDue)
	if stale := a.try(decideDesign(first, "approve", "The old one will do."))[0]; !stale.IsError || second.Design.ID == first.Design.ID {
		t.Fatalf("approving the first design gave %+v", stale)
	}

	building, verifying := s.Model.NewGate(), s.Model.NewGate()
	s.model.hold(agora.RoleVerification, verifying)
	s.model.hold(agora.RoleBuilder, building)
	a.do(decideDesign(second, "approve", "It says so now."))
	building.AwaitReached(t)
	s.killProgram(t)
	building.AwaitDropped(t)
	building.Release()

	verifying.AwaitReached(t)
	task := a.task(clamp.name)
	check.Contains(t, a.do(dsh.Call("gac_evidence", object{"task_id": clamp.name, "case_id": "C3"})), "not ok", clamp.tests[2][0])
	if refused := a.try(taskCall("complete", clamp.name, object{}))[0]; !refused.IsError || task.Review != nil {
		t.Fatalf("closing with a failed case gave %+v", refused)
	}
	verifying.Release()
	repaired := a.awaitDue(clamp.name, agora.DueComplete)
	a.awaitTold(1, completeDue)
	if repaired.Verification.Tree == task.Verification.Tree {
		t.Error("the repair was not verified anew")
	}
	a.closeAndMerge(clamp, true)
	a.checkTold(map[string]int{designDue: 2, "A decision is due": 3, completeDue: 1, "The merge of": 2})
}

// The decision falls due while the main agent is busy, and DSH is killed before that ends.
func testToldAfterRestart(t *testing.T, s *site) {
	a, designing, busy := s.open(t, s.project.Dir), s.Model.NewGate(), s.Model.NewGate()
	s.model.hold(agora.RoleSoftwareDesign, designing)
	a.start(total)
	a.Send(t, order(dsh.Reply{Hold: busy.Name, Rest: []string{"Done."}}))
	busy.AwaitReached(t)
	designing.Release()
	a.awaitDue(total.name, agora.DueDesign)
	a.checkTold(map[string]int{designDue: 0})

	address := s.running(t).URL
	s.web.Kill()
	busy.Release()
	s.boot(t)
	a.Session = s.web.Session(a.ID)
	s.web.Call(t, "session.models", object{"sessionId": a.ID}) // as the page does when the user opens it
	a.awaitTold(1, designDue)
	check.Contains(t, a.slash("/gac dashboard"), address+"/dashboard/")
	a.do(taskCall("cancel", total.name, object{"reason": "It exists already."}))
	a.checkTold(map[string]int{designDue: 1})
}
