package dashboard_test

import (
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/browser"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestAMemberTakesATaskThroughItsStages(t *testing.T) {
	t.Parallel()
	s, ctx := startSite(t), t.Context()
	w := s.Worker("laptop", "coder")
	page := s.open(agora.RoleMember, "tasks")
	confirm := func(action string) {
		page.Click(`//main//button[.="` + action + `"]`)
		page.Click(`//dialog//button[.="` + action + `"]`)
		page.Gone(`//dialog`)
	}
	page.Await(`//p[.="No tasks yet"]`)
	page.Click(`//button[.="New task"]`)
	page.Type(`//input[@name="title"]`, "Export orders")
	page.Type(`//select[@name="type"]`, "impl")
	browser.Eval[bool](page.Page, loseNextAnswer)
	page.Click(`//button[.="Create"]`)
	page.Await(`//form[not(@aria-busy)]/*[@role="alert"][text()]`)
	page.Click(`//button[.="Create"]`)
	page.Await(`//h1[.="Export orders"]`)

	tasks := check.Must(s.Admin().TaskList(ctx, agora.TaskListParams{}))
	if len(tasks) != 1 {
		t.Fatalf("sending the form again made %d tasks", len(tasks))
	}
	task := tasks[0]
	check.Must(s.Admin().DispatchCreate(ctx, agora.DispatchCreateParams{Request: agora.Request{Prompt: "p", TaskID: agora.Optional(task.ID)}}))
	page.Await(`//main[contains(., "once 1 subtask has ended")][not(.//button[.="Advance"])]`)
	w.Fail(w.Claim(), "the tests fail")
	confirm("Unblock")
	confirm("Pause")
	page.Click(`//button[.="Resume"]`)
	confirm("Advance")
	page.Await(`//button[.="Reject"][not(@disabled)]`)
	page.Shot("task")
	page.Audit()
	page.Type(`//textarea[@name="why"]`, markup)
	page.Click(`//button[.="Reject"]`)
	page.Await(`//li[@aria-current="step"][contains(., "implement")]`)
	page.showsAsText(`//li[contains(., "Rejected review, visit 2")]`)
	confirm("Cancel task")

	check.Must(s.Admin().TaskCreate(ctx, agora.TaskCreateParams{Title: markup, Type: "coding", Priority: "high", ProjectID: "shop"}))
	page.show("tasks")
	page.Await(`//tr[contains(., "Export orders")][td="Cancelled"]`)
	page.showsAsText(`//td`)
	page.Shot("tasks")
	page.Audit()
	page.Click(`//button[.="Needs a person"]`)
	page.Await(`//tbody[count(tr)=1][contains(., "shop")]`)

	// An emoji's joints are left as they are, and a character that reorders text is marked.
	vote := check.Must(s.Admin().TaskCreate(ctx, agora.TaskCreateParams{
		Title:            "Ship \u26a0\ufe0f \U0001f9d1\u200d\U0001f4bb\u202e",
		WorkflowOverride: &agora.Workflow{Stages: []agora.Stage{{ID: "ship", Gate: agora.Gate{Type: agora.GateQuorum, Required: 2}}}},
	}))
	page.show("tasks/" + vote.ID)
	page.Await(`//h1[count(mark)=1][mark="U+202E"]`)
	page.Click(`//button[.="Vote to approve"]`)
	page.Await(`//span[.="member · Voted to approve"]`)
}
