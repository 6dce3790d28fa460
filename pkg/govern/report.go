package govern

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
)

const maxFindingsChars = 16_000

var (
	failureClasses = []string{"product_implementation", "test_implementation", "test_expectation", "build_environment", "external_resource", "evidence_insufficient"}
	qualityPoints  = []string{"reuse", "duplication", "unnecessary_abstraction", "change_scope", "dependency"}
)

// stepReport is what counts of an agent's report.
type stepReport struct {
	// Status is completed, failed or blocked. Only a completed report has more than a summary.
	Status  agora.StepStatus
	Summary string
	// Parts are a designer's two, with no Author yet.
	Parts []agora.DesignPart
	// Plan is the verification designer's, frozen.
	Plan *agora.Plan
	// Findings are the verifier's or the reviewer's, with no Tree, PlanID or Author yet.
	Findings *agora.Findings
	// Artifact is an expert's answer.
	Artifact string
}

// readReport checks the report of a step with the given role, and takes from it only
// what that role may say. Its error is worded for the step's next attempt. The verifier's
// is checked against task.Verification.
func readReport(role agora.StepRole, task *agora.GovernedTask, p *project.Project, raw agora.Object) (stepReport, error) {
	if len(raw) == 0 {
		return stepReport{}, agora.Errorf(agora.ErrInvalid, "GAC_REPORT_MISSING: the reply has no JSON object between gac-report tags; end it with one")
	}
	var head struct {
		Status  agora.StepStatus `json:"status"`
		Summary string           `json:"summary"`
	}
	if err := decodeReport(raw, &head); err != nil {
		return stepReport{}, err
	}
	var f faults
	f.unless(slices.Contains([]agora.StepStatus{agora.StepCompleted, agora.StepFailed, agora.StepBlocked}, head.Status),
		reportMalformed, "status must be completed, failed or blocked")
	f.required(reportMalformed, "summary", head.Summary)
	report, err := stepReport{Status: head.Status, Summary: agora.Clip(head.Summary, agora.MaxReasonChars)}, f.err()
	if err != nil || report.Status != agora.StepCompleted {
		return report, err
	}
	switch role {
	case agora.RoleSoftwareDesign, agora.RoleTestDesign:
		report.Parts, err = readParts(role, task, raw)
	case agora.RoleVerificationDesign:
		report.Plan, err = readPlan(task, p, raw)
	case agora.RoleVerification, agora.RoleReview:
		report.Findings, err = readFindings(role, task, raw)
	case agora.RoleExpert:
		report.Artifact, err = readAdvice(raw)
	}
	if err != nil {
		return stepReport{}, err
	}
	return report, nil
}

const reportMalformed = "GAC_REPORT_MALFORMED"

func decodeReport(raw agora.Object, into any) error {
	if err := agora.DecodeJSON(raw, into); err != nil {
		return agora.Errorf(agora.ErrInvalid, "%s: %v", reportMalformed, err)
	}
	return nil
}

func readParts(role agora.StepRole, task *agora.GovernedTask, raw agora.Object) ([]agora.DesignPart, error) {
	var said struct {
		Parts []agora.DesignPart `json:"parts"`
	}
	if err := decodeReport(raw, &said); err != nil {
		return nil, err
	}
	return withoutAuthors(partsBy(role, said.Parts)), checkParts(role, said.Parts, task.Requirement)
}

func readPlan(task *agora.GovernedTask, p *project.Project, raw agora.Object) (*agora.Plan, error) {
	var said struct {
		Plan struct {
			Cases []struct {
				agora.Case
				NewBehavior *bool `json:"new_behavior"`
			} `json:"cases"`
		} `json:"plan"`
	}
	if err := decodeReport(raw, &said); err != nil {
		return nil, err
	}
	var plan agora.Plan
	for _, c := range said.Plan.Cases {
		// Silence must not spare a case its run on the base.
		c.Case.NewBehavior = c.NewBehavior == nil || *c.NewBehavior
		plan.Cases = append(plan.Cases, c.Case)
	}
	plan, err := freezePlan(task, p, plan)
	return &plan, err
}

func readFindings(role agora.StepRole, task *agora.GovernedTask, raw agora.Object) (*agora.Findings, error) {
	var said agora.Findings
	if err := decodeReport(raw, &said); err != nil {
		return nil, err
	}
	var f faults
	findings := &agora.Findings{Summary: said.Summary, BlockingIssues: said.BlockingIssues}
	f.unless(said.BlockingIssues != nil, reportMalformed, "blocking_issues is required; write [] if there are none")
	for i, issue := range said.BlockingIssues {
		f.required(reportMalformed, fmt.Sprintf("blocking_issues.%d", i), issue)
	}
	if role == agora.RoleReview {
		findings.Quality = map[string]string{}
		for _, point := range qualityPoints {
			f.required("GAC_REVIEW_QUALITY_MISSING", "engineering_quality."+point, said.Quality[point])
			findings.Quality[point] = said.Quality[point]
		}
	} else {
		findings.Failures = said.Failures
		f.failures(caseVerdicts(task), said.Failures)
	}
	f.fits(reportMalformed, "the report", findings, maxFindingsChars)
	return findings, f.err()
}

// failures checks that each case without a pass has a class, and that no other name has.
func (f *faults) failures(verdicts []agora.CaseVerdict, classes map[string]string) {
	for _, v := range verdicts {
		_, classed := classes[v.CaseID]
		f.unless(v.Passed || classed, "GAC_FAILURE_CLASSIFICATION_MISSING", "failures needs a class for %s, which %s", v.CaseID, v.Reason)
	}
	for _, id := range slices.Sorted(maps.Keys(classes)) {
		f.unless(slices.ContainsFunc(verdicts, func(v agora.CaseVerdict) bool { return v.CaseID == id && !v.Passed }), "GAC_VERIFICATION_CASE_UNKNOWN",
			"failures names %q, which is not a case that failed; a doubt about a pass belongs in blocking_issues", id)
		f.unless(slices.Contains(failureClasses, classes[id]), "GAC_FAILURE_CLASSIFICATION_UNKNOWN",
			"failures.%s must be one of: %s", id, strings.Join(failureClasses, ", "))
	}
}

func readAdvice(raw agora.Object) (string, error) {
	var said struct {
		Artifact string `json:"artifact"`
	}
	if err := decodeReport(raw, &said); err != nil {
		return "", err
	}
	var f faults
	f.required(reportMalformed, "artifact", said.Artifact)
	f.fits(reportMalformed, "artifact", said.Artifact, maxDesignPartChars)
	return said.Artifact, f.err()
}
