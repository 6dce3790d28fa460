package govern

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/testkit/check"
)

// drafted makes a task of nodes, which are JSON, in a project with some more keys.
func drafted(mode agora.Mode, keys, nodes string, contract *agora.Contract) (*task, error) {
	pinned := check.Must(project.Parse([]byte(`{"project": {"id": "p"}, "authority": {"test_paths": ["test/"]}, ` + keys + `
		"tests": {"command": ["go", "test", "-json", "-run", "{test}", "./..."], "format": "go-json"}}`)))
	p := agora.GovernedCreateParams{Requirement: sampleRequirement(), Contract: contract}
	if err := agora.DecodeJSON([]byte("["+nodes+"]"), &p.Plan.Nodes); err != nil {
		panic(err)
	}
	features := []agora.Feature{agora.FeatureGoverned, agora.FeatureTimeLimit}
	t := newTask(agora.Operation{Mode: mode, Checkout: agora.Checkout{NodeID: "n"}}, pinned, agora.Admin(), 1)
	return t, t.draft(p, []string{"src/", "test/"}, []agora.Agent{
		{AgentRef: "echo", Diagnostic: true, Features: features},
		{AgentRef: "cli", Features: features},
		{AgentRef: "dsh", Capabilities: []string{"sql"}, Features: append(features, agora.FeatureToolLimits)},
	})
}

const builderNode = `{"id": "b", "objective": "o", "write_scope": ["src/"]}`

func TestTheGraphFollowsFromTheMode(t *testing.T) {
	for name, c := range map[string]struct {
		mode              agora.Mode
		keys, nodes, want string
	}{
		"standard": {agora.StandardTask, "", builderNode,
			"snapshot:cli[] verification_design:cli[snapshot] b:cli[verification_design] test_run:cli[b] verifier:cli[test_run] publish:cli[verifier]"},
		"standard, with isolation required": {agora.StandardTask, `"execution": {"required_capabilities": ["role_isolation"]},`, builderNode,
			"snapshot:cli[] verification_design:dsh[snapshot] b:cli[verification_design] test_run:cli[b] verifier:cli[test_run] publish:cli[verifier]"},
		"high risk gets a test builder": {agora.HighRiskTask, "", builderNode,
			"snapshot:cli[] software_design:cli[snapshot] test_design:dsh[snapshot] verification_design:dsh[software_design test_design] " +
				"b:cli[verification_design] test_builder:cli[verification_design] test_run:cli[b test_builder] verifier:cli[test_run] reviewer:cli[verifier] publish:cli[reviewer]"},
		"the original's nodes, in any order": {agora.StandardTask, "", `
			{"id": "rev", "objective": "o", "required_capabilities": ["review"], "write_scope": [], "depends_on": ["ver"]},
			{"id": "ver", "objective": "o", "required_capabilities": ["verification"], "write_scope": [], "depends_on": ["snapshot"]},
			{"id": "snapshot", "objective": "o", "required_capabilities": ["implementation", "sql"], "write_scope": ["src/b/"], "depends_on": ["detail"]},
			{"id": "detail", "objective": "o", "role": "software_design", "depends_on": ["arch", "b"]},
			{"id": "arch", "objective": "o", "role": "software_design"},` + builderNode,
			"snapshot_:cli[] arch:cli[snapshot_] test_design:cli[snapshot_] verification_design:cli[arch test_design] b:cli[verification_design] " +
				"snapshot:dsh[verification_design b] test_run:cli[b snapshot] ver:cli[test_run] rev:cli[ver] publish:cli[rev]"},
	} {
		t.Run(name, func(t *testing.T) {
			task, err := drafted(c.mode, c.keys, c.nodes, new(sampleContract()))
			check.OK(t, err)
			var got []string
			for _, s := range task.Steps {
				got = append(got, fmt.Sprintf("%s:%s%v", s.ID, s.Agent, s.DependsOn))
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("graph = %s\n   want %s", strings.Join(got, " "), c.want)
			}
		})
	}
}

