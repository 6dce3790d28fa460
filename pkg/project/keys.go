package project

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
)

const defaultProgressLimit = 3

var routedRoles = []agora.StepRole{
	"*", agora.RoleSoftwareDesign, agora.RoleTestDesign, agora.RoleVerificationDesign, agora.RoleBuilder,
	agora.RoleTestBuilder, agora.RoleVerification, agora.RoleReview, agora.RoleExpert,
}

func (p *Project) read(file value) {
	top := file.section()
	defer top.close()
	top.get("schema_version")

	identity := top.get("project").section()
	p.ID = identity.get("id").requiredText()
	p.Title = cmp.Or(identity.get("title").Str, p.ID)
	identity.close()

	p.Capabilities = top.get("capabilities").texts()
	p.Executors = readExecutors(top.get("executors"), p.Capabilities)
	p.Execution = readExecution(top.get("execution").section())
	p.Risk = readRisk(top.get("risk").section())
	p.Authority = readAuthority(top.get("authority").section())
	p.Verification = readVerification(top.get("verification_context"))
	p.Engineering = top.get("engineering").freeObject()
	if tests := top.get("tests"); !tests.absent() {
		p.Tests = readTests(tests.section())
	}

	// These only declare.
	top.get("checkpoint").freeObject()
	memory := top.get("memory").section()
	someOf(memory.get("allow"), "current_project", "global_reusable", "foreign_project", "unknown")
	memory.get("deny_as_project_fact").texts()
	memory.close()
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
		NativeChildDispatch:         s.get("native_child_dispatch").boolean(true),
		RequireContract:             someOf(modes, agora.ReadOnly, agora.DirectEdit, agora.StandardTask, agora.HighRiskTask),
		RoleRoutes:                  map[string]agora.ModelRoute{},
		ProviderRoutes:              map[string]agora.ModelRoute{},
		RevokeShellForReadOnlyRoles: s.get("revoke_shell_for_read_only_roles").boolean(false),
		IndependentModels:           s.get("independent_models").boolean(false),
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
	for _, m := range s.get("provider_routes").members() {
		e.ProviderRoutes[m.name] = readRoute(m.section())
	}
	limits := s.get("no_progress").section()
	e.RepeatLimit, e.FailureLimit = readLimit(limits.get("repeat_limit")), readLimit(limits.get("failure_limit"))
	limits.close()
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

func readLimit(v value) int {
	switch {
	case v.isCount():
		return v.count()
	case v.Exists() && v.Type == gjson.Null:
		return 0
	default:
		return defaultProgressLimit
	}
}

func readRisk(s *section) Risk {
	defer s.close()
	r := Risk{HighRiskPaths: s.get("high_risk_paths").scope(), DefaultLevel: oneOf(s.get("default_level"), "low", "medium", "high")}
	for _, invariant := range s.get("core_invariants").items() {
		r.CoreInvariants = append(r.CoreInvariants, invariant.section().get("id").requiredText())
	}
	return r
}

func readAuthority(s *section) Authority {
	defer s.close()
	s.get("enforcement_mode")
	write, paths := s.get("coordinator_write"), s.get("protected_paths")
	a := Authority{
		TestPaths:      s.get("test_paths").scope(),
		Protected:      oneOf(write, "allow", "protected") == "protected",
		ProtectedPaths: paths.scope(),
		Tools:          readToolRules(s.get("tools")),
	}
	if a.Protected && len(paths.items()) == 0 {
		write.failf(`is "protected", so authority.protected_paths must name a path`)
	}
	return a
}

// readVerification warns of no key, since the whole object is shown to roles.
func readVerification(v value) VerificationContext {
	s := v.section()
	return VerificationContext{
		TestEntry:     s.get("test_entry").Str,
		Capabilities:  s.get("capabilities").texts(),
		EnvironmentID: s.get("environment_id").Str,
		JSON:          v.freeObject(),
	}
}
