//go:build unix

package acp_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime/command"
	"github.com/agora/agora/pkg/runtime/proctree/treetest"
	"github.com/agora/agora/pkg/testkit/check"
)

func shell(t *testing.T, script string) *run { return newRun(t, "sh", "-c", script) }

func TestFailuresSayWhatHappened(t *testing.T) {
	t.Parallel()
	shell(t, "no-such-agent").prompt("hi").fails(agora.FailAgentStart, "exit status 127", "no-such-agent")
	newRun(t, "/no/such/agent").prompt("hi").fails(agora.FailAgentStart, "/no/such/agent")
	shell(t, "echo 'usage: agent [--acp]'").prompt("hi").fails(agora.FailAgentStart, "not ACP: usage: agent [--acp]")
	shell(t, "echo 'Not logged in' >&2; exit 1").prompt("hi").fails(agora.FailLoginRequired, "stderr ended with: Not logged in")
	shell(t, "read _; head -c 11000000 /dev/zero").prompt("hi").fails(agora.FailOutputLimit, "10 MiB")
	shell(t, `read _; echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":7}}'`).prompt("hi").fails(agora.FailAgentStart, "version 7")
	puppet(t, "login").prompt("hi").fails(agora.FailLoginRequired, "Authentication required")
	puppet(t).prompt(`fail {"code":-32603,"message":"Internal error","data":{"details":"401 Incorrect API key"}}`).fails(agora.FailLoginRequired, "401")
	puppet(t).prompt(`fail {"code":-32603,"message":"Internal error","data":{"details":"overloaded"}}`).fails(agora.FailAgentError, "Internal error: overloaded")

	r := puppet(t, "resume").prompt("say so far", "log gh: not logged in", "exit 3").fails(agora.FailAgentDied, "exit status 3", "gh: not logged in")
	check.Equal(t, "text", r.text(), "so far")
	check.Equal(t, "session", r.result.SessionID, "s1")
}

func TestOpenCallsAreBounded(t *testing.T) {
	t.Parallel()
	const flood = `i=0; while [ $((i += 1)) -le 8 ]; do ` +
		`printf '{"jsonrpc":"2.0","method":"session/update","params":{"update":{"sessionUpdate":"tool_call","toolCallId":"%d","rawOutput":"' $i; ` +
		`head -c 9000000 /dev/zero | tr '\0' x; echo '"}}}'; done; touch sent`
	puppet(t).prompt("run "+flood, "until sent").fails(agora.FailOutputLimit, "left open", "64 MiB")
}

func TestADeathIsSeenThoughAChildHoldsTheOutput(t *testing.T) {
	t.Parallel()
	puppet(t).prompt("run sleep 600", "exit 3").fails(agora.FailAgentDied, "exit status 3")
}

func TestHangs(t *testing.T) {
	t.Parallel()
	t.Run("AtTheStart", func(t *testing.T) {
		r := shell(t, "while echo spinning >&2; do sleep 0.02; done")
		r.opts.StartTimeout = 100 * time.Millisecond
		r.prompt("hi").fails(agora.FailAgentHung, "silent for 100ms after initialize")
	})
	t.Run("AfterAToolHasEnded", func(t *testing.T) {
		r := puppet(t)
		r.opts.IdleTimeout = 100 * time.Millisecond
		r.prompt(tool("tool_call", `"status":"completed"`), "sleep 1h").fails(agora.FailAgentHung, "after session/prompt")
	})
	t.Run("ButNotWhileAToolRunsOrAnAskIsOpen", func(t *testing.T) {
		const patience = 3 * time.Second // which a loaded machine must not take between two messages
		r := puppet(t)
		r.opts.IdleTimeout = patience
		r.decide = func(context.Context) (agora.Ask, error) {
			time.Sleep(patience * 11 / 10)
			return agora.Ask{Status: agora.AskAllowed}, nil
		}
		r.prompt("try "+removal, "sleep 3300ms", "say done").answers("done")
	})
}

func TestCancel(t *testing.T) {
	t.Parallel()
	stopped := func(t *testing.T, r *run, killed bool) {
		t.Helper()
		if !errors.Is(r.err, errStopped) || errors.Is(r.err, command.ErrKilled) != killed {
			t.Errorf("Run = %v; want it stopped, killed: %t", r.err, killed)
		}
		check.Equal(t, "reason", r.result.Reason, "aborted")
	}
	t.Run("IsAskedFor", func(t *testing.T) {
		r := puppet(t)
		r.onText = r.stop
		stopped(t, r.prompt("say working", "wait until cancelled"), false)
	})
	t.Run("WithdrawsAnOpenAsk", func(t *testing.T) {
		r := puppet(t)
		r.decide = func(ctx context.Context) (agora.Ask, error) {
			r.stop()
			<-ctx.Done()
			return agora.Ask{Status: agora.AskAllowed}, nil // too late
		}
		stopped(t, r.prompt("ask "+removal), false)
		check.Equal(t, "what the agent was told", r.text(), "cancelled:")
	})
	t.Run("EndsTheTreeOfADeafAgent", func(t *testing.T) {
		r, child := puppet(t), treetest.NewLifeline(t)
		var running sync.WaitGroup
		running.Go(func() { r.prompt("run "+child.Hold("echo >&3; sleep 600"), "sleep 1h") })
		child.Started(1)
		r.stop()
		running.Wait()
		stopped(t, r, true)
		child.Ended()
	})
}
