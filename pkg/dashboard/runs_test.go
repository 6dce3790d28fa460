package dashboard_test

import (
	"fmt"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/browser"
	"github.com/agora/agora/pkg/testkit/check"
)

// measured is the result of a member that timed a cold start.
func measured(figure, how string, usage *agora.Usage) agora.Outcome {
	outcome := testkit.Answer("A cold start takes **" + figure + "**, most of it in opening the store.")
	e := outcome.ResultEnvelope
	e.Usage, e.Evidence = usage, []agora.Evidence{{ID: "e1", Kind: "measurement", Label: how}, {ID: "e2", Kind: "file", URI: "pkg/store/open.go", LineStart: 40}}
	e.Claims = []agora.Claim{
		{ID: "c1", Statement: "A cold start takes " + figure, EvidenceIDs: []string{"e1"}},
		{ID: "c2", Statement: "Opening the store is the slowest step", EvidenceIDs: []string{"e2"}},
	}
	return outcome
}

func TestACouncilFromItsFormToTheScorecards(t *testing.T) {
	s := startSite(t)
	page := s.open(agora.RoleAdmin, "runs")
	page.Await(`//code[starts-with(., "agora coordination create")]`)
	page.Shot("runs-empty")
	page.show("scorecards")
	page.Await(`//p[.="No scorecards yet"]`)
	page.show("runs/new")
	page.Await(`//p[.="No agents yet"]`)

	w := s.Worker("laptop", "claude", "codex", "gemini")
	page.Type(`//textarea[@name="prompt"]`, "How long is a cold start?")
	const start = `//button[.="Start run"]`
	page.Click(start)
	page.Await(`//fieldset[legend="Agents"]/*[@role="alert"][.="Tick at least one agent."]`)
	page.Click(`//input[@value="dsh:laptop:claude"]`)
	page.Click(`//input[@value="dsh:laptop:codex"]`)
	const budget = `//summary[.="Budget and options"]`
	page.Click(budget)
	page.Type(`//input[@name="budget.max_dispatches"]`, "2")
	page.Type(`//input[@name="budget.max_tokens"]`, "0")
	page.Click(budget)
	page.Click(start)
	page.Until(`document.activeElement.matches('details[open] [name="budget.max_tokens"]')`)
	page.Type(`//input[@name="budget.max_tokens"]`, "50000")
	page.Click(budget)
	page.Click(start)
	page.Await(`//details[@open]//label[input[@name="budget.max_dispatches"][@aria-invalid]]//*[@role="alert"][starts-with(., "Must be at least 3")]`)
	page.Shot("run-new")
	page.Audit()
	page.Type(`//input[@name="budget.max_dispatches"]`, "3")
	browser.Eval[bool](page.Page, `(button => { button.click(); button.click(); return true })(document.querySelector('main [type=submit]'))`)
	page.Await(`//h1[.="How long is a cold start?"]`)
	if runs := check.Must(s.Admin().RunList(t.Context(), agora.RunListParams{})).Runs; len(runs) != 1 {
		t.Fatalf("a double click started %d runs", len(runs))
	}

	first, second := w.Claim(), w.Claim()
	w.Finish(first, measured("12ms", "hyperfine, 3 runs", &agora.Usage{TotalTokens: new(int64(18200))}))
	w.Ask(second, testkit.Question("Which build should I time?", "release", "debug"), "")
	page.Await(`//summary[contains(., "codex")][contains(., "Needs an answer")]`)
	page.Shot("run-live")
	page.Click(`//label[.="release"]/input`)
	page.Click(`//button[@type="submit"]`)
	page.Await(`//summary[contains(., "codex")][contains(., "Running")]`)
	w.Finish(second, measured("15 ms", "<b>startup.log</b>", nil))
	page.Await(`//summary[contains(., "Arbitrator")][contains(., "Self-review")]`)
	page.Await(`//*[h3="Members disagree"]/*[.="Open"]`)
	w.Finish(w.Claim(), measured("12ms", "hyperfine, 20 runs", nil))

	page.Await(`//header[h2="Answer"]//*[.="Verified"]`)
	page.Await(`//*[p="A cold start takes 12ms"][contains(., "claude")][contains(., "hyperfine, 3 runs")]` +
		`/../*[p="A cold start takes 15 ms"][contains(., "codex")][contains(., "<b>startup.log</b>")]`)
	page.Await(`//div[.="Settled as A cold start takes 12ms"]`)
	page.Await(`//section[header="Agreements"]//p[.="opening the store is the slowest step"]`)
	page.Await(`//div[span="Tokens"][span="at least 18,200 / 50,000"]`)
	page.Await(`//div[span="Cost"][span="unknown / no limit"]`)
	page.Click(`//summary[contains(., "Investigator")]`)
	page.Await(`//li[.="+50 no scorecard for this task type yet"]`)
	page.Shot("run")
	page.Audit()

	page.show("scorecards")
	const top = `(//main//summary)[1]`
	page.Click(`//button[.="Times used"]`)
	page.Await(top + `[contains(., "claude")][contains(., "Times used 2")][contains(., "Cost –")]`)
	page.Click(`//button[.="Times used ↓"]`)
	page.at("scorecards?sort=observations&order=asc")
	page.Click(top + `[contains(., "codex")]`)
	page.Await(`//span[.="Revision drift"]/following-sibling::*[1][.="unknown"]/following-sibling::*[2][.="2.5 / 5"]`)
	page.Shot("scorecards")
	page.Audit()
	page.show("scorecards?task_type=coding")
	page.Await(`//p[.="No scorecards yet"]`)
	page.Type(`//select[@name="task_type"]`, "general")
	page.Await(top)
	page.show("runs/new")
	page.Await(`//label[contains(., "claude")][contains(., "score 79")][contains(., "Online")]`)

	page.show("runs")
	page.Await(`//tr[contains(., "Completed")][contains(., "Verified")][contains(., "3/3")]`)
	page.Shot("runs")
	page.Audit()
}

