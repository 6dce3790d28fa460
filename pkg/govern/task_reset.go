package govern

import (
	"slices"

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

func (t *task) failRunning(reason string) {
	for _, s := range t.stepsWhere(withStatus(agora.StepRunning)) {
		t.halt(s, reason)
		s.Status, s.Error = agora.StepFailed, "GAC_DISPATCH_CANCELLED: "+reason
		t.record("node-stopped", details{"node_id": s.ID, "dispatch_id": s.DispatchID, "reason": reason})
	}
}
