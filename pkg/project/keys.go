package project

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agora/agora/pkg/agora"
)

var routedRoles = []agora.StepRole{
	"*", agora.RoleSoftwareDesign, agora.RoleTestDesign, agora.RoleVerificationDesign, agora.RoleBuilder,
	agora.RoleTestBuilder, agora.RoleVerification, agora.RoleReview, agora.RoleExpert,
}

func (p *Project) read(top *section) {
	defer top.close()
	p.ID = readID(top.get("project").section())
	p.Capabilities = top.get("capabilities").texts()
	p.Executors = readExecutors(top.get("executors"), p.Capabilities)
	p.Execution = readExecution(top.get("execution").section())
	p.Risk = readRisk(top.get("risk").section())
	p.Authority = readAuthority(top.get("authority").section())
	verification := top.get("verification_context")
	p.Verification = VerificationContext{JSON: verification.freeObject(), TestEntry: verification.Get("test_entry").Str}
	p.Engineering = top.get("engineering").freeObject()
	if tests := top.get("tests"); !tests.absent() {
		p.Tests = readTests(tests.section())
	}
	top.ignore("schema_version", "checkpoint", "memory")
}

func readID(s *section) string {
	defer s.close()
	s.ignore("title")
	return s.get("id").requiredText()
}

func readExecutors(v value, capabilities []string) []Executor {
	declared := map[string]bool{}
	for _, capability := range capabilities {
		declared[capability] = true
	}
	var executors []Executor
	for _, m := range v.members() {
		if !declared[m.name] {
			m.failf("is not listed in capabilities")
		}
		executors = append(executors, Executor{m.name, m.texts()})
	}
	return executors
}

func readExecution(s *section) Execution {
	defer s.close()
	modes := s.get("require_contract")
	if modes.IsObject() {
		wrapper := modes.section()
		modes = wrapper.get("modes")
		wrapper.close()
	}
	e := Execution{
		RequireContract:             someOf(modes, agora.ReadOnly, agora.DirectEdit, agora.StandardTask, agora.HighRiskTask),
		RoleRoutes:                  map[string]agora.ModelRoute{},
		RevokeShellForReadOnlyRoles: s.get("revoke_shell_for_read_only_roles").boolean(),
		IndependentModels:           s.get("independent_models").boolean(),
		RequiredCapabilities: someOf(s.get("required_capabilities"),
			"native_child_dispatch", "workspace_observation", "role_isolation", "write_claims", "evidence_log", "semantic_artifacts"),
	}
	for _, m := range s.get("role_routes").members() {
		if !slices.Contains(routedRoles, agora.StepRole(m.name)) {
			m.warnf("names no role, and is ignored; the roles are %q", routedRoles)
		}
		if !m.absent() {
			e.RoleRoutes[m.name] = readRoute(m.section())
		}
	}
	s.ignore("native_child_dispatch", "provider_routes", "no_progress")
	return e
}

func readRoute(s *section) agora.ModelRoute {
	defer s.close()
	return agora.ModelRoute{
		Provider:        s.get("provider").text(),
		Model:           s.get("model").text(),
		ReasoningEffort: s.get("reasoning_effort").text(),
		MaxTokens:       s.get("max_tokens").count(),
	}
}

func readRisk(s *section) Risk {
	defer s.close()
	oneOf(s.get("default_level"), "low", "medium", "high") // it has no effect
	r := Risk{HighRiskPaths: s.get("high_risk_paths").scope("**", warnIgnored)}
	for _, invariant := range s.get("core_invariants").items() {
		r.CoreInvariants = append(r.CoreInvariants, invariant.section().get("id").requiredText())
	}
	return r
}

func readAuthority(s *section) Authority {
	defer s.close()
	s.ignore("enforcement_mode")
	write, paths := s.get("coordinator_write"), s.get("protected_paths")
	a := Authority{
		Protected: oneOf(write, "allow", "protected") == "protected",
		Tools:     readToolRules(s.get("tools")),
	}
	a.TestPaths = s.get("test_paths").scope("", func(entry value, why error) {
		entry.warnf("is unusable, so no task can start: %v", why)
		a.TestPathsFault = cmp.Or(a.TestPathsFault, fmt.Sprintf("%s: %v", entry.key, why))
	})
	if !a.Protected {
		a.ProtectedPaths = paths.scope("**", warnIgnored)
		return a
	}
	a.ProtectedPaths = paths.scope("**", func(entry value, why error) { entry.failf("would protect nothing: %v", why) })
	if a.ProtectedPaths.Empty() {
		write.failf(`is "protected", so authority.protected_paths must name a path`)
	}
	return a
}
