package govern

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
)

func isBuilder(role agora.StepRole) bool {
	return role == agora.RoleBuilder || role == agora.RoleTestBuilder
}

func isBlind(role agora.StepRole) bool {
	return role == agora.RoleTestDesign || role == agora.RoleVerificationDesign
}

func isDesigner(role agora.StepRole) bool { return role == agora.RoleSoftwareDesign || isBlind(role) }

// toolsetOf returns what the agent of a step may use. With strict, only a runtime that
// keeps those limits may take the step.
//
// A standard task's plan is not strict, so that any agent can write it: it is still
// written in an empty folder, before any builder starts.
func toolsetOf(role agora.StepRole, mode agora.Mode, p *project.Project) (tools agora.Toolset, strict bool) {
	switch {
	case !role.HasAgent():
		return agora.Toolset{}, false
	case isBlind(role):
		return agora.Toolset{Expert: true}, mode == agora.HighRiskTask || p.Execution.RevokeShellForReadOnlyRoles
	case isBuilder(role):
		return agora.Toolset{Read: true, Shell: true}, false
	}
	revoked := p.Execution.RevokeShellForReadOnlyRoles
	return agora.Toolset{Read: true, Shell: !revoked, Expert: isDesigner(role)}, revoked
}
