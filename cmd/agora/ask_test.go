//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/peers"
	"github.com/agora/agora/pkg/testkit/proc"
)

func TestRunAsksOnTheTerminal(t *testing.T) {
	t.Parallel()
	m, _, n := startByHand(t)
	m.WriteFile("prompt", "paint")
	run := proc.StartOnTerminal(t, m.Command(shell("exec agora run < prompt > answer")...))
	fence := n.claim()

	colour := n.ask(fence, testkit.Question("Which \x1b[2Jcolour?", "red", "blue"), "")
	run.Stdout.Await(`(?s)Which colour\?.*2\. blue.*Your answer: `)
	run.Type("2\n")
	check.Equal(t, "the choice", colour().Answers[0].Selected[0], "blue")

	run.Type("yes\n") // before the call is shown
	call := n.ask(fence, testkit.Permission("remove", `{"path":"a"}`), agora.PolicyCaller)
	run.Stdout.Await(`(?s)"path":"a".*Allow it`)
	run.Type("perhaps\n")
	run.Stdout.Await(`(?s)perhaps.*Allow it`)
	run.Type("no\n")
	check.Equal(t, "the verdict", call().Status, agora.AskDenied)

	n.ask(fence, testkit.Question("Which shade?"), "")
	run.Stdout.Await(`(?s)Which shade.*Your answer: `)
	m.Run("agora", "reply", fence.ID, "navy", "blue")
	run.Stdout.Await(`the question is answered \(admin\): navy blue`)

	n.ask(fence, testkit.Permission("write", `{}`), agora.PolicyHuman)
	run.Stdout.Await(`/dashboard/approvals/ask-`)
	check.OK(t, n.complete(fence, "painted"))
	if screen := run.Exits(0).Stdout.String(); strings.Contains(screen, "\x1b") {
		t.Errorf("an escape reached the terminal: %q", screen)
	}
	check.Equal(t, "the answer", m.Run(shell("cat answer")...), "painted\n")

	follow := proc.StartOnTerminal(t, m.Command("agora", "follow", fence.ID)).Exits(0).Stdout.String()
	check.Contains(t, follow, "Which colour?", "): blue]", "remove", "is denied", "Which shade?", "is void", "painted")
	if strings.Contains(follow, "Your answer") {
		t.Errorf("follow asked an old question again:\n%s", follow)
	}
}

func TestCtrlCAtAQuestionOffersToCancel(t *testing.T) {
	t.Parallel()
	m, _, n := startByHand(t)
	run := proc.StartOnTerminal(t, m.Command("agora", "run", "paint"))
	n.ask(n.claim(), testkit.Question("Why?"), "")
	run.Stdout.Await("Your answer: ")
	run.Type(ctrlC)
	run.Stdout.Await(`\[y/N\]`)
	run.Type("y\n")
	run.Exits(130)
	check.Equal(t, "status", dispatches(m)[0].Status, agora.Cancelled)
}

