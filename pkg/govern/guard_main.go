package govern

import (
	"fmt"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/scope"
)

// wholeProject allows all that any scope can.
var wholeProject, _ = scope.Parse([]string{"**"})

// MainSeat is what the guard knows of a main agent, or of one of its subagents.
type MainSeat struct {
	// Project is nil if the file cannot be used, and ProjectErr then says why.
	Project    *project.Project
	ProjectErr error
	// Operation is the zero value if the session has none.
	Operation agora.Operation
	// Assessed is the operation's target paths, parsed.
	Assessed scope.Scope
	Subagent bool
}

// Permit says on what terms a main agent's call may run. Its paths are relative to
// the root, with links resolved.
type Permit struct {
	// Changes says that the call may change files, so the turn needs a witness.
	Changes bool
	// Assessed are written under the operation's lease.
	Assessed []string
	// Protected each need an exemption to be spent first.
	Protected []string
}

// Judge returns a nil denial if the call may run.
func (m MainSeat) Judge(use ToolUse, check WriteCheck) (Permit, *Denial) {
	permit, d := m.judge(use, check)
	if d != nil {
		d.Standing = m.standing()
	}
	return permit, d
}

// ProtectedDenial refuses a write to a protected path that has no exemption.
func (m MainSeat) ProtectedDenial(path string) *Denial {
	d := denyCall("GAC_COORDINATOR_WRITE_DENIED", "%q is protected. Assess the change with gac_project, leave it to the task if there is one, or ask for one write: "+
		`call gac_scope with "override": true, this path and a reason, which the user decides on the dashboard.`, path)
	d.Standing = m.standing()
	return d
}

func (m MainSeat) standing() string {
	op, allowed := m.Operation, []string(nil)
	if m.unassessed() == nil {
		allowed = m.Assessed.Entries()
	}
	switch {
	case op.ID == "":
		return allowedScope(allowed)
	case op.TaskID != "":
		return fmt.Sprintf("%s Operation %s (%s), task %s.", allowedScope(allowed), op.ID, op.Status, op.TaskID)
	}
	return fmt.Sprintf("%s Operation %s (%s).", allowedScope(allowed), op.ID, op.Status)
}

func (m MainSeat) judge(use ToolUse, check WriteCheck) (Permit, *Denial) {
	switch rule := use.rule(m.Project); rule.Class {
	case toolUnknown:
		if m.Project == nil {
			return Permit{}, m.frozen()
		}
		return Permit{}, unclassedDenial(use)
	case toolGac:
		if m.Subagent && use.Tool != "gac_evidence" {
			return Permit{}, denyCall("GAC_OPERATION_ROOT_REQUIRED", "only the main agent may call %s. Tell it what you need.", use.Tool)
		}
	case project.ToolShell, project.ToolDelegate:
		if m.Operation.Status == agora.OperationPending {
			return Permit{}, pendingDenial()
		}
		return Permit{Changes: true}, nil
	case toolCode: // under the code preset it is the only way to ask for consent
		return Permit{Changes: true}, nil
	case project.ToolWrite:
		return m.judgeWrite(use, use.paths(rule), check)
	}
	return Permit{}, nil
}

func (m MainSeat) judgeWrite(use ToolUse, paths []string, check WriteCheck) (Permit, *Denial) {
	if d := m.frozen(); d != nil {
		return Permit{}, d
	}
	if len(paths) == 0 {
		return Permit{}, pathlessDenial(use)
	}
	permit, unassessed := Permit{Changes: true}, m.unassessed()
	for _, path := range paths {
		assessed := check(m.Assessed, path)
		anywhere := assessed
		if !assessed.Allowed {
			anywhere = check(wholeProject, path)
		}
		switch {
		case !anywhere.Allowed:
			return Permit{}, denyCall("GAC_WRITE_SCOPE_DENIED", "%s. No assessment allows that; leave it to the user.", anywhere.Reason)
		case unassessed != nil && m.Project.Protects(anywhere.Path): // a direct edit's paths replace protection
			permit.Protected = append(permit.Protected, anywhere.Path)
		case unassessed != nil:
			return Permit{}, unassessed
		case !assessed.Allowed:
			return Permit{}, denyCall("GAC_WRITE_SCOPE_DENIED", "%s. If the change needs it, assess again with gac_project.", assessed.Reason)
		default:
			permit.Assessed = append(permit.Assessed, assessed.Path)
		}
	}
	return permit, nil
}

// frozen refuses every write, even one with an exemption.
func (m MainSeat) frozen() *Denial {
	const invalid = "GAC_PROJECT_ADAPTER_INVALID"
	switch op := m.Operation; {
	case m.Project == nil:
		return denyCall(invalid, "%s. Nothing may be written until the user has corrected that.", strings.TrimPrefix(m.ProjectErr.Error(), invalid+": "))
	case op.Status == agora.OperationPending:
		return pendingDenial()
	case op.Status == agora.OperationRejected:
		return denyCall("GAC_UPGRADE_REJECTED", "the user refused this change, so nothing may be written. Ask them how to go on.")
	case op.Status == agora.OperationDirect && op.Assessment != nil && op.Mode == agora.ReadOnly:
		return denyCall("GAC_READ_ONLY_DENIED", "the work was assessed as read_only. To change something, assess again with gac_project.")
	}
	return nil
}

// unassessed says why no assessment lets the agent write, or is nil.
func (m MainSeat) unassessed() *Denial {
	switch op, frozen := m.Operation, m.frozen(); {
	case frozen != nil:
		return frozen
	case op.Status == agora.OperationStandard || op.Status == agora.OperationHighRisk:
		return denyCall("GAC_COORDINATOR_WRITE_DENIED", "in a %s only the task's builders write. Go on with gac_task.", op.Mode)
	case op.Status != agora.OperationDirect || op.Assessment == nil:
		return denyCall("GAC_ASSESSMENT_REQUIRED", `this project is governed. Before writing, call gac_project with the action "assess", naming the paths.`)
	case op.ProjectHash != m.Project.Hash:
		return denyCall("GAC_ASSESSMENT_REQUIRED", "%s has changed since the assessment. Assess again with gac_project.", project.File)
	}
	return nil
}

func pendingDenial() *Denial {
	return denyCall("GAC_UPGRADE_PENDING", "this change needs the user's consent, and until they answer you may only read. "+
		`Call gac_project with the action "request_upgrade".`)
}
