package govern

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/records"
	"github.com/agora/agora/pkg/tasks"
)

// blockers says what keeps the task from being completed. It goes by the records,
// and not by what the steps' states imply.
func (t *task) blockers() []string {
	all := []string{}
	block := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	if !t.confirmed() {
		block("GAC_REQUIREMENT_UNCONFIRMED: the user has not confirmed the requirement")
	}
	if !t.approved() {
		block("GAC_DESIGN_APPROVAL_REQUIRED: the current design is not approved")
	}
	if open := t.unfinished(); len(open) > 0 {
		block("GAC_NODE_NOT_COMPLETED: %s", listed(idsOf(open)))
	}
	v := t.Verification
	switch {
	case t.Plan == nil:
		block("GAC_VERIFICATION_PLAN_MISSING: no plan is frozen")
		return all
	case v == nil || v.PlanID != t.Plan.ID:
		block("GAC_INDEPENDENT_EVIDENCE_MISSING: the plan's cases have not been run on the current work")
		return all
	}
	for _, row := range coverage(&t.GovernedTask) {
		if !row.Met {
			block("GAC_VERIFICATION_COVERAGE_GAP: %s: %s", row.ID, row.Gap)
		}
	}
	if !judges(v.Findings, v) {
		block("GAC_INDEPENDENT_VERIFICATION_REQUIRED: no verifier has reported on tree %s", v.Tree)
	} else if issues := v.Findings.BlockingIssues; len(issues) > 0 {
		block("GAC_VERIFICATION_BLOCKING_ISSUES: %s", strings.Join(issues, "; "))
	}
	switch {
	case t.firstStep(reviewsWork) == nil:
	case !judges(t.Review, v):
		block("GAC_REVIEW_REPORT_MISSING: no reviewer has reported on tree %s", v.Tree)
	case len(t.Review.BlockingIssues) > 0:
		block("GAC_REVIEW_BLOCKING_ISSUES: %s", strings.Join(t.Review.BlockingIssues, "; "))
	}
	if !slices.ContainsFunc(t.Steps, func(s agora.TaskStep) bool { return building(&s) && len(s.ChangedPaths) > 0 }) {
		block("GAC_NOTHING_CHANGED: no builder has changed a file")
	}
	return all
}

// judges reports whether f is about the tree and the plan of v.
func judges(f *agora.Findings, v *agora.Verification) bool {
	return f != nil && f.Tree == v.Tree && f.PlanID == v.PlanID
}

// close lets the publish step start.
func (t *task) close() error {
	if blockers := t.blockers(); len(blockers) > 0 {
		return agora.Errorf(agora.ErrConflict, "GAC_COMPLETE_REFUSED: %s cannot be completed yet; its status says what is due.\n%s", t.ID, strings.Join(blockers, "\n"))
	}
	publish := t.firstStep(withRole(agora.RolePublish))
	if t.Closing && publish.Status == agora.StepRunning {
		return nil
	}
	publish.Status, t.book(publish).Failures, t.Closing = agora.StepPending, 0, true
	t.record("task-closing", details{"tree": t.Verification.Tree})
	return nil
}

// validation is the artifact that a task's merge proposal rests on.
type validation struct {
	TaskID       string              `json:"task_id"`
	Revision     string              `json:"revision"`
	Requirement  agora.Requirement   `json:"requirement"`
	Plan         *agora.Plan         `json:"plan"`
	Coverage     []agora.Coverage    `json:"coverage"`
	Verification *agora.Verification `json:"verification"`
	Review       *agora.Findings     `json:"review"`
}

// propose completes a task whose branch has been published.
func (x *taskTx) propose(published agora.StepResult) error {
	t := x.task
	report := validation{t.ID, published.Commit, t.Requirement, t.Plan, coverage(&t.GovernedTask), t.Verification, t.Review}
	evidence := records.AddArtifact(x.tx.Tx, t.Owner, agora.ArtifactLabel{
		Name: t.ID + ".json", Kind: agora.ValidationKind, MediaType: "application/json", OwnerKind: agora.OwnerOther, OwnerRef: t.ID,
		Metadata: agora.ObjectOf(details{"revision": published.Commit, "tree": published.Tree}),
	}, agora.ObjectOf(report))
	proposal, err := tasks.ProposeBranch(x.tx, t.Branch, evidence, agora.MergeRequest{
		TaskID: t.ID, ProjectID: t.ProjectID, BaseRevision: published.ProjectHead, HeadRevision: published.Commit,
		RepositoryPath: agora.Optional(t.Root), BaseBranch: agora.Optional(published.ProjectBranch),
		DiffSummary: strings.Join(append(slices.Clone(t.Notices), published.DiffSummary), "\n"),
	})
	if err != nil {
		return err
	}
	t.Status, t.ProposalID = agora.GovernedCompleted, proposal.ID
	t.record("task-completed", details{"branch": t.Branch, "head": published.Commit, "tree": published.Tree, "proposal_id": proposal.ID})
	return nil
}