func TestRunWithoutATerminalSaysHowToReply(t *testing.T) {
	t.Parallel()
	m, _, n := startByHand(t)
	run := m.Start("agora", "run", "--context", "chat", "paint")
	fence := n.claim()
	colour := n.ask(fence, testkit.Question("Which colour?"), "")
	m.Run(shell(run.Stderr.Await(`(?s)Which colour.*Reply with: ([^\n]*) ANSWER`)[1] + " green")...)
	check.Equal(t, "by id", colour().Answers[0].Text, "green")

	shade := n.ask(fence, testkit.Question("Which shade?"), "")
	m.Run(shell("echo dark | agora reply --context chat")...)
	check.Equal(t, "by context", shade().Answers[0].Text, "dark")
	check.Contains(t, m.Start("agora", "reply", fence.ID, "faster").Exits(1).Stderr.String(), "cannot be steered")
	beat := testkit.Heartbeat(n.id, "hand")
	beat.InstanceID, beat.Boot, beat.Agents[0].Features = "instance", n.boot, []agora.Feature{agora.FeatureSteer}
	check.OK(t, check.Err(n.NodeHeartbeat(t.Context(), beat)))
	check.Contains(t, m.Run("agora", "reply", fence.ID, "use \x1b[1mtabs"), "steers the agent")
	run.Stderr.Await(`the caller said: use tabs`)

	child := detach(m.With("AGORA_DISPATCH_ID="+fence.ID), "child")
	viaMCP := launchMCP(t, m.With("AGORA_DISPATCH_ID="+fence.ID), plainMCPSettings).dispatch(args{"action": "dispatch", "prompt": "child"})
	viaCLI := proc.RunJSON[agora.Dispatch](m, "agora", "cancel", "--json", child)
	check.Equal(t, "the parents", viaCLI.ParentID+viaMCP.ParentID, fence.ID+fence.ID)

	failure := agora.FailLoginRequired.Failure()
	outcome := agora.Outcome{Status: agora.Failed, Error: "signed out", Failure: failure}
	check.OK(t, check.Err(n.DispatchComplete(t.Context(), agora.DispatchCompleteParams{Fence: fence, Outcome: outcome})))
	check.Contains(t, run.Exits(1).Stderr.String(), "signed out", "login_required", failure.Remedy)
	check.Equal(t, "stdout", run.Stdout.String(), "")
	check.Contains(t, m.Start("agora", "run", "--max-tokens=-1", "x").Exits(1).Stderr.String(), "--max-tokens must")
}

func TestHermesAnswersAQuestionByContextAlone(t *testing.T) {
	t.Parallel()
	script := hermes(t)
	m, url, n := startByHand(t)
	m = m.With("TOKEN=" + clientToken(m, "hermes")).With("CONTEXT=discord/general")
	shown := func(p *proc.Process) string { return gjson.Get(p.Exits(0).Stdout.String(), "[state,answer]").Raw }
	for _, client := range []string{"plugin", "bridge"} {
		first := m.Start("python3", script, client, url, "15", "paint it")
		fence := n.claim()
		colour := n.ask(fence, testkit.Question("Which colour?"), "")
		check.Equal(t, client+"'s question", shown(first), `["TASK_STATE_INPUT_REQUIRED","Which colour?"]`)

		answer := m.Start("python3", script, client, url, "15", "green")
		check.OK(t, n.complete(fence, "It is "+colour().Answers[0].Text))
		check.Equal(t, client+"'s answer", shown(answer), `["TASK_STATE_COMPLETED","It is green"]`)
	}
}

func TestJavaScriptA2AClientAnswersAQuestion(t *testing.T) {
	t.Parallel()
	peers.Modules(t)
	m, url, n := startByHand(t)
	token := clientToken(m, "script")
	for _, binding := range []string{"JSONRPC", "HTTP+JSON"} {
		client := peers.Node(t, "testdata/a2a-question.mjs", url, token, binding)
		fence := n.claim()
		check.OK(t, n.complete(fence, "It is "+n.ask(fence, testkit.Question("Which colour?"), "")().Answers[0].Text))
		check.Equal(t, binding, client.Exits(0).Stdout.String(), "It is green\n")
	}
}

func TestMCPClientAnswersAQuestion(t *testing.T) {
	t.Parallel()
	m, _, n := startByHand(t)
	client := launchMCP(t, m, plainMCPSettings)
	id := client.dispatch(args{"action": "dispatch", "prompt": "paint it"}).ID
	colour := n.ask(n.claim(), testkit.Question("Which colour?"), "")
	ask := client.dispatch(args{"action": "wait", "dispatch_id": id}).Ask
	check.Equal(t, "the question", ask.Questions[0].Text, "Which colour?")
	client.dispatch(args{"action": "reply", "dispatch_id": id, "ask_id": ask.ID, "text": "green"})
	check.Equal(t, "the answer", colour().Answers[0].Text, "green")
	check.Contains(t, client.refusal(args{"action": "reply", "dispatch_id": id, "ask_id": ask.ID, "text": "red"}), "has been answered")
}
