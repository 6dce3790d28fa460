package govern

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// takeStock derives all that a task says about itself from its steps and its records.
func (t *task) takeStock() {
	t.Coverage, t.Due, t.Blockers = coverage(&t.GovernedTask), nil, []string{}
	if t.Status.Terminal() {
		return
	}
	t.Status, t.Blockers = agora.GovernedRunning, t.blockers()
	if t.Due = t.due(); t.Due != nil {
		t.Status = agora.GovernedDeciding
	}
}

// due returns nil while the task can go on by itself.
func (t *task) due() *agora.Due {
	stuck := t.stepsWhere(withStatus(agora.StepFailed, agora.StepBlocked))
	switch {
	case !t.confirmed():
		return t.dueRequirement()
	case len(stuck) > 0:
		return t.dueRepair(stuck)
	case t.Plan != nil && !t.approved() && !slices.ContainsFunc(t.unfinished(), reviewsDesign):
		return t.dueDesign()
	case t.Closing || len(t.unfinished()) > 0:
		return nil
	case len(t.Blockers) > 0:
		return &agora.Due{Kind: agora.DueRepair, StepIDs: idsOf(t.stepsWhere(building)),
			Text: "Every node has ended, but the task cannot be completed: " + strings.Join(t.Blockers, "; ") + ". Reopen a builder, or cancel the task."}
	}
	return &agora.Due{Kind: agora.DueComplete,
		Text: "Every criterion has its evidence, and nothing blocks. Complete the task, which puts the work on a branch and proposes its merge."}
}

func (t *task) dueRequirement() *agora.Due {
	text := "The user has yet to confirm the requirement, and only the user can. Nothing runs until then."
	if c := t.Consent; c != nil && c.Status != agora.AskOpen {
		text = strings.TrimSpace("The user did not confirm the requirement. "+c.Comment) + "\nAsk what should change and revise the requirement, or cancel the task."
	}
	return &agora.Due{Kind: agora.DueRequirement, Text: text}
}

func (t *task) dueDesign() *agora.Due {
	d := t.Design
	text := "Design " + d.ID + " and its verification plan are ready. Read them, then approve that design, ask for a revision, or escalate it to the user."
	switch {
	case len(d.Inconsistencies) > 0:
		text = "Design " + d.ID + " cannot be approved: " + strings.Join(d.Inconsistencies, "; ") + ". Ask for a revision."
	case d.Decision != nil:
		text = "Design " + d.ID + " is escalated: " + d.Decision.Reason + "\nAsk the user, then approve it or ask for a revision."
	}
	return &agora.Due{Kind: agora.DueDesign, Text: text}
}

func (t *task) dueRepair(stuck []*agora.TaskStep) *agora.Due {
	due := &agora.Due{Kind: agora.DueRepair}
	for _, s := range stuck {
		suspects := t.book(s).Suspects
		if len(suspects) == 0 {
			suspects = []string{s.ID}
		}
		due.StepIDs = union(due.StepIDs, suspects)
		due.Text += fmt.Sprintf("Node %s is %s after attempt %d: %s\n", s.ID, s.Status, s.Attempt, s.Error)
	}
	due.Text += "Reopen " + strings.Join(due.StepIDs, " or ") + " with a reason that says what to do differently, revise the requirement, contract or plan, or cancel the task."
	return due
}

// unfinished leaves out publishing, which follows the decision to complete.
func (t *task) unfinished() []*agora.TaskStep {
	return t.stepsWhere(func(s *agora.TaskStep) bool { return s.Status != agora.StepCompleted && s.Role != agora.RolePublish })
}
