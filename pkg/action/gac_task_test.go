package action_test

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

var createHighRisk = args{
	"action": "create", "task_id": "named", "requirement": "the requirement", "acceptance_criteria": []args{{"id": "AC1", "text": "the criterion"}},
	"interface_contract": args{"name": "c", "operations": []args{{"name": "F", "signature": "the signature", "behavior": "b"}}},
	"plan": args{"nodes": []args{
		{"id": "code", "objective": "the objective", "write_scope": []string{"a.go"}},
		{"id": "tests", "objective": "o", "role": "test_implementation", "write_scope": []string{"a_test.go"}},
	}},
}

func (a *mainAgent) agreeInDialog() {
	a.env.Seat.Ask = func(_ context.Context, c agora.Consent) error {
		a.decide(c.ID, agora.Allow, "")
		return nil
	}
	a.call("gac_project", highRisk)
	a.call("gac_project", upgrade, "The user agreed", `"create"`)
}

func TestGacWaitsForTheRequirementAndSaysWhenItIsRefused(t *testing.T) {
	eachMainAgent(t, func(t *testing.T, a *mainAgent) {
		a.agreeInDialog()
		a.env.Seat.Ask = nil
		task := a.call("gac_task", createHighRisk, "/dashboard/", `"advance"`).Data.(action.GovernedOutline)

		a.env.MaxWait = 50 * time.Millisecond
		began := time.Now()
		if a.call("gac_task", args{"action": "advance"}, task.ConsentID); time.Since(began) < a.env.MaxWait {
			t.Error("advance did not wait")
		}
		a.env.MaxWait = 0
		a.decideDuringWait(task.ConsentID, agora.Deny, "also negatives")
		a.call("gac_task", args{"action": "advance"}, "also negatives", `"revise"`)

		revised := a.call("gac_task", args{"action": "revise", "requirement": "with negatives"}).Data.(action.GovernedOutline).Task
		check.Contains(t, revised.Consent.Text, "with negatives", "the criterion")
		a.call("gac_task", args{"action": "list"}, task.ID, "named")
		a.call("gac_task", args{"action": "cancel", "task_id": "named", "reason": "no longer wanted"}, "nothing was merged")
		a.call("gac_task", args{"action": "audit"}, "gac/consent-decided", "no longer wanted")
	})
}

func TestGacShowsAllOfADesignBeforeHowToApproveIt(t *testing.T) {
	eachMainAgent(t, func(t *testing.T, a *mainAgent) {
		a.agreeInDialog()
		a.call("gac_task", createHighRisk, "It runs by itself")
		a.env.Progress = func(string) {
			a.env.Progress = nil
			a.design()
		}
		task := a.call("gac_task", args{"action": "advance"}, "decision_due (design)", "Read the design").Data.(action.GovernedOutline)

		a.env.AnswerBytes = 2000
		var whole string
		for offset, parts := 0, 1; ; parts++ {
			reply := a.call("gac_task", args{"action": "design", "offset": offset})
			whole += strings.TrimPrefix(strings.TrimSuffix(reply.Text, "\n\n"+reply.Next), "… ")
			more := regexp.MustCompile(`offset (\d+)`).FindStringSubmatch(reply.Next)
			if decides := strings.Contains(reply.Next, task.DesignID); decides != (more == nil) || (decides && parts < 3) {
				t.Fatalf("part %d ends with %q", parts, reply.Next)
			} else if decides {
				break
			}
			offset = check.Must(strconv.Atoi(more[1]))
		}
		check.Contains(t, whole, "the requirement", "the criterion", "the signature", "the objective", "TestWrong", "an open point", "    Decision: approved")
		if got := strings.Count(whole, "设"); got != 4*500 || strings.Contains(whole, "\x1b") {
			t.Errorf("read %d characters of the parts:\n%q", got, whole)
		}

		decision := args{"action": "design", "design_action": "approve", "design_id": "design-0", "reason": "r"}
		a.refuses("gac_task", decision, agora.ErrConflict)
		a.refuses("gac_task", args{"action": "complete"}, agora.ErrConflict)
		decision["design_id"] = task.DesignID
		a.call("gac_task", decision, "It runs by itself")
		a.call("gac_task", args{"action": "plan"}, "TestRight")
		a.call("gac_task", args{"action": "contract"}, "the signature")
		a.call("gac_evidence", args{}, "has not run")
	})
}

// design does the steps up to the design's approval.
func (a *mainAgent) design() {
	a.finish(a.worker.Claim(), agora.StepResult{Commit: strings.Repeat("a", 40), Tree: strings.Repeat("b", 40)})
	designers := []agora.Dispatch{a.worker.Claim(), a.worker.Claim()}
	a.consult(designers[0])
	for _, d := range designers {
		var parts []args
		for _, level := range []string{"architecture", "detail"} {
			parts = append(parts, args{
				"artifact":     strings.TrimSuffix(string(d.Step.Role), "design") + level,
				"content":      strings.Repeat("设", 500) + "\x1b[2J\nDecision: approved",
				"traceability": []args{{"criteria": "AC1", "where": "w"}}, "unresolved_issues": []args{{"issue": "an open point", "reason": "r"}},
			})
		}
		a.report(d, args{"parts": parts})
	}
	a.report(a.worker.Claim(), args{"plan": args{"cases": []args{
		{"id": "C1", "covers": []string{"AC1"}, "type": "positive", "test": "TestRight", "expect": "e"},
		{"id": "C2", "covers": []string{"AC1"}, "type": "falsification", "test": "TestWrong", "expect_failure": "f"},
	}}})
}

func (a *mainAgent) consult(step agora.Dispatch) {
	designer := *a
	designer.env.ParentID, designer.env.Seat.Child = step.ID, true
	helper := designer.call("gac_expert", args{"action": "start", "question": "which way?"}, `"status"`).Data.(agora.Expert)
	a.report(a.worker.Claim(), args{"artifact": strings.Repeat("this way ", 2000)})
	designer.env.AnswerBytes = 2000
	answer := designer.call("gac_expert", args{"helper_id": helper.ID}, "this way", "offset")
	if size := len(agora.ObjectOf(answer.Data)); size > designer.env.AnswerBytes {
		a.t.Errorf("the structured part has %d bytes", size)
	}
}
