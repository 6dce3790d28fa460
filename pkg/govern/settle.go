package govern

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/scope"
)

const (
	// maxFailures is how often a step is tried in a row before the main agent is asked.
	maxFailures   = 3
	maxFaultBytes = 8000
)

// settle takes the end of d, which is the current attempt of s. It returns the node's
// result if that has published the task.
func (t *task) settle(s *agora.TaskStep, d agora.Dispatch) (published *agora.StepResult) {
	t.effects.released = append(t.effects.released, s.ID)
	result, err := resultOf(d)
	if s.MainChanges = result.MainChanges; len(result.MainChanges) > 0 {
		notice := fmt.Sprintf("The project's own checkout changed while %s ran: %s. Unless the user did that, an agent wrote outside its folder.", s.ID, listed(result.MainChanges))
		t.setNotices(t.Notices, []string{notice})
	}
	s.Status, s.Error = agora.StepCompleted, ""
	if err == nil {
		err = t.accept(s, result)
	}
	if err != nil {
		t.fail(s, err.Error(), d.Status != agora.Cancelled)
	}
	t.record("node-reported", details{
		"node_id": s.ID, "attempt": s.Attempt, "dispatch_id": d.ID, "accepted": err == nil, "error": s.Error,
		"tree": result.Tree, "changed_paths": result.ChangedPaths, "ignored_paths": result.IgnoredPaths, "main_changes": result.MainChanges,
	})
	if s.Status != agora.StepCompleted {
		return nil
	}
	t.book(s).Fault = ""
	switch s.Role {
	case agora.RoleTestRun:
		t.reuseJudgement()
	case agora.RoleVerification:
		t.judgeVerification(s)
	case agora.RolePublish:
		return &result
	default:
	}
	return nil
}

// attemptOf returns the running step whose current dispatch has the id, or nil.
func (t *task) attemptOf(dispatchID string) *agora.TaskStep {
	return t.firstStep(func(s *agora.TaskStep) bool { return s.Status == agora.StepRunning && s.DispatchID == dispatchID })
}

// resultOf returns what the node saw, also along with the reason why it does not count.
func resultOf(d agora.Dispatch) (agora.StepResult, error) {
	var result struct {
		Step *agora.StepResult `json:"step"`
	}
	if agora.DecodeJSON(d.Result, &result) != nil {
		result.Step = nil
	}
	seen := *cmp.Or(result.Step, &agora.StepResult{})
	switch {
	case seen.Violation != "":
		return seen, errors.New(seen.Violation)
	case d.Status == agora.Cancelled:
		return seen, fmt.Errorf("GAC_DISPATCH_CANCELLED: %s", d.Error)
	case d.Status != agora.Completed:
		return seen, fmt.Errorf("GAC_DISPATCH_FAILED: %s", d.Error)
	case result.Step == nil:
		return seen, errors.New("GAC_STEP_RESULT_MISSING: the node did not say what it saw of the step")
	}
	return seen, nil
}

// fail has a step tried again, if it may be and has attempts left.
func (t *task) fail(s *agora.TaskStep, fault string, again bool) {
	b := t.book(s)
	b.Failures, b.Fault = b.Failures+1, agora.Clip(fault, maxFaultBytes)
	s.Status, s.Error = agora.StepFailed, b.Fault
	if again && b.Failures < maxFailures && !exhausted(s) {
		s.Status = agora.StepPending
	}
}

func exhausted(s *agora.TaskStep) bool {
	return s.Role.HasAgent() && s.Attempt >= agora.MaxStepAttempts
}

// accept adds a step's product to the task, unless it returns why the attempt has failed.
func (t *task) accept(s *agora.TaskStep, result agora.StepResult) error {
	if err := t.checkResult(s, result); err != nil {
		return err
	}
	switch s.Role {
	case agora.RoleSnapshot:
		t.Base, s.Commit = result.Commit, result.Commit
	case agora.RoleTestRun:
		s.Commit, t.Verification = result.Commit, &agora.Verification{Tree: result.Tree, PlanID: t.Plan.ID, Environment: result.Environment, Runs: result.Runs}
		t.record("evidence-recorded", details{"tree": result.Tree, "plan_id": t.Plan.ID, "environment": result.Environment, "cases": caseVerdicts(&t.GovernedTask)})
	case agora.RolePublish:
		s.Commit, t.Branch = result.Commit, t.branchName()
	default:
		return t.acceptReport(s, result)
	}
	return nil
}

