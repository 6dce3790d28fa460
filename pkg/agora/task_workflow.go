package agora

import "fmt"

// GateType is what it takes to leave a stage.
type GateType string

// The values of [GateType].
const (
	GateCommand      GateType = "command"           // an advance
	GateSubtasksDone GateType = "all_subtasks_done" // an advance, once the visit's dispatches have ended
	GateAutoTimeout  GateType = "auto_timeout"      // the passing of TimeoutSec
	GateArchonReview GateType = "archon_review"     // the approval of a signed-in admin
	GateApproval     GateType = "approval"          // the approval of a signed-in person
	GateQuorum       GateType = "quorum"            // the votes of Required signed-in people
)

// Human reports whether only people who are signed in can pass the gate.
func (g GateType) Human() bool { return g == GateArchonReview || g == GateApproval || g == GateQuorum }

// Gate is the way out of a stage.
type Gate struct {
	Type GateType `json:"type"`
	// Approver is a role, by default "reviewer". If the team gives it to people, as
	// user:<name>, only they or an admin decide an approval gate.
	Approver   string `json:"approver,omitzero"`
	Required   int    `json:"required,omitzero"`
	TimeoutSec int    `json:"timeout_sec,omitzero"`
}

// Stage is one step of a workflow.
type Stage struct {
	ID   string `json:"id"`
	Name string `json:"name,omitzero"`
	Mode string `json:"mode,omitzero"` // a label, such as "discuss" or "execute"
	// Gate is a command gate if it is left out.
	Gate Gate `json:"gate,omitzero"`
	// RejectTarget is the earlier stage that a rejection returns to. Without it
	// the stage itself is visited again.
	RejectTarget string `json:"reject_target,omitzero"`
}

// Workflow is the stages of a task, in order. It never changes.
type Workflow struct {
	Type   string  `json:"type,omitzero"`
	Stages []Stage `json:"stages"`
}

func (c *checker) workflow(w Workflow) {
	c.optionalID("workflow_override.type", w.Type)
	c.that(len(w.Stages) >= 1 && len(w.Stages) <= MaxTaskStages, "workflow_override.stages", "must list from 1 to %d stages", MaxTaskStages)
	seen := map[string]bool{}
	for i, s := range w.Stages[:min(len(w.Stages), MaxTaskStages)] {
		field := fmt.Sprintf("workflow_override.stages.%d.", i)
		c.id(field+"id", s.ID)
		c.that(!seen[s.ID], field+"id", "is also the id of an earlier stage")
		seen[s.ID] = true
		c.optionalID(field+"name", s.Name)
		c.optionalID(field+"mode", s.Mode)
		// A later one would let a rejection skip the gates between.
		c.that(s.RejectTarget == "" || seen[s.RejectTarget], field+"reject_target", "must be the id of this stage or an earlier one")
		c.gate(field+"gate.", s.Gate)
	}
}

func (c *checker) gate(field string, g Gate) {
	if g != (Gate{}) {
		oneOf(c, field+"type", g.Type, GateCommand, GateSubtasksDone, GateAutoTimeout, GateArchonReview, GateApproval, GateQuorum)
	}
	c.optionalID(field+"approver", g.Approver)
	c.that(g.Approver == "" || g.Type == GateApproval, field+"approver", "is only for an approval gate")
	if g.Type == GateQuorum {
		c.between(field+"required", g.Required, 1, MaxQuorum)
	} else {
		c.that(g.Required == 0, field+"required", "is only for a quorum gate")
	}
	if g.Type == GateAutoTimeout {
		c.between(field+"timeout_sec", g.TimeoutSec, 1, MaxSpanSeconds)
	} else {
		c.that(g.TimeoutSec == 0, field+"timeout_sec", "is only for an auto_timeout gate")
	}
}
