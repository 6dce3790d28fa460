package govern

import (
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

// refusesEach spoils a fresh sample in each way, and wants the key in the refusal.
func refusesEach[In, Out any](t *testing.T, sample func() In, freeze func(In) (Out, error), spoils map[string]func(*In)) {
	t.Helper()
	for want, spoil := range spoils {
		in := sample()
		spoil(&in)
		_, err := freeze(in)
		wantFault(t, err, want)
	}
}

func TestAnIDIsTheSHA256OfCanonicalContent(t *testing.T) {
	// printf %s '{"criteria":[{"id":"AC1","text":"adds"},{"id":"AC2","text":"refuses overflow"}],"text":"REQUIREMENT"}' | sha256sum
	const want = "requirement-578c984bbf1c4ea1ded763dde9b96c55dc4620f356229070f4f465f36039b8fe"
	r := sampleRequirement()
	r.ID = "forged"
	slices.Reverse(r.Criteria)
	if got := check.Must(freezeRequirement(r)).ID; got != want {
		t.Errorf("the id is %s, want %s", got, want)
	}
}

func TestAnIDChangesWithContentAndNotWithOrderOrAuthor(t *testing.T) {
	type inputs struct {
		r     agora.Requirement
		c     agora.Contract
		parts []agora.DesignPart
		plan  agora.Plan
	}
	ids := func(change func(*inputs)) map[string]string {
		in := inputs{sampleRequirement(), sampleContract(), sampleParts(), samplePlan()}
		change(&in)
		task := &agora.GovernedTask{Requirement: check.Must(freezeRequirement(in.r))}
		task.Contract = new(check.Must(freezeContract(in.c, task.Requirement)))
		return map[string]string{"requirement": task.Requirement.ID, "contract": task.Contract.ID,
			"design": check.Must(freezeDesign(task, in.parts)).ID, "plan": check.Must(freezePlan(task, sampleProject(""), in.plan)).ID}
	}
	before := ids(func(*inputs) {})
	for i, c := range []struct {
		changed string
		change  func(*inputs)
	}{
		{"", func(in *inputs) {
			slices.Reverse(in.c.Operations)
			slices.Reverse(in.parts)
			slices.Reverse(in.plan.Cases)
		}},
		{"", func(in *inputs) { in.parts[0].Author = "another"; slices.Reverse(in.plan.Cases[2].Covers) }},
		{"requirement design", func(in *inputs) { in.r.Text += "." }},
		{"requirement design", func(in *inputs) { in.r.Criteria[1].Text += "." }},
		{"contract design", func(in *inputs) { in.c.Operations[1].Errors = []string{"overflow"} }},
		{"design", func(in *inputs) { in.parts[3].Traceability[0].Where += "." }},
		{"plan", func(in *inputs) { in.plan.Cases[0].NewBehavior = false }},
		{"plan", func(in *inputs) { in.plan.Cases[0].Test += "2" }},
	} {
		for kind, id := range ids(c.change) {
			if changed := id != before[kind]; changed != strings.Contains(c.changed, kind) {
				t.Errorf("change %d: the id of the %s changed: %v", i, kind, changed)
			}
		}
	}
}

func TestABadRequirementOrContractIsRefused(t *testing.T) {
	refusesEach(t, sampleRequirement, freezeRequirement, map[string]func(*agora.Requirement){
		"text is required":            func(r *agora.Requirement) { r.Text = " " },
		"1 to 50 acceptance criteria": func(r *agora.Requirement) { r.Criteria = nil },
		`criteria.1.id repeats "AC1"`: func(r *agora.Requirement) { r.Criteria[1].ID = "AC1" },
		"criteria.0.id must be":       func(r *agora.Requirement) { r.Criteria[0].ID = "a\nb" },
		"criteria.1.text is required": func(r *agora.Requirement) { r.Criteria[1].Text = "" },
		"shorten it to 24000":         func(r *agora.Requirement) { r.Text = strings.Repeat("x", maxRequirementChars) },
	})
	freeze := func(c agora.Contract) (agora.Contract, error) { return freezeContract(c, sampleRequirement()) }
	refusesEach(t, sampleContract, freeze, map[string]func(*agora.Contract){
		"GAC_CONTRACT_NOT_COVERED: no operation covers AC2": func(c *agora.Contract) { c.Operations[1].Covers = nil },
		`operations.0.covers names "AC9"`:                   func(c *agora.Contract) { c.Operations[0].Covers[0] = "AC9" },
		`operations.1.name repeats "Add"`:                   func(c *agora.Contract) { c.Operations[1].Name = "Add" },
		"operations.0.signature is required":                func(c *agora.Contract) { c.Operations[0].Signature = "" },
		"at least one operation":                            func(c *agora.Contract) { c.Operations = nil },
	})
}

func TestADesignNeedsFourPartsThatTraceEveryCriterion(t *testing.T) {
	task := sampleTask()
	type parts = []agora.DesignPart
	refusesEach(t, sampleParts, func(p parts) (agora.Design, error) { return freezeDesign(task, p) }, map[string]func(*parts){
		"test_architecture and test_detail":         func(p *parts) { *p = (*p)[:3] },
		"software_architecture and software_detail": func(p *parts) { (*p)[1] = (*p)[0] },
		"software_detail.content is required":       func(p *parts) { (*p)[1].Content = "" },
		"unresolved_issues.0.reason is required":    func(p *parts) { (*p)[2].UnresolvedIssues = []agora.OpenIssue{{Issue: "speed"}} },
		"GAC_DESIGN_TRACEABILITY_GAP":               func(p *parts) { (*p)[2].Traceability, (*p)[3].Traceability = nil, (*p)[3].Traceability[:1] },
	})
	dropping := sampleParts()
	dropping[1].Traceability = dropping[1].Traceability[:1]
	got := check.Must(freezeDesign(task, dropping)).Inconsistencies
	if want := []string{"software_detail drops AC2, which software_architecture traces"}; !slices.Equal(got, want) || task.Design.Inconsistencies != nil {
		t.Errorf("the inconsistencies are %q, want %q, and %q for a sound design", got, want, task.Design.Inconsistencies)
	}
}

func TestAPlanGivesEachCriterionItsOwnTest(t *testing.T) {
	task, p := sampleTask(), sampleProject("")
	freeze := func(plan agora.Plan) (agora.Plan, error) { return freezePlan(task, p, plan) }
	refusesEach(t, samplePlan, freeze, map[string]func(*agora.Plan){
		"GAC_VERIFICATION_COVERAGE_GAP: each of AC2 ":      func(p *agora.Plan) { p.Cases[1].Covers = []string{"AC1", "AC2"} },
		"GAC_FALSIFICATION_EVIDENCE_MISSING: each of AC1 ": func(p *agora.Plan) { p.Cases[2].Covers = []string{"AC2"} },
		"GAC_EVIDENCE_POOLED_ACROSS_CASES: C1 and C2":      func(p *agora.Plan) { p.Cases[1].Test = p.Cases[0].Test },
		"cases.0.test":               func(p *agora.Plan) { p.Cases[0].Test = "-exec=true" },
		"cases.1.test":               func(p *agora.Plan) { p.Cases[1].Test = "Test.*" },
		"cases.0.expect is required": func(p *agora.Plan) { p.Cases[0].Expect = "" },
		"cases.2.expect_failure":     func(p *agora.Plan) { p.Cases[2].ExpectFailure = "" },
		"cases.2.type must be":       func(p *agora.Plan) { p.Cases[2].Type = "negative" },
		`cases.1.id repeats "C1"`:    func(p *agora.Plan) { p.Cases[1].ID = "C1" },
		"must have 1 to 100 cases":   func(p *agora.Plan) { p.Cases = nil },
	})
	task.Mode = agora.StandardTask
	if _, err := freeze(agora.Plan{Cases: samplePlan().Cases[:2]}); err != nil {
		t.Errorf("a standard task's plan of positive cases is refused: %v", err)
	}
}
