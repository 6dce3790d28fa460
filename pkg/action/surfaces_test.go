package action_test

import (
	"context"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

var command = action.Command{Name: "team", Extra: []action.Verb{{Name: "motto", Description: "Say the motto", Text: func() string { return "onward" }}}}

func (f fixture) typed(line string) action.Reply {
	f.t.Helper()
	reply, err := command.Run(f.t.Context(), f.env, line)
	if err != nil {
		f.t.Fatalf("/team %s: %v", line, err)
	}
	return reply
}

func TestCommandRefusesBadLinesWithTheUsage(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		for line, wants := range map[string][]string{
			"approve task-1":             {`"approve" is not a verb of /team`, "Usage: /team <verb>"},
			"reject task-1":              {`"reject" is not a verb`},
			"dispatch 'open":             {"' is never closed", "Usage:"},
			"dispatch":                   {"<prompt> is missing", "Usage: /team dispatch [flags] <prompt>", "--to"},
			"dispatch ' '":               {"<prompt> is missing"},
			"dispatch --colour red p":    {"--colour is not a flag of dispatch", "Usage:"},
			"dispatch --to=coder p":      {"--to=coder is not a flag"},
			"dispatch --to a --to b p":   {"--to is given twice"},
			"dispatch p --to":            {"--to needs a value"},
			"dispatch --to --wait 1 p":   {"--to needs a value"},
			"dispatch --wait soon p":     {"--wait must be a whole number"},
			"dispatch --wait 601 p":      {"--wait must be from 0 to 600"},
			"nodes box":                  {"nodes takes no arguments", "Usage: /team nodes"},
			"motto now":                  {"motto takes no arguments"},
			"dispatch-status dispatch- ": {"<dispatch-id> must be"},
		} {
			_, err := command.Run(t.Context(), f.env, line)
			refused(t, err, agora.ErrInvalid, wants...)
		}
		if left := f.stored(); len(left) != 0 {
			t.Errorf("bad lines stored %d dispatches", len(left))
		}
	})
}

func TestCommandKeepsAPromptsApostrophesAndLines(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		const prompt = "we'll see what's in the users' files:\n\n  if a:\n    b()"
		f.typed("dispatch --to coder\n" + prompt + "\n--max-attempts 1")
		if got := f.worker.Claim().Prompt; got != prompt {
			t.Errorf("the agent got %q", got)
		}
	})
}

func TestCommandHelp(t *testing.T) {
	t.Parallel()
	f := fixture{t: t}
	for _, line := range []string{"", " HELP", "--help", "-h", "help me"} {
		check.Contains(t, f.typed(line).Text, "dispatch-status [flags] <dispatch-id>", "Say the motto")
	}
	check.Contains(t, f.typed("help dispatch").Text, "--workspace", "destination_bot")
	check.Contains(t, f.typed("Motto").Text, "onward")
}

func TestCommandSendsWorkAndTellsItsStory(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		check.Contains(t, f.typed("dispatches").Text, "`/team dispatch PROMPT`")
		sent := f.typed(` DISPATCH run --to coder 'go  test' "--race" --max-attempts 2 --context talk`)
		d := f.worker.Claim()
		if d.Prompt != "run go  test --race" || d.MaxAttempts != 2 || d.ContextID != "talk" {
			t.Errorf("the node's request = %+v", d.Request)
		}
		check.Contains(t, sent.Text, "`/team wait "+d.ID+"`")

		f.worker.Report(d, runtime.Progress("prompt_accepted", 25), runtime.Progress("response_completed", 90))
		outcome := testkit.Answer("green")
		outcome.ResultEnvelope.Claims = []agora.Claim{{ID: "c1", Statement: "tests pass", EvidenceIDs: []string{"e1"}}}
		outcome.ResultEnvelope.Evidence = []agora.Evidence{{ID: "e1", Kind: "command", Label: "go test"}}
		outcome.ResultEnvelope.Usage = &agora.Usage{InputTokens: new(int64(12))}
		f.worker.Finish(d, outcome)
		status := f.typed("dispatch-status " + action.ShortID(d.ID))
		check.Contains(t, status.Text, "- prompt_accepted 25%\n- response_completed 90%", "green", "c1: tests pass [e1]", "e1 (command): go test", "12 input tokens")

		f.env.AnswerBytes = 3
		check.Contains(t, f.typed("wait "+d.ID).Text, "Answer:\ngre\n", "`/team dispatch-status --offset 3 "+d.ID+"`")
		check.Contains(t, f.typed("dispatch-status --offset 3 "+d.ID).Text, "Answer:\nen\n")

		broken := f.dispatch("p")
		f.worker.Fail(f.worker.Claim(), "no disk")
		failure := f.typed("dispatch-status " + broken.DispatchID)
		check.Contains(t, failure.Text, "no disk")
		if status.Failed || !failure.Failed {
			t.Errorf("Failed is %t for completed work and %t for failed work", status.Failed, failure.Failed)
		}
	})
}

