package dashboard_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestTheOverviewShowsWhatNeedsMeAndHowWorkHasGone(t *testing.T) {
	s := startSite(t)
	sender := s.Client("editor")
	const arrivalsPerStep = "12123245321201123464354232101234543235642321" // a step is five minutes
	s.Advance(-time.Duration(len(arrivalsPerStep)+1) * 5 * time.Minute)
	s.Worker("old-desktop", "gemini")
	laptop, builder := s.Worker("laptop", "claude", "qwen"), s.Worker("build-server", "codex", "reviewer")
	laptop.Beat.Capacity.MaxConcurrent, builder.Beat.Capacity.MaxConcurrent = 2, 4
	builder.Beat.Bots = []agora.Bot{{Provider: "discord", BotRef: "builds", Connected: true}}
	send := func(w *testkit.Worker, prompt string) {
		target := agora.TargetRef(w.Beat.NodeID, w.Beat.Agents[0].AgentRef)
		check.Must(sender.DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: agora.Request{Prompt: prompt, RuntimeTargetRef: target}}))
	}
	start := func(w *testkit.Worker, prompt string) agora.Dispatch {
		w.Heartbeat()
		send(w, prompt)
		return w.Claim()
	}

	ended := 0
	for _, arrivals := range arrivalsPerStep {
		builder.Heartbeat()
		for range arrivals - '0' {
			send(builder, "Review the latest commit")
		}
		check.OK(t, s.Server.Sample(t.Context()))
		s.Advance(time.Minute)
		for range arrivals - '0' {
			if ended++; ended%11 == 0 {
				builder.Fail(builder.Claim(), "the tests failed")
			} else {
				builder.Complete(builder.Claim(), "Done")
			}
		}
		check.OK(t, s.Server.Sample(t.Context()))
		s.Advance(4 * time.Minute)
	}
	builder.Fail(start(builder, "Upgrade the PostgreSQL driver and run the tests"), "the tests failed")
	s.Advance(2 * time.Minute)
	laptop.Complete(start(laptop, "Write release notes from the last 30 commits"), "Done")
	s.Advance(2 * time.Minute)
	start(builder, "Find out why the checkout test is flaky")
	asking, pushing := start(builder, "Add rate limiting to the search endpoint"), start(laptop, "Fix the redirect loop on sign-in and push a branch")
	start(laptop, "Explain how sessions are invalidated")
	builder.Beat.Capacity.Active, laptop.Beat.Capacity.Active = 2, 2
	builder.Beat.LeaseSeconds, laptop.Beat.LeaseSeconds = 300, 300 // they beat no more
	builder.Heartbeat()
	laptop.Heartbeat()

	page := s.open(agora.RoleAdmin, "?step=5")
	page.Await(`//p[.="No decision is waiting"]`)
	builder.Ask(asking, testkit.Question("Should the limit be per user or per API key?"), "")
	push := laptop.Ask(pushing, agora.Inquiry{Call: &agora.ToolCall{Tool: "bash", Title: "git push origin fix/redirect-loop", Input: `{"command":"git push origin fix/redirect-loop"}`}}, "")
	page.Await(`//nav//a[span="Approvals"]/span[.="2"]`)
	page.Until(`document.title === '(2) Overview · Agora'`)
	page.Await(`//section[header/h2="Needs you"][.//strong="Should the limit be per user or per API key?"][.//strong="bash: git push origin fix/redirect-loop"]`)
	page.Await(`//*[@role="meter"][@aria-valuenow="4"][@aria-valuemax="6"]`)
	page.Await(`//a[.//strong="old-desktop"]/span[.="Offline"]`)
	page.Await(fmt.Sprintf(`//*[@role="img"][@aria-label="Outcomes over time: %d completed, %d failed, 0 cancelled"]`, ended-ended/11+1, ended/11+1))
	page.Shot("overview")
	page.Audit()
	page.Click(`//button[.="30 min"]`)
	page.Await(`//figure[count(.//*[@class="chart-hover"])=60][count(*[contains(@class, "chart-times")]/span)=4]`)
	page.switchLanguage()
	page.Await(`//h2[.="等你处理"]`)
	page.Shot("overview-zh")
	page.Click(`//a[contains(., "git push origin")]`)
	page.at("approvals/" + push.ID)
}
