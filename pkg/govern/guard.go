package govern

import (
	"fmt"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/scope"
)

// WriteCheck is [scope.Scope.Check] in the agent's folder. It is all that a
// verdict learns of the disk.
type WriteCheck func(allowed scope.Scope, path string) scope.Verdict

// Denial is the guard's refusal of a tool call, written for the model.
type Denial struct {
	// Code is stable, such as GAC_WRITE_SCOPE_DENIED.
	Code string
	// Reason says why, and how to go on.
	Reason string
	// Standing says what the agent may write, and for which task or operation.
	Standing string
}

func (d *Denial) Error() string { return d.Code + ": " + d.Reason + "\n" + d.Standing }

func denyCall(code, format string, args ...any) *Denial {
	return &Denial{Code: code, Reason: fmt.Sprintf(format, args...)}
}

// UnboundDenial refuses a session that the guard cannot place.
func UnboundDenial(why string) *Denial {
	d := denyCall("GAC_SESSION_UNBOUND", "%s, so it may call no tool. Start a session in the project's own folder.", why)
	d.Standing = allowedScope(nil)
	return d
}

func unclassedDenial(use ToolUse) *Denial {
	return denyCall("GAC_UNGUARDABLE_WRITE_DENIED",
		"the guard does not know what %.100s can write. Use another tool, or ask the user to give it a class under authority.tools in %s.", use.Tool, project.File)
}

func pathlessDenial(use ToolUse) *Denial {
	return denyCall("GAC_UNGUARDABLE_WRITE_DENIED", "this call of %.100s names no path that the guard can read. Give each path as a string.", use.Tool)
}

func allowedScope(entries []string) string {
	const most = 50
	if len(entries) > most {
		return fmt.Sprintf("Allowed scope: %q and %d more.", entries[:most], len(entries)-most)
	}
	return fmt.Sprintf("Allowed scope: %q.", entries)
}

// StepSeat is what the guard knows of the agent of one attempt at a step.
type StepSeat struct {
	Step       *agora.Step
	DispatchID string
	Attempt    int
	// WriteScope is the step's, parsed.
	WriteScope scope.Scope
	Project    *project.Project
}

// Judge returns nil if the call may run.
func (s StepSeat) Judge(use ToolUse, check WriteCheck) *Denial {
	d := s.judge(use, check)
	if d != nil {
		d.Standing = fmt.Sprintf("%s Task %s, step %s, attempt %d, dispatch %s.", allowedScope(s.Step.WriteScope), s.Step.TaskID, s.Step.ID, s.Attempt, s.DispatchID)
	}
	return d
}

func (s StepSeat) judge(use ToolUse, check WriteCheck) *Denial {
	const goOn = "Do without, or report that you are blocked."
	rule := use.rule(s.Project)
	switch {
	case rule.Class == toolUnknown:
		return unclassedDenial(use)
	case rule.Class == project.ToolDelegate:
		return denyCall("GAC_CHILD_DELEGATION_DENIED", "a step does its own work, and may not call %s. %s", use.Tool, goOn)
	case !stepMayUse(s.Step, rule.Class):
		return denyCall("GAC_ROLE_TOOL_DENIED", "the role %s may not call %s. %s", s.Step.Role, use.Tool, goOn)
	case use.argument("sandbox_permissions").Str != "":
		return denyCall("GAC_SANDBOX_ESCAPE_DENIED", "a step never leaves its sandbox. Leave out sandbox_permissions. %s", goOn)
	case rule.Class != project.ToolWrite:
		return nil
	}
	paths := use.paths(rule)
	if len(paths) == 0 {
		return pathlessDenial(use)
	}
	for _, path := range paths {
		if verdict := check(s.WriteScope, path); !verdict.Allowed {
			return denyCall("GAC_WRITE_SCOPE_DENIED", "%s. %s", verdict.Reason, goOn)
		}
	}
	return nil
}