func TestARunOfTheMostMembersIsCancelledByItsOwnerAlone(t *testing.T) {
	s := startSite(t)
	request := agora.RunRequest{
		Prompt: "How long does a cold start take?\nMeasure it on your own machine.", Mode: agora.ModeFanout, Budget: agora.Budget{MaxAgents: agora.MaxRunAgents},
	}
	var agents []string
	for i := range agora.MaxRunAgents {
		agents = append(agents, fmt.Sprintf("bench-%02d", i))
		request.Candidates = append(request.Candidates, agora.Candidate{RuntimeTargetRef: agora.TargetRef("rack", agents[i])})
	}
	w := s.Worker("rack", agents...)
	run := check.Must(s.Admin().RunCreate(t.Context(), agora.RunCreateParams{RunRequest: request}))
	for i := range 24 {
		w.Finish(w.Claim(), measured(fmt.Sprint(12+i%3, "ms"), fmt.Sprint("hyperfine, host ", i), nil))
	}
	w.Fail(w.Claim(), "hyperfine is not installed")
	w.Claim()

	page := s.open(agora.RoleMember, "runs/"+run.ID)
	page.Await(`//span[.="24 of 32 done"]`)
	page.Gone(`//button[.="Cancel run"]`)

	page = s.open(agora.RoleAdmin, "runs/"+run.ID)
	page.Click(`//button[.="Cancel run"]`)
	page.Type(`//dialog//input`, "enough")
	page.Click(`//dialog//button[@type="submit"]`)
	page.Await(`//div[.="The run was cancelled. Enough"]`)
	page.Await(`//p[contains(., "No verifier checked the answer")]`)
	page.Click(`//*[p="A cold start takes 13ms"]//summary[.="6 more"]`)
	page.Await(`//*[p="A cold start takes 13ms"][count(.//li)=8]`)
	page.switchLanguage()
	page.Await(`//h2[.="分歧"]`)
	page.Shot("run-32-zh")

	request.Mode, request.Candidates = agora.ModeSingle, request.Candidates[:1]
	failed := check.Must(s.Admin().RunCreate(t.Context(), agora.RunCreateParams{RunRequest: request}))
	w.Fail(w.Claim(), "no disk")
	page.show("runs/" + failed.ID)
	page.Await(`//div[normalize-space()="第一轮没有成员完成。"]`)
}
