package govern

import (
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// reset has steps done again, for the reason in brief, and with them all that rests on them.
func (t *task) reset(brief string, roots ...*agora.TaskStep) {
	ids := idsOf(roots)
	// With the same inputs, the builders' work is worth mending and a judgement may stand.
	sameInputs := !slices.ContainsFunc(roots, func(s *agora.TaskStep) bool { return !building(s) && s.Role != agora.RoleTestRun })
	for _, s := range t.resting(ids) {
		t.halt(s, "it is to be done again: "+brief)
		if s.Status != agora.StepPending {
			t.record("node-reset", details{"node_id": s.ID, "was": s.Status, "reason": brief})
		}
		t.voidProduct(s)
		old := t.book(s)
		fresh := &book{AgentModel: old.AgentModel}
		if slices.Contains(ids, s.ID) {
			fresh.Brief = brief
		}
		// No reset makes a judge forget what was found, or one could be tried until it found nothing.
		if fresh.Objection = old.Objection; len(old.Suspects) > 0 {
			fresh.Objection = s.Error
		}
		if sameInputs {
			fresh.Kept = old.Kept
		}
		// Work that rests on another builder's might not merge with what that becomes.
		if sameInputs && len(s.ChangedPaths) > 0 && len(old.Inputs) == 0 {
			fresh.Kept = &work{s.Commit, s.ChangedPaths}
		}
		t.Books[s.ID] = fresh
		*s = agora.TaskStep{StepSpec: s.StepSpec, Status: agora.StepPending, Attempt: s.Attempt}
	}
	if t.Closing = false; !sameInputs {
		t.Earlier = nil
	}
}

// resting returns the named steps and all that depend on them or started from their work.
func (t *task) resting(ids []string) []*agora.TaskStep {
	found := map[string]bool{}
	for queue := slices.Clone(ids); len(queue) > 0; queue = queue[1:] {
		if id := queue[0]; !found[id] {
			found[id] = true
			queue = append(queue, idsOf(t.stepsWhere(func(s *agora.TaskStep) bool {
				return slices.Contains(s.DependsOn, id) || slices.Contains(t.book(s).Inputs, id)
			}))...)
		}
	}
	return t.stepsWhere(func(s *agora.TaskStep) bool { return found[s.ID] })
}

// halt stops a step's attempt, if one is running.
func (t *task) halt(s *agora.TaskStep, reason string) {
	if s.Status == agora.StepRunning {
		t.effects.stops = append(t.effects.stops, halting{s.DispatchID, agora.Clip(reason, agora.MaxReasonChars)})
		t.effects.released = append(t.effects.released, s.ID)
	}
}

// voidProduct drops what a step has added to the task.
func (t *task) voidProduct(s *agora.TaskStep) {
	switch s.Role {
	case agora.RoleSnapshot:
		t.Base = ""
	case agora.RoleSoftwareDesign, agora.RoleTestDesign:
		t.Design = nil
	case agora.RoleVerificationDesign:
		if t.Plan = nil; t.Design != nil {
			t.Design.Decision = nil // it was given in view of the plan
		}
	case agora.RoleTestRun:
		if v := t.Verification; v != nil && v.Findings != nil {
			t.Earlier = &judgement{v, t.Review}
		}
		t.Verification = nil
	case agora.RoleVerification:
		if t.Verification != nil {
			t.Verification.Findings, t.Verification.Reused = nil, false
		}
	case agora.RoleReview:
		if reviewsWork(s) {
			t.Review = nil
		}
	default:
	}
}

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
		brief := t.withFindings(t.firstStep(designing), "The main agent asked for a revision of the design: "+p.Reason)
		return t.redo(brief, t.stepsWhere(designing)...)
	case withdrawn:
		return t.redo("The design's approval was withdrawn: "+p.Reason, t.stepsWhere(building)...)
	}
	return nil
}

func (t *task) failRunning(reason string) {
	for _, s := range t.stepsWhere(withStatus(agora.StepRunning)) {
		t.halt(s, reason)
		s.Status, s.Error = agora.StepFailed, "GAC_DISPATCH_CANCELLED: "+reason
		t.record("node-stopped", details{"node_id": s.ID, "dispatch_id": s.DispatchID, "reason": reason})
	}
}

func (t *task) cancel(reason string) {
	t.failRunning(reason)
	for i := range t.Steps {
		t.Steps[i].Waiting = ""
	}
	t.Status = agora.GovernedCancelled
	t.record("task-cancelled", details{"reason": reason})
}