func TestProgressNamesAttemptsAndCrossesPages(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.env.Surface = action.CLI
		ref := action.DispatchStatusInput{DispatchRef: f.dispatch("p")}
		check.Contains(t, run(f, action.DispatchProgress, ref).Text, "No progress")
		first := f.worker.Claim()
		var steps []agora.Event
		for range 250 {
			steps = append(steps, runtime.Progress("step", 1))
		}
		f.worker.Report(first, steps...)
		f.worker.Restart()
		f.worker.Report(f.worker.Claim(), runtime.Progress("claimed", 0))
		res := run(f, action.DispatchProgress, ref)
		check.Contains(t, res.Text, "201 earlier entries", "- attempt 1: step 1%\n- attempt 2: claimed 0%")
		if len(res.Data) != 251 {
			t.Errorf("%d entries, want 251", len(res.Data))
		}
	})
}

func TestEndpointsSpeakCamelCase(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		for _, c := range []struct {
			name string
			body args
			want string
		}{
			{"dispatch", args{"prompt": "p", "runtime_target_ref": "coder"}, "runtime_target_ref is not a parameter of dispatch, which has: prompt, runtimeTargetRef, waitTimeoutMs"},
			{"dispatch", args{"prompt": "p", "waitTimeoutMs": 600001.0}, "waitTimeoutMs must be a number from 0 to 600000"},
			{"dispatch", args{"prompt": "p", "waitTimeoutMs": "5"}, "waitTimeoutMs must be a number"},
			{"dispatch", args{"prompt": "p", "maxAttempts": 11.0}, "maxAttempts must be from 1 to 10"},
			{"dispatch-progress", args{"dispatchId": nil}, "dispatchId is required"},
			{"health", args{"all": true}, "which has: none"},
		} {
			_, err := action.CallEndpoint(t.Context(), f.env, c.name, c.body)
			refused(t, err, agora.ErrInvalid, c.want)
		}
		_, err := action.CallEndpoint(t.Context(), f.env, "approve", nil)
		refused(t, err, agora.ErrNotFound)

		f.env.Metadata = func(_ context.Context, mode string) agora.Object { return agora.ObjectOf(args{"mode": mode}) }
		reply, err := action.CallEndpoint(t.Context(), f.env, "dispatch", args{"runtimeTargetRef": "dsh:box:coder", "prompt": "p", "idempotencyKey": "k", "waitTimeoutMs": 20.0})
		claim := f.worker.Claim()
		if waited, _ := reply.Data.(agora.Dispatch); err != nil || waited.ID != claim.ID || waited.Status != agora.Pending {
			t.Errorf("a wait that ran out gave %+v, %v; want %s, pending", reply.Data, err, claim.ID)
		}
		if claim.IdempotencyKey != "k" || !strings.Contains(string(claim.Metadata), "destination_bot") {
			t.Errorf("the node's request has key %q and metadata %s", claim.IdempotencyKey, claim.Metadata)
		}
	})
}

func TestContextReset(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		// converse returns the session that the node was asked to continue.
		converse := func() agora.Optional {
			f.typed("dispatch --context talk hello")
			d, outcome := f.worker.Claim(), testkit.Answer("hi")
			outcome.SessionID = "s1"
			f.worker.Finish(d, outcome)
			return d.SessionID
		}
		converse()
		check.Contains(t, f.typed("context-reset other").Text, "nothing was reset")
		if session := converse(); session != "s1" {
			t.Fatalf("before the reset, the session is %q", session)
		}
		check.Contains(t, f.typed("context-reset --to coder talk").Text, `"talk" starts afresh`)
		if session := converse(); session != "" {
			t.Errorf("after the reset, the session is %q", session)
		}
	})
}
