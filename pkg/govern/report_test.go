package govern

import (
	"reflect"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

const (
	completedHead = `{"status":"completed","summary":"done",`
	allQuality    = `"engineering_quality":{"reuse":"r","duplication":"d","unnecessary_abstraction":"u","change_scope":"c","dependency":"p"}`
)

func TestABadReportSaysWhatToChange(t *testing.T) {
	task := sampleTask()
	task.Verification.Runs[1].Merged.Outcome = agora.TestFailed
	for _, c := range []struct {
		role         agora.StepRole
		report, want string
	}{
		{agora.RoleBuilder, ``, "GAC_REPORT_MISSING"},
		{agora.RoleBuilder, `{"status":"ok"}`, "status must be completed, failed or blocked; summary is required"},
		{agora.RoleBuilder, `{"summary":7}`, "GAC_REPORT_MALFORMED: summary must be a string"},
		{agora.RoleTestDesign, completedHead + `"parts":` + string(agora.ObjectOf(sampleParts())) + `}`, "parts must be exactly two"},
		{agora.RoleVerificationDesign, completedHead + `"plan":{"cases":[{"covers":"AC1"}]}}`, "plan.cases.0.covers must be an array"},
		{agora.RoleVerification, completedHead + `"blocking_issues":[]}`, "GAC_FAILURE_CLASSIFICATION_MISSING: failures needs a class for C2, which failed"},
		{agora.RoleVerification, completedHead + `"blocking_issues":[],"failures":{"C2":"passed"}}`, "GAC_FAILURE_CLASSIFICATION_UNKNOWN"},
		{agora.RoleVerification, completedHead + `"blocking_issues":[],"failures":{"C2":"test_expectation","C9":"test_expectation"}}`, "GAC_VERIFICATION_CASE_UNKNOWN"},
		{agora.RoleReview, completedHead + allQuality + `}`, "blocking_issues is required"},
		{agora.RoleReview, completedHead + `"blocking_issues":[]}`, "GAC_REVIEW_QUALITY_MISSING: engineering_quality.reuse is required"},
		{agora.RoleExpert, completedHead + `"artifact":" "}`, "artifact is required"},
	} {
		_, err := readReport(c.role, task, sampleProject(""), agora.Object(c.report))
		wantFault(t, err, c.want)
	}
}

func TestAReportYieldsOnlyWhatItsRoleMaySay(t *testing.T) {
	task, parts := sampleTask(), sampleParts()[:2]
	parts[0].Author = "forged"
	everything := completedHead + allQuality + `,"blocking_issues":["slow"],"tree":"forged","plan_id":"forged","author":"forged",
		"parts":` + string(agora.ObjectOf(parts)) + `,"plan":` + string(agora.ObjectOf(samplePlan())) + `}`
	quality := map[string]string{"reuse": "r", "duplication": "d", "unnecessary_abstraction": "u", "change_scope": "c", "dependency": "p"}
	for role, want := range map[agora.StepRole]stepReport{
		agora.RoleBuilder:            {},
		agora.RoleSoftwareDesign:     {Parts: sampleParts()[:2]},
		agora.RoleVerificationDesign: {Plan: task.Plan},
		agora.RoleVerification:       {Findings: &agora.Findings{Summary: "done", BlockingIssues: []string{"slow"}}},
		agora.RoleReview:             {Findings: &agora.Findings{Summary: "done", BlockingIssues: []string{"slow"}, Quality: quality}},
	} {
		want.Status, want.Summary = agora.StepCompleted, "done"
		if got, err := readReport(role, task, sampleProject(""), agora.Object(everything)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v, want %+v", role, got, err, want)
		}
	}
	blocked := check.Must(readReport(agora.RoleReview, task, nil, agora.Object(`{"status":"blocked","summary":"no compiler"}`)))
	if blocked.Status != agora.StepBlocked || blocked.Findings != nil {
		t.Errorf("a blocked report is read as %+v", blocked)
	}
}

func TestACaseIsForNewBehaviorUnlessItSaysOtherwise(t *testing.T) {
	task := sampleTask()
	task.Mode = agora.StandardTask
	report := check.Must(readReport(agora.RoleVerificationDesign, task, sampleProject(""), agora.Object(completedHead+`"plan":{"cases":[
		{"id":"C1","covers":["AC1"],"type":"positive","test":"TestA","expect":"a"},
		{"id":"C2","covers":["AC2"],"type":"positive","test":"TestB","expect":"b","new_behavior":false}]}}`)))
	if cases := report.Plan.Cases; !cases[0].NewBehavior || cases[1].NewBehavior {
		t.Errorf("got %+v, want only C1 to be new", cases)
	}
}
