package dashboard_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/browser"
)

func says(text string) agora.Event { return agora.Event{Type: agora.EventText, Text: text} }

func callsTool(id, tool, input string) agora.Event {
	return agora.Event{Type: agora.EventToolCall, CallID: id, Tool: tool, Text: input}
}

func toolReturns(id, output string) agora.Event {
	return agora.Event{Type: agora.EventToolResult, CallID: id, Text: output}
}

const uploadAnswer = "## Cause\n\nThe test **sleeps** for 50 ms and then reads `queue.Len()`, so it fails on a loaded machine.\n\n" +
	"1. Wait on the worker's signal\n2. Drop the sleep\n\n```go\n<-worker.Drained()\nif n := queue.Len(); n != 0 {\n\tt.Fatalf(\"%d uploads left\", n)\n}\n```\n\n" +
	"| Runs | Before | After |\n|---|--:|--:|\n| 500 | 14 failed | 0 failed |\n\n> See [the testing guide](https://example.com/testing)."

func TestADispatchIsSentOnceAndWatchedLiveAcrossARestart(t *testing.T) {
	s := startSite(t)
	w := s.Worker("laptop", "coder")
	w.Beat.Workspaces, w.Beat.Agents[0].Features = []string{"api", "web"}, []agora.Feature{agora.FeatureSteer, agora.FeatureTimeLimit}
	w.Beat.Agents[0].Capabilities = []string{"go"}
	w.Beat.Bots = []agora.Bot{{Provider: "discord", BotRef: "helper", Connected: true}}
	w.Heartbeat()
	page := s.open(agora.RoleMember, "dispatches")
	page.Await(`//code[starts-with(., "agora run")]`)
	page.Shot("dispatches-empty")

	page.Click(`//a[.="New dispatch"]`)
	page.Type(`//textarea[@name="prompt"]`, "Fix the flaky upload test")
	page.Type(`//select[@name="target"]`, "any:go")
	page.Type(`//select[@name="workspace"]`, "web")
	page.Click(`//summary[.="Limits"]`)
	page.Type(`//input[@name="limits.max_seconds"]`, "600")
	page.Shot("dispatch-new")
	page.Audit()
	browser.Eval[bool](page.Page, loseNextAnswer)
	page.Click(`//button[.="Send"]`)
	page.Await(`//form[not(@aria-busy)]/*[@role="alert"][text()]`)
	browser.Eval[bool](page.Page, `(send => (send.click(), send.click(), true))(document.querySelector('main [type=submit]'))`)
	page.Await(`//*[.="Its node has room, and is about to take it."]`)
	if list, err := s.Admin().DispatchList(t.Context(), agora.DispatchListParams{}); err != nil || len(list.Dispatches) != 1 {
		t.Fatalf("three clicks made %d dispatches (%v), want 1", len(list.Dispatches), err)
	}
	d := w.Claim()
	if d.Pool != "any:go" || d.WorkspaceAlias != "web" || d.Limits.MaxSeconds != 600 || strings.Contains(string(d.Metadata), "presentation") {
		t.Errorf("the form sent %+v, want a silent dispatch to any:go, of 600 s in web", d.Request)
	}

	w.Report(d, says("A false start."))
	page.Await(`//p[.="A false start."]`)
	w.Restart()
	d = w.Claim()
	w.Report(d,
		agora.Event{Type: agora.EventThinking, Text: "It fails only in CI, so it is likely a matter of timing."},
		says("I will run the test under load first."),
		callsTool("1", "bash", `{"command":"go test -run Upload -count 500 ./queue"}`), callsTool("2", "read", `{"path":"queue/upload_test.go"}`),
		toolReturns("2", "time.Sleep(50 * time.Millisecond)"),
		agora.Event{Type: agora.EventProgress, Progress: &agora.ProgressNote{Phase: "testing", Message: "200 of 500 runs", Percent: new(40.0)}})
	page.Await(`//summary[starts-with(., "Attempt 1 was lost")]`)
	page.Gone(`//p[.="A false start."]`)
	page.Await(`//summary[span="bash"][span="Running"]`)
	page.Await(`//section[header/h2="Progress"]//*[@aria-valuenow="40"]`)
	page.Await(`//section[header/h2="Lease"]//time`)
	page.Click(`//summary[span="read"]`)
	page.Await(`//details[summary/span="read"]//code[.="time.Sleep(50 * time.Millisecond)"]`)

	w.Ask(d, testkit.Question("May I change the worker too?", "Yes", "No"), "")
	page.Await(`//header//*[.="Needs an answer"]`)
	page.Click(`//label[.="Yes"]`)
	page.Shot("dispatch-asking")
	page.Click(`//button[.="Answer"]`)
	page.Await(`//summary[span="May I change the worker too? → Yes"]`)
	page.Type(`//*[@class="dispatch-steer"][not(@hidden)]//textarea`, "Keep the change small")
	page.Click(`//button[.="Steer"]`)
	page.Await(`//*[@class="transcript-steer"]//p[.="Keep the change small"]`)
	page.Until(`document.querySelector('.dispatch-steer textarea').value === ''`)

	half := strings.Index(uploadAnswer, "eeps**")
	w.Report(d, toolReturns("1", "14 of 500 failed"), says(uploadAnswer[:half]))
	page.Await(`//h3[.="Cause"]`)
	page.Type(`//*[@class="dispatch-steer"]//textarea`, "and add")
	s.Stop()
	s.Start()
	w.Report(d, says(uploadAnswer[half:]))
	page.Await(`//blockquote//a[.="the testing guide"]`)
	page.Await(`//*[@class="transcript"][count(.//h3)=1][.//strong="sleeps"][.//details[@open]/summary/span="read"]`)
	page.Until(`document.activeElement.value === 'and add'`)
	page.Shot("dispatch-running")
	page.Audit()

	outcome := testkit.Answer(uploadAnswer)
	outcome.SessionID = "session-7"
	outcome.ResultEnvelope.Usage = &agora.Usage{InputTokens: new(int64(18200)), ToolCalls: new(int64(0))}
	outcome.ResultEnvelope.Claims = []agora.Claim{
		{ID: "c1", Statement: "The sleep was the only cause.", EvidenceIDs: []string{"e1"}, Confidence: new(0.9)}, {ID: "c2", Statement: "No other test sleeps."},
	}
	outcome.ResultEnvelope.Evidence = []agora.Evidence{{ID: "e1", Kind: "file", Label: "The sleep", URI: "queue/upload_test.go", LineStart: 41, LineEnd: 44}}
	w.Finish(d, outcome)
	page.Await(`//li[contains(., "The sleep was the only cause.")]//li[contains(., "upload_test.go:41–44")]`)
	page.Await(`//dl[div[dt="Cost"][dd="Not reported"]][div[dt="Tool calls"][dd="0"]]`)
	page.Await(`//*[@class="transcript"][count(.//h3)=1]`)
	page.Click(`//summary[starts-with(., "Attempt 1 was lost")]`)
	page.Await(`//p[.="A false start."]`)
	page.Shot("dispatch-completed")

	page.Click(`//a[.="Continue the session"]`)
	page.Type(`//textarea[@name="prompt"]`, "Now the download test")
	page.Type(`//select[@name="presentation"]`, "")
	page.Press("The") // an option is typed by its label
	page.Type(`//input[@name="conversation_ref"]`, "general")
	page.Click(`//button[.="Send"]`)
	next := w.Claim()
	if next.SessionID != "session-7" || next.WorkspaceAlias != "web" || !strings.Contains(string(next.Metadata), `"mode":"destination_bot"`) {
		t.Errorf("the form sent session %q and %+v, want session-7 in web, shown by the bot", next.SessionID, next.Request)
	}
	w.Fail(next, "go: the module cache is read-only")
	page.Await(`//section[header/h2="The agent reported a failure"][.//code="go: the module cache is read-only"][contains(., "Fix what the error names")]`)
	page.Shot("dispatch-failed")
	page.Click(`//button[.="Retry"]`)
	page.Await(fmt.Sprintf(`//div[dt="Retry of"]//a[contains(@href, %q)]`, next.ID))
	page.Click(`//button[.="Cancel"]`)
	page.Type(`//dialog//input`, "not needed")
	page.Click(`//button[.="Cancel the dispatch"]`)
	page.Await(`//*[.="Cancelled: not needed"]`)

	page.show("dispatches")
	s.queue("Review the release notes")
	page.Await(`//tbody[count(tr)=4]`)
	page.Shot("dispatches")
	page.Audit()
	page.Type(`//input[@name="q"]`, "download")
	page.at("dispatches?q=download")
	page.Click(`//button[.="Failed"]`)
	page.at("dispatches?q=download&status=failed")
	page.Await(`//tbody[count(tr)=1][contains(., "Now the download test")]`)
	page.show("dispatches?status=completed")
	page.Click(`//tbody[count(tr)=1]//a[.="Fix the flaky upload test"]`)
	page.switchLanguage()
	page.Await(`//h2[.="论断与证据"]`)
	page.Await(`//h3[.="Cause"]`)
	page.Shot("dispatch-chinese")
	page.show("dispatches/" + next.ID)
	page.Await(`//p[.="先解决错误中指出的问题，再重试派发。"]`)
}
