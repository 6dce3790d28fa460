package govern

import (
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// This file is what the main agent can decide on a task, but for closing it.

// redo is [task.reset] on the main agent's word.
func (t *task) redo(brief string, roots ...*agora.TaskStep) error {
	for _, s := range t.resting(idsOf(roots)) {
		if exhausted(s) {
			return agora.Errorf(agora.ErrConflict, "GAC_ATTEMPTS_EXHAUSTED: node %s has had its %d attempts; cancel the task, and assess the work anew", s.ID, s.Attempt)
		}
	}
	t.Repairs = 0
	t.reset(brief, roots...)
	return nil
}

func (t *task) reopen(stepID, reason string) error {
	s := t.step(stepID)
	if s == nil {
		all := t.stepsWhere(func(*agora.TaskStep) bool { return true })
		return agora.Invalidf("node_id", "is not a node of this task, whose nodes are %s", strings.Join(idsOf(all), ", "))
	}
	t.record("node-reopened", details{"node_id": s.ID, "reason": reason})
	return t.redo(t.withFindings(s, reason), s)
}

// withFindings adds what a judge has held against s, which the reset is about to void.
func (t *task) withFindings(s *agora.TaskStep, reason string) string {
	for _, judge := range t.stepsWhere(withStatus(agora.StepFailed, agora.StepBlocked)) {
		suspects := t.book(judge).Suspects
		if judge == s && len(suspects) == 0 || !isBlind(s.Role) && slices.Contains(suspects, s.ID) {
			reason += "\n\n" + judge.Error
		}
		if building(s) && judge.Role == agora.RoleVerification {
			reason += t.failedOutput()
		}
	}
	return reason
}

// revise takes inputs that have been frozen.
func (t *task) revise(requirement agora.Requirement, contract *agora.Contract, plan bool, reason string) error {
	var changed []string
	if requirement.ID != t.Requirement.ID {
		t.Requirement, changed = requirement, append(changed, "requirement")
		t.recordRequirement()
	}
	if contract != nil && (t.Contract == nil || contract.ID != t.Contract.ID) {
		t.Contract, changed = contract, append(changed, "contract")
		t.recordContract()
	}
	roots := t.stepsWhere(withRole(agora.RoleVerificationDesign))
	switch {
	case len(changed) > 0:
		roots = append(roots, t.stepsWhere(designing)...)
	case !plan:
		return nil
	default:
		changed = []string{"verification plan"}
	}
	t.record("task-revised", details{"revised": changed, "reason": reason})
	return t.redo(strings.TrimSpace("The "+strings.Join(changed, " and the ")+" had to be revised. "+reason), roots...)
}

func (t *task) recordRequirement() {
	t.record("requirement-frozen", details{"requirement_id": t.Requirement.ID, "criteria": len(t.Requirement.Criteria)})
}

func (t *task) recordContract() {
	t.record("contract-frozen", details{"contract_id": t.Contract.ID, "operation_count": len(t.Contract.Operations)})
}

func (t *task) decideDesign(p agora.GovernedDesignParams, by string, now agora.Time) error {
	d := t.Design
	switch {
	case d == nil:
		return agora.Errorf(agora.ErrConflict, "GAC_DESIGN_MISSING: %s has no design to decide on now; its status says what is due", t.ID)
	case d.ID != p.DesignID:
		return agora.Errorf(agora.ErrConflict, "GAC_DESIGN_STALE_APPROVAL: the design is now %s, not %s; read it, and decide on that", d.ID, p.DesignID)
	case p.Action != agora.ReviseDesign && t.Plan == nil:
		return agora.Errorf(agora.ErrConflict, "GAC_VERIFICATION_PLAN_MISSING: the design is decided together with its plan, which is not written yet; wait until the decision is due")
	case p.Action == agora.ApproveDesign && len(d.Inconsistencies) > 0:
		return agora.Errorf(agora.ErrConflict, "GAC_DESIGN_INCONSISTENT: %s; ask for a revision", strings.Join(d.Inconsistencies, "; "))
	case p.Action == agora.ApproveDesign && t.approved():
		return nil
	}
	decision := &agora.DesignDecision{DesignID: d.ID, Reason: p.Reason, DecidedBy: by, DecidedAt: now, Decision: map[agora.DesignAction]string{
		agora.ApproveDesign: agora.DesignApproved, agora.ReviseDesign: agora.DesignRevisionRequested, agora.EscalateDesign: agora.DesignEscalated,
	}[p.Action]}
	t.record("design-decided", details{"design_id": d.ID, "decision": decision.Decision, "reason": p.Reason})
	withdrawn := t.approved()
	switch d.Decision = decision; {
	case p.Action == agora.ReviseDesign:
		return t.reviseDesign("The main agent asked for a revision of the design: " + p.Reason)
	case withdrawn:
		return t.redo("The design's approval was withdrawn: "+p.Reason, t.stepsWhere(building)...)
	}
	return nil
}

// reviseDesign briefs each designer apart, since a blind one gets no reviewer's findings.
func (t *task) reviseDesign(reason string) error {
	authors, briefs := t.stepsWhere(designing), map[string]string{}
	for _, s := range authors {
		briefs[s.ID] = t.withFindings(s, reason)
	}
	if err := t.redo(reason, authors...); err != nil {
		return err
	}
	for _, s := range authors {
		t.book(s).Brief = briefs[s.ID]
	}
	return nil
}

func (t *task) cancel(reason string) {
	t.failRunning(reason)
	for i := range t.Steps {
		t.Steps[i].Waiting = ""
	}
	t.Status = agora.GovernedCancelled
	t.record("task-cancelled", details{"reason": reason})
}
