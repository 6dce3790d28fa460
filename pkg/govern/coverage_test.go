package govern

import (
	"testing"

	"github.com/agora/agora/pkg/agora"
)

func TestOnlyAPassOnTheVerifiedTreeMeetsACriterion(t *testing.T) {
	type v = agora.Verification
	for gap, spoil := range map[string]func(*v){
		"":                              func(*v) {},
		"C1 failed":                     func(v *v) { v.Runs[0].Merged.Outcome = agora.TestFailed },
		"C1 was skipped":                func(v *v) { v.Runs[0].Merged.Outcome = agora.TestSkipped },
		"C1 was killed before it ended": func(v *v) { v.Runs[0].Merged.Outcome = agora.TestKilled },
		"C1 has not been run":           func(v *v) { v.Runs = v.Runs[1:] },
		"C1 was run on another tree":    func(v *v) { v.Runs[0].Merged.Tree = "older" },
		"C1 names a test that the report does not have":              func(v *v) { v.Runs[0].Merged.Outcome = agora.TestAbsent },
		"C1 passed, but the test command did not exit with 0":        func(v *v) { v.Runs[0].Merged.ExitCode = nil },
		"C1 is for new behaviour, but has not been run on the base":  func(v *v) { v.Runs[0].OnBase = nil },
		"C1 is for new behaviour, but passes without the change too": func(v *v) { v.Runs[0].OnBase.Outcome = agora.TestPassed },
	} {
		task := sampleTask()
		spoil(task.Verification)
		rows := coverage(task)
		if rows[0].Gap != gap || rows[0].Met != (gap == "") || len(rows[0].Cases) != 2 || !rows[1].Met {
			t.Errorf("got %+v, want the gap %q in AC1 alone", rows, gap)
		}
	}
}

func TestNoCriterionIsMetWithoutRunsOfTheCurrentPlan(t *testing.T) {
	for gap, spoil := range map[string]func(*agora.GovernedTask){
		"C2 has not been run; C3 has not been run":                         func(task *agora.GovernedTask) { task.Verification.PlanID = "older" },
		"it has no positive case of its own; it has no falsification case": func(task *agora.GovernedTask) { task.Plan = nil },
		"C3 failed": func(task *agora.GovernedTask) { task.Verification.Runs[2].Merged.Outcome = agora.TestFailed },
	} {
		task := sampleTask()
		spoil(task)
		if rows := coverage(task); rows[0].Met || rows[1].Met || rows[1].Gap != gap {
			t.Errorf("got %+v, want nothing met and the gap %q", rows, gap)
		}
	}
}

func TestNewBehaviorMustReallyFailOnTheBase(t *testing.T) {
	for _, c := range []struct {
		outcome  agora.TestOutcome
		exitCode *int
		met      bool
	}{
		{agora.TestFailed, new(1), true},
		{agora.TestAbsent, new(2), true},
		{agora.TestAbsent, new(0), false},
		{agora.TestAbsent, nil, false},
		{agora.TestSkipped, new(1), false},
		{agora.TestKilled, nil, false},
	} {
		task := sampleTask()
		task.Verification.Runs[0].OnBase = &agora.TestRun{Outcome: c.outcome, ExitCode: c.exitCode}
		if row := coverage(task)[0]; row.Met != c.met {
			t.Errorf("with %s on the base, got %+v", agora.ObjectOf(task.Verification.Runs[0].OnBase), row)
		}
	}
}
