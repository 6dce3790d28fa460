package govern_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// costlyGlobs use up a budget by their length, and take a test little time.
var costlyGlobs = numbered(200, "*"+strings.Repeat("/**", 330)+"/[^0-9%d]")

func numbered(n int, format string) (all []string) {
	for i := range n {
		all = append(all, fmt.Sprintf(format, i))
	}
	return all
}

func TestARequestHasABudgetForItsPaths(t *testing.T) {
	t.Parallel()
	c := newChat(t, testkit.StartStore(t).Client("plugin"), "main")
	id := c.assess(agora.DirectEdit, costlyGlobs...).ID
	w := check.Must(c.OperationWitness(t.Context(), agora.OperationWitnessParams{ID: id, Coverage: agora.WitnessComplete, ChangedPaths: numbered(1000, "src/%d")}))
	if w.Coverage != agora.WitnessPartial || len(w.OutOfScope) == 0 || len(w.OutOfScope) == 1000 || len(w.HighRisk) > 0 {
		t.Errorf("the witness is %s, with %d paths out of scope and %d of high risk", w.Coverage, len(w.OutOfScope), len(w.HighRisk))
	}
	check.Contains(t, w.Text, "too many paths and globs")

	c.agent.ProjectFile = agora.ObjectOf(object{"project": object{"id": "p"}, "risk": object{"high_risk_paths": costlyGlobs}})
	check.Fails(t, check.Err(c.tryAssess(assessedAs(agora.DirectEdit, numbered(256, "src/%d")...))), agora.ErrInvalid, "target_paths", "too many paths and globs")
}

func TestATasksScopesHaveABudget(t *testing.T) {
	t.Parallel()
	s := testkit.StartStore(t)
	r := &taskRig{t: t, main: s.Client("main"), human: s.Human(agora.RoleAdmin), node: s.Worker("n", "coder")}
	file := agora.ObjectOf(object{"project": object{"id": "p"}, "authority": object{"test_paths": costlyGlobs},
		"tests": object{"command": []string{"t", "{test}"}, "format": "tap"}})
	r.agent = agora.MainAgent{Checkout: agora.Checkout{NodeID: "n", Root: "/p"}, SessionID: "main", ProjectFile: file}
	r.offer(agora.FeatureGoverned, agora.FeatureTimeLimit)
	p := r.consented(agora.StandardTask)
	p.Plan.Nodes = []agora.StepSpec{{ID: "code", Objective: "Write", WriteScope: numbered(256, "src/%d")}}
	check.Fails(t, check.Err(r.main.GovernedCreate(t.Context(), p)), agora.ErrInvalid, "too many paths and globs")
}
