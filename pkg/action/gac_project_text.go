package action

import (
	"fmt"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

func pathsText(paths []string) string { return line(strings.Join(paths, ", "), 4*maxNoteBytes) }

func (s *sheet) operation(op agora.Operation) {
	s.field("Operation", cell(op.ID))
	s.field("Status", cell(op.Status))
	s.field("Mode", cell(op.Mode))
	if op.Assessment != nil {
		s.field("Assessed", cell(op.SuggestedMode))
		s.field("Paths", pathsText(op.Assessment.TargetPaths))
	}
	s.field("Task", cell(op.TaskID))
	if op.Witness != nil {
		s.field("Last turn", line(op.Witness.Text, maxNoteBytes))
	}
}

func operationAdvice(env Env, op *agora.Operation) string {
	if op == nil || op.Status == agora.OperationEnded {
		return fmt.Sprintf(`Before the next change, call %s with action "begin", then "assess".`, GacProject)
	}
	call := func(tool, action string) string {
		return fmt.Sprintf("%s with action %q and operation_id %q", tool, action, cell(op.ID))
	}
	switch {
	case op.TaskID != "":
		return "Its task does the writing. Call " + taskCall(agora.GovernedTask{ID: op.TaskID}, "advance") + "."
	case op.Mode.NeedsTask():
		return "The user agreed. " + userComment(op.Consent) + "Do not write these paths yourself. Call " + call(GacTask, "create") + ", requirement, acceptance_criteria and plan."
	case isOpen(op.Consent):
		return "Write nothing yet. " + linkAdvice(op.Consent) + " Then wait: call " + call(GacProject, "request_upgrade") + ", and wait_seconds 600."
	case op.Status == agora.OperationRejected:
		return "The user did not agree. " + userComment(op.Consent) + `Write nothing. Ask them what they want; then "assess" that, or "end" the operation.`
	case op.Status == agora.OperationPending:
		return "This needs the user's consent, so write nothing yet. Call " + call(GacProject, "request_upgrade") + "."
	case op.Assessment == nil:
		return "Before you write, call " + call(GacProject, "assess") + ", and your assessment."
	case op.Mode == agora.ReadOnly:
		return "Write nothing. If something must change after all, assess again."
	}
	advice := "Make the change yourself, only within these paths; for others, assess again. When it is done, call " + call(GacProject, "end") + "."
	if len(op.HighRiskPaths) > 0 {
		advice = "The project marks " + pathsText(op.HighRiskPaths) + " as high risk: if core behaviour changes there, assess again with core_impacts. " + advice
	}
	if !env.Seat.guarded() {
		advice += " " + unguarded
	}
	return advice
}
