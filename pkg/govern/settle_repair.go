package govern

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// maxRepairs is how often builders are sent back before the main agent is asked.
const maxRepairs = 2

// failedCases returns the cases whose evidence does not count, in the order of the criteria.
func (t *task) failedCases() (failed []agora.CaseVerdict) {
	for _, row := range coverage(&t.GovernedTask) {
		for _, verdict := range row.Cases {
			if !verdict.Passed && !slices.Contains(failed, verdict) {
				failed = append(failed, verdict)
			}
		}
	}
	return failed
}

// judgeVerification fails the verifier's step unless every case passed and it found
// nothing. What the builders can mend goes back to them by itself.
func (t *task) judgeVerification(verifier *agora.TaskStep) {
	findings := t.Verification.Findings
	var faults []string
	var suspects []*agora.TaskStep
	mendable := true
	for _, c := range t.failedCases() {
		class := findings.Failures[c.CaseID]
		faults = append(faults, fmt.Sprintf("case %s did not pass (%s): %s", c.CaseID, cmp.Or(class, "not classified"), c.Reason))
		blamed := t.blame(c.CaseID, class)
		suspects, mendable = append(suspects, blamed...), mendable && building(blamed[0])
	}
	if len(faults) == 0 {
		suspects, mendable = t.stepsWhere(building), false
	}
	if faults = append(faults, findings.BlockingIssues...); len(faults) == 0 {
		return
	}
	t.object(verifier, "GAC_VERIFICATION_FAILED: "+strings.Join(faults, "; "), suspects)
	t.record("verification-failed", details{"tree": t.Verification.Tree, "faults": faults, "summary": findings.Summary, "node_ids": t.book(verifier).Suspects})
	spent := slices.ContainsFunc(t.resting(idsOf(suspects)), exhausted)
	if mendable && !spent && t.Repairs < maxRepairs {
		t.Repairs++
		t.reset("The work did not pass. "+verifier.Error+"\nThe verifier says: "+findings.Summary+t.failedOutput(), suspects...)
	}
}

// object fails a judge's step for a fault that lies with others.
func (t *task) object(judge *agora.TaskStep, fault string, suspects []*agora.TaskStep) {
	judge.Status, judge.Error = agora.StepFailed, agora.Clip(fault, maxFaultBytes)
	t.book(judge).Suspects = union(nil, idsOf(suspects))
}

// blame returns the steps, at least one, that can mend a failure of some class.
func (t *task) blame(caseID, class string) []*agora.TaskStep {
	role := agora.RoleBuilder
	switch class {
	case "test_implementation", "evidence_insufficient":
		role = agora.RoleTestBuilder
	case "test_expectation":
		return t.stepsWhere(withRole(agora.RoleVerificationDesign))
	case "build_environment", "external_resource":
		return t.stepsWhere(withRole(agora.RoleTestRun))
	}
	builders := t.stepsWhere(withRole(role))
	if len(builders) == 0 {
		builders = t.stepsWhere(building)
	}
	covers := t.Plan.Cases[slices.IndexFunc(t.Plan.Cases, func(c agora.Case) bool { return c.ID == caseID })].Covers
	concerned := slices.DeleteFunc(slices.Clone(builders), func(s *agora.TaskStep) bool {
		return len(s.Covers) > 0 && !slices.ContainsFunc(s.Covers, func(id string) bool { return slices.Contains(covers, id) })
	})
	if len(concerned) == 0 {
		return builders
	}
	return concerned
}

// failedOutput is the end of what the first few failing tests printed.
func (t *task) failedOutput() (text string) {
	const eachBytes, allBytes = 2000, 8000
	if t.Verification == nil {
		return ""
	}
	for _, run := range t.Verification.Runs {
		if out := run.Merged.Output; run.Merged.Outcome != agora.TestPassed && len(text) < allBytes {
			text += "\n\nOutput of case " + run.CaseID + ":\n" + strings.ToValidUTF8(out[max(0, len(out)-eachBytes):], "")
		}
	}
	return text
}

// reuseJudgement spares the verifier and the reviewer work that has not changed since
// they judged it. The cases have been run again, since only that shows the environment.
func (t *task) reuseJudgement() {
	v, earlier := t.Verification, t.Earlier
	if t.Earlier = nil; earlier == nil || v.Environment == "" || len(t.failedCases()) > 0 {
		return
	}
	before := earlier.Verification
	if !judges(before.Findings, v) || before.Environment != v.Environment || len(before.Findings.Failures)+len(before.Findings.BlockingIssues) > 0 {
		return
	}
	v.Findings, v.Reused = before.Findings, true
	t.record("verification-reused", details{"tree": v.Tree, "plan_id": v.PlanID, "environment": v.Environment})
	standOn(t.firstStep(withRole(agora.RoleVerification)), v.Findings)
	if review := earlier.Review; judges(review, v) && len(review.BlockingIssues) == 0 {
		t.Review = review
		standOn(t.firstStep(reviewsWork), review)
	}
}

func standOn(s *agora.TaskStep, earlier *agora.Findings) {
	s.Status, s.Waiting, s.DispatchID, s.Summary = agora.StepCompleted, "", earlier.Author, earlier.Summary
}