func TestABadGraphIsRefused(t *testing.T) {
	also := func(fields string) string { return builderNode + `, {"id": "x", "objective": "o", ` + fields + `}` }
	for _, c := range []struct{ keys, nodes, want string }{
		{"", "", "GAC_INVALID_DAG: plan.nodes has no builder"},
		{"", `{"id": "b", "write_scope": ["src/"]}`, "objective is required"},
		{"", builderNode + "," + builderNode, `two nodes have the id "b"`},
		{"", also(`"role": "review", "depends_on": ["y"]`), `depends on "y"`},
		{"", also(`"role": "review", "depends_on": ["x"]`), "GAC_DAG_CYCLE: x -> x"},
		{"", also(`"role": "review", "covers": ["AC9"]`), `"AC9"`},
		{"", also(`"role": "publish"`), "GAC_NODE_ROLE_UNKNOWN"},
		{"", also(`"role": "review", "write_scope": ["src/"]`), "which writes nothing"},
		{"", also(`"write_scope": []`), "GAC_NODE_WRITE_SCOPE_MISSING"},
		{"", also(`"write_scope": ["../src/"]`), "the write_scope of node x"},
		{"", also(`"write_scope": ["**"]`), "consented only to src/, test/"},
		{"", also(`"write_scope": ["src/a", "test/a"]`), "GAC_BUILDER_SCOPE_MIXED"},
		{"", also(`"role": "test_implementation", "write_scope": ["src/a"]`), "GAC_BUILDER_SCOPE_MIXED"},
		{"", also(`"write_scope": ["test/"]`), "GAC_CONTRACT_REQUIRED: b and x"},
		{`"execution": {"require_contract": ["standard_task"]},`, builderNode, "GAC_CONTRACT_REQUIRED: the project"},
		{"", also(`"role": "review", "required_capabilities": ["rust"]`), "cli lacks the capability rust; dsh lacks"},
		{"", also(`"role": "review", "agent": "gone"`), "no agent gone"},
	} {
		_, err := drafted(agora.StandardTask, c.keys, c.nodes, nil)
		check.Contains(t, fmt.Sprint(err), c.want)
	}
}

func TestTestsBesideTheCodeNeedScopesOfFiles(t *testing.T) {
	beside := &task{project: check.Must(project.Parse([]byte(`{"project": {"id": "p"}, "authority": {"test_paths": ["*_test.go"]}}`)))}
	roleFor := func(entry string) (agora.StepRole, error) {
		return beside.builderRole(agora.StepSpec{WriteScope: []string{entry}}, agora.RoleBuilder, wholeProject)
	}
	check.Fails(t, check.Err(roleFor("calc/")), agora.ErrInvalid, "GAC_BUILDER_SCOPE_MIXED", "name the files")
	if product, tests := check.Must(roleFor("calc/a.go")), check.Must(roleFor("calc/a_test.go")); product != agora.RoleBuilder || tests != agora.RoleTestBuilder {
		t.Errorf("the roles are %s and %s", product, tests)
	}
}

func TestAProjectMayKeepAModelFromJudgingItsOwnWork(t *testing.T) {
	for routes, want := range map[string]string{
		`{"*": {"model": "a"}, "verification_execution": {"model": "b"}}`: "<nil>",
		`{"*": {"model": "a"}}`:              "GAC_MODELS_NOT_INDEPENDENT: the project wants verifier and b on different models, but they have a and a",
		`{"implementation": {"model": "a"}}`: "an unknown one and a",
	} {
		_, err := drafted(agora.StandardTask, `"execution": {"independent_models": true, "role_routes": `+routes+`},`, builderNode, nil)
		check.Contains(t, fmt.Sprint(err), want)
	}
}

// Each copy of the list costs its length, and the graph is built under the store's lock.
func TestAUnionCopiesItsListOnlyAFewTimes(t *testing.T) {
	names := make([]string, agora.MaxGovernedSteps*agora.MaxStepListEntries/8)
	for i := range names {
		names[i] = fmt.Sprint(i)
	}
	var all []string
	if copies := testing.AllocsPerRun(1, func() { all = union(names[:2], names) }); copies > 50 || !slices.Equal(all, names) {
		t.Errorf("%d names took %v allocations, and came to %d", len(names), copies, len(all))
	}
}