// checkResult holds the node's account against the task's own records.
func (t *task) checkResult(s *agora.TaskStep, result agora.StepResult) error {
	switch {
	case result.Commit == "" && (s.Role == agora.RoleSnapshot || s.Role == agora.RolePublish || building(s) && len(result.ChangedPaths) > 0):
		return errors.New("GAC_STEP_RESULT_MISSING: the node named no commit")
	case result.Tree == "" && s.Role == agora.RoleTestRun:
		return errors.New("GAC_STEP_RESULT_MISSING: the node named no tree")
	case judging(s) && result.Tree != t.Verification.Tree:
		return fmt.Errorf("GAC_TREE_CHANGED: the cases were run on tree %s, but this step had %q; reopen %s", t.Verification.Tree, result.Tree, t.firstStep(withRole(agora.RoleTestRun)).ID)
	case !building(s):
		return nil
	}
	allowed, err := scope.Parse(s.WriteScope)
	outside := slices.DeleteFunc(slices.Clone(result.ChangedPaths), func(path string) bool { return t.budget.Allows(allowed, path) })
	if err := cmp.Or(err, t.budget.Err()); err != nil {
		return fmt.Errorf("GAC_WRITE_SCOPE_DENIED: the changed paths cannot be judged: %w", err)
	} else if len(outside) > 0 {
		return fmt.Errorf("GAC_WRITE_SCOPE_DENIED: %s changed, and only %s may", listed(outside), listed(s.WriteScope))
	}
	return nil
}

func (t *task) acceptReport(s *agora.TaskStep, result agora.StepResult) error {
	report, err := readReport(s.Role, &t.GovernedTask, t.project, result.Report)
	switch s.Summary = report.Summary; {
	case err != nil:
		return err
	case report.Status == agora.StepBlocked:
		s.Status, s.Error = agora.StepBlocked, "its agent says: "+report.Summary
		return nil
	case report.Status != agora.StepCompleted:
		return errors.New("its agent gave up: " + report.Summary)
	}
	if f := report.Findings; f != nil && judging(s) {
		f.Tree, f.PlanID, f.Author = t.Verification.Tree, t.Verification.PlanID, s.DispatchID
	}
	switch s.Role {
	case agora.RoleSoftwareDesign, agora.RoleTestDesign:
		return t.acceptParts(s, report.Parts)
	case agora.RoleVerificationDesign:
		t.Plan = report.Plan
		t.record("plan-registered", details{"plan_id": t.Plan.ID, "case_count": len(t.Plan.Cases)})
	case agora.RoleVerification:
		t.Verification.Findings = report.Findings
	case agora.RoleReview:
		t.acceptReview(s, report.Findings)
	default:
		earlier := cmp.Or(t.book(s).Kept, &work{})
		if s.Commit, s.ChangedPaths = earlier.Commit, agora.SortedSet(slices.Concat(earlier.Paths, result.ChangedPaths)); len(result.ChangedPaths) > 0 {
			s.Commit = result.Commit
		}
		t.weighRisk(s)
	}
	return nil
}

// acceptReview stores a review even if it objects.
func (t *task) acceptReview(s *agora.TaskStep, review *agora.Findings) {
	authors := designing
	if reviewsWork(s) {
		t.Review, authors = review, building
	}
	t.record("review-registered", details{"node_id": s.ID, "tree": review.Tree, "blocking_issues": review.BlockingIssues})
	if len(review.BlockingIssues) > 0 {
		t.object(s, "GAC_REVIEW_BLOCKING_ISSUES: "+strings.Join(review.BlockingIssues, "; "), t.stepsWhere(authors))
	}
}

// acceptParts freezes the design once both designers have reported.
func (t *task) acceptParts(s *agora.TaskStep, parts []agora.DesignPart) error {
	for i := range parts {
		parts[i].Author = s.DispatchID
	}
	t.book(s).Parts = parts
	var all []agora.DesignPart
	for _, designer := range t.stepsWhere(designing) {
		if designer.Status != agora.StepCompleted {
			return nil
		}
		all = append(all, t.book(designer).Parts...)
	}
	design, err := freezeDesign(&t.GovernedTask, all)
	if err == nil {
		t.Design = &design
		t.record("design-frozen", details{"design_id": design.ID, "inconsistencies": design.Inconsistencies})
	}
	return err
}

// weighRisk tells a standard task that its real diff is in a high-risk place.
func (t *task) weighRisk(s *agora.TaskStep) {
	hit := slices.DeleteFunc(slices.Clone(s.ChangedPaths), func(path string) bool { return !t.budget.Matches(t.project.Risk.HighRiskPaths, path) })
	if t.Mode == agora.StandardTask && len(hit) > 0 {
		notice := fmt.Sprintf("GAC_HIGH_RISK_PATH_TOUCHED: %s changed %s, which the project marks as high risk, in a standard task. The user must know: if core behaviour changes, the work should be assessed again and not merged.", s.ID, listed(hit))
		t.setNotices([]string{notice}, t.Notices) // first, so that no others can crowd it out
		t.record("high-risk-path-touched", details{"node_id": s.ID, "paths": hit})
	}
}
