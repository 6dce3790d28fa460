package govern

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
)

// freezePlan checks plan against task's requirement and mode, and returns it with
// its ID and its cases in the order of their ids. p must be ready for a task.
func freezePlan(task *agora.GovernedTask, p *project.Project, plan agora.Plan) (agora.Plan, error) {
	const code = "GAC_VERIFICATION_PLAN_MALFORMED"
	var f faults
	plan = agora.Plan{Cases: slices.Clone(plan.Cases)}
	f.unless(len(plan.Cases) > 0 && len(plan.Cases) <= maxCases, code, "the plan must have 1 to %d cases", maxCases)
	if f.fits(code, "the plan", plan, maxPlanChars); f.err() != nil {
		return agora.Plan{}, f.err()
	}
	seen, namedBy := map[string]bool{}, map[string]string{}
	for i, c := range plan.Cases {
		field := fmt.Sprintf("cases.%d.", i)
		f.newID(code, field+"id", c.ID, seen)
		f.unless(len(c.Covers) > 0, code, "%scovers must name an acceptance criterion", field)
		f.criteria(code, field+"covers", task.Requirement, c.Covers...)
		f.unless(c.Type == agora.Positive || c.Type == agora.Falsification, code, "%stype must be positive or falsification", field)
		if c.Type == agora.Falsification {
			f.required(code, field+"expect_failure, the wrong implementation that it would catch,", c.ExpectFailure)
		} else {
			f.required(code, field+"expect", c.Expect)
		}
		err := p.Tests.CheckName(c.Test)
		f.unless(err == nil, code, "%stest: %v", field, err)
		other, pooled := namedBy[c.Test]
		f.unless(!pooled, "GAC_EVIDENCE_POOLED_ACROSS_CASES", "%s and %s both name the test %q; give each its own", other, c.ID, c.Test)
		namedBy[c.Test], plan.Cases[i].Covers = c.ID, agora.SortedSet(c.Covers)
	}
	proved, challenged := provided(plan.Cases)
	gaps := criteriaWithout(task.Requirement, proved)
	f.unless(len(gaps) == 0, "GAC_VERIFICATION_COVERAGE_GAP", "each of %s needs a positive case that covers it alone", strings.Join(gaps, ", "))
	if task.Mode == agora.HighRiskTask {
		gaps = criteriaWithout(task.Requirement, challenged)
		f.unless(len(gaps) == 0, "GAC_FALSIFICATION_EVIDENCE_MISSING", "each of %s needs a falsification case", strings.Join(gaps, ", "))
	}
	slices.SortFunc(plan.Cases, func(a, b agora.Case) int { return cmp.Compare(a.ID, b.ID) })
	plan.ID = contentID("plan", plan)
	return plan, f.err()
}

// provided returns the criteria that have a positive case of their own, and those
// that have a falsification case.
func provided(cases []agora.Case) (proved, challenged map[string]bool) {
	proved, challenged = map[string]bool{}, map[string]bool{}
	for _, c := range cases {
		for _, id := range c.Covers {
			proved[id] = proved[id] || c.Type == agora.Positive && len(c.Covers) == 1
			challenged[id] = challenged[id] || c.Type == agora.Falsification
		}
	}
	return proved, challenged
}
