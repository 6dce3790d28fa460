package govern

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/scope"
)

// The capabilities from which dsh-gac-runtime infers a role. Whoever fills the role has them.
const (
	implementationCapability = "implementation"
	verificationCapability   = "verification"
	reviewCapability         = "review"
)

// checkNodes returns the nodes that the main agent asks for with their roles settled,
// each after those that it depends on.
func (t *task) checkNodes(asked []agora.StepSpec, consented []string) ([]agora.StepSpec, error) {
	within, err := scope.Parse(consented)
	if err != nil {
		return nil, err
	}
	nodes := slices.Clone(asked)
	var f faults
	for i := range nodes {
		n, at := &nodes[i], fmt.Sprintf("plan.nodes.%d.", i)
		f.newID("GAC_INVALID_DAG", at+"id", n.ID, map[string]bool{})
		f.required("GAC_INVALID_DAG", at+"objective", n.Objective)
		f.criteria("GAC_INVALID_DAG", at+"covers", t.Requirement, n.Covers...)
		if err := f.err(); err != nil {
			return nil, err
		}
		if n.Role, err = t.roleOf(*n, within); err != nil {
			return nil, cmp.Or(t.checkBudget(), err)
		}
	}
	if !slices.ContainsFunc(nodes, func(n agora.StepSpec) bool { return isBuilder(n.Role) }) {
		return nil, errGraph("GAC_INVALID_DAG", "plan.nodes has no builder; add a node with an id, an objective and a write_scope")
	}
	nodes = t.withTestBuilder(nodes, consented)
	if err := t.checkBudget(); err != nil {
		return nil, err
	}
	return sortNodes(nodes)
}

func (t *task) checkBudget() error {
	if err := t.budget.Err(); err != nil {
		return errGraph("GAC_INVALID_DAG", "the write scopes cannot be judged: %v", err)
	}
	return nil
}

func (t *task) roleOf(n agora.StepSpec, within scope.Scope) (agora.StepRole, error) {
	role := n.Role
	switch {
	case role != "":
	case slices.Contains(n.RequiredCapabilities, reviewCapability):
		role = agora.RoleReview
	case slices.Contains(n.RequiredCapabilities, verificationCapability):
		role = agora.RoleVerification
	default:
		role = agora.RoleBuilder
	}
	switch {
	case !slices.Contains(agora.AskableRoles(), role):
		return "", errGraph("GAC_NODE_ROLE_UNKNOWN", "node %s has the role %q; use one of %v", n.ID, role, agora.AskableRoles())
	case isBuilder(role):
		return t.builderRole(n, role, within)
	case len(n.WriteScope) > 0:
		return "", errGraph("GAC_WRITE_SCOPE_DENIED", "node %s has the role %s, which writes nothing; empty its write_scope, or make it a builder", n.ID, role)
	}
	return role, nil
}

// builderRole tells a test builder by its scope, where the project has test paths.
func (t *task) builderRole(n agora.StepSpec, asked agora.StepRole, within scope.Scope) (agora.StepRole, error) {
	own, err := scope.Parse(n.WriteScope)
	switch tests := t.project.Authority.TestPaths; {
	case err != nil:
		return "", errGraph("GAC_INVALID_DAG", "the write_scope of node %s: %v", n.ID, err)
	case own.Empty():
		return "", errGraph("GAC_NODE_WRITE_SCOPE_MISSING", "builder %s has no write_scope; list the paths that it may change", n.ID)
	case !t.budget.Contains(within, own):
		return "", errGraph("GAC_WRITE_SCOPE_DENIED", "node %s asks for %s, but the user consented only to %s; narrow its write_scope, or assess again and ask anew",
			n.ID, listed(n.WriteScope), listed(within.Entries()))
	case tests.Empty():
		return asked, nil
	case t.budget.Contains(tests, own):
		return agora.RoleTestBuilder, nil
	case t.budget.Touches(tests, own) || asked == agora.RoleTestBuilder:
		return "", errGraph("GAC_BUILDER_SCOPE_MIXED", "the write_scope of node %s must lie all inside the test paths (%s) or, for a product builder, all clear of them; split the node in two. "+
			"Where tests lie beside the code, as with *_test.go, a folder has both, so name the files", n.ID, listed(tests.Entries()))
	}
	return agora.RoleBuilder, nil
}

// withTestBuilder gives high-risk work an author for the test paths that were consented to.
func (t *task) withTestBuilder(nodes []agora.StepSpec, consented []string) []agora.StepSpec {
	paths := entriesWhere(consented, func(one scope.Scope) bool { return t.budget.Contains(t.project.Authority.TestPaths, one) })
	if t.Mode != agora.HighRiskTask || len(paths) == 0 || slices.ContainsFunc(nodes, func(n agora.StepSpec) bool { return n.Role == agora.RoleTestBuilder }) {
		return nodes
	}
	return append(nodes, agora.StepSpec{ID: freeID("test_builder", nodes), Role: agora.RoleTestBuilder, WriteScope: paths, Objective: "Write the tests that the verification plan names."})
}

// checkContract refuses a task that needs a contract and has none.
func (t *task) checkContract() error {
	const code, next = "GAC_CONTRACT_REQUIRED", "give a contract with the interface to write against"
	if t.Contract != nil {
		return nil
	} else if slices.Contains(t.project.Execution.RequireContract, t.Mode) {
		return errGraph(code, "the project requires one for a %s; %s", t.Mode, next)
	}
	// In the graph's order, builders form one chain only if each depends on the one before.
	builders := t.stepsWhere(building)
	for i := 1; i < len(builders); i++ {
		if a, b := builders[i-1], builders[i]; !slices.Contains(b.DependsOn, a.ID) {
			return errGraph(code, "%s and %s write without seeing each other's work; %s", a.ID, b.ID, next)
		}
	}
	return nil
}
