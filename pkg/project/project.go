// Package project reads .dsh/gac/project.json, the file that opts a project into
// governed changes. docs/govern-project.md lists its keys.
package project

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/scope"
)

// Project is a valid project file, with defaults filled in.
type Project struct {
	// Text is the file as UTF-8 with LF line ends. It parses to the same Project.
	Text string
	// Hash is the SHA-256 of Text, in hex.
	Hash string
	// Warnings name what the file has that is ignored or likely a mistake.
	Warnings []string

	ID           string
	Capabilities []string
	Executors    []Executor // in the file's order
	Execution    Execution
	Risk         Risk
	Authority    Authority
	Verification VerificationContext
	// Engineering is the policy that the reviewer is given: the "engineering"
	// object as JSON, or "" if it is absent or empty.
	Engineering string
	// Tests is nil if the file declares no test command. See [Project.CheckReady].
	Tests *Tests
}

// Executor lists who may provide a capability.
type Executor struct {
	Capability string
	Names      []string
}

// Execution says how a task's steps run.
type Execution struct {
	// RequireContract lists the modes whose builders wait for a frozen contract.
	RequireContract []agora.Mode
	// RoleRoutes is by role or "*". See [Project.Route].
	RoleRoutes                  map[string]agora.ModelRoute
	RevokeShellForReadOnlyRoles bool
	RequiredCapabilities        []string
	// IndependentModels says that no model may judge work that it built.
	IndependentModels bool
}

// Risk says which changes need more care.
type Risk struct {
	HighRiskPaths scope.Scope
	// CoreInvariants are the ids that an assessment may cite.
	CoreInvariants []string
}

// Authority says who may write where.
type Authority struct {
	TestPaths scope.Scope
	// TestPathsFault names an entry that TestPaths lacks, and says why. See [Project.CheckReady].
	TestPathsFault string
	// Protected says that the main agent needs an exemption to write in ProtectedPaths.
	Protected      bool
	ProtectedPaths scope.Scope
	// Tools classes the tools that the guard does not know. See [Authority.Tool].
	Tools map[string]ToolRule
}

// VerificationContext is what roles that plan tests are told about the project.
type VerificationContext struct {
	// JSON is the whole object, or "" if it is absent or empty.
	JSON string
	// TestEntry is shown, and never run.
	TestEntry string
}

// Route returns the model for a role: its own, else that of "*", else the zero
// route. A test builder with none of its own has the builder's.
func (p *Project) Route(role agora.StepRole) agora.ModelRoute {
	routes := p.Execution.RoleRoutes
	if route, ok := routes[string(role)]; ok {
		return route
	}
	if role == agora.RoleTestBuilder {
		return p.Route(agora.RoleBuilder)
	}
	return routes["*"]
}

// Protects reports whether the main agent needs an exemption to write a path,
// which is as [scope.Resolve] returns it, outside a direct edit.
func (p *Project) Protects(path string) bool {
	return p.Authority.Protected && p.Authority.ProtectedPaths.Matches(path)
}

// CheckReady returns an error that says what to do if p cannot have a task yet.
// Direct edits do not need it.
func (p *Project) CheckReady() error {
	if fault := p.Authority.TestPathsFault; fault != "" {
		return agora.Errorf(agora.ErrInvalid, "GAC_PROJECT_ADAPTER_INVALID: %s: %s. A builder could write the tests that judge it, so ask the user to correct that before a task; direct edits work as they are", File, fault)
	}
	if p.Tests != nil {
		return nil
	}
	lack := "declares no test command"
	if p.Verification.TestEntry != "" {
		lack = "has only verification_context.test_entry, which cannot run one named test"
	}
	return agora.Errorf(agora.ErrInvalid, "GAC_VERIFICATION_CONTEXT_MISSING: %s %s. Ask the user to run `agora govern init` in the project before a task; direct edits work as they are", File, lack)
}
