//go:build linux || darwin

package node_test

import (
	"context"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/node"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/runtime/acp"
	agents "github.com/agora/agora/pkg/testkit/acp"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestBrokenTextFailsNoRunAndGarblesNoOtherText(t *testing.T) {
	const mended = "a\uFFFD世"
	puppet := agents.Puppet()
	runtimes := map[string]runtime.Runtime{
		"acp": acp.Of(func() *exec.Cmd { return exec.Command(puppet[0], puppet[1:]...) }, acp.Options{}),
		// Its names grow when they are mended, and would take a full report past the limit.
		"names": runtime.Func(func(_ context.Context, _ runtime.Job, sink runtime.Sink) (runtime.Result, error) {
			for range 150 {
				broken := strings.Repeat("\xff.", 1000)
				sink.Emit(agora.Event{Type: agora.EventToolCall, Tool: broken, CallID: broken, Reason: broken})
			}
			return runtime.Result{Answer: "a\xff世", Model: "m\xff\x00", Reason: "r\xff", SessionID: "s\xff"}, nil
		}),
	}
	write := func(message string) string { return "write " + strconv.Quote(`{"jsonrpc":"2.0",`+message+"}\n") + "\n" }
	eachTransport(t, func(r *rig) {
		for ref, run := range runtimes {
			r.opts.Agents = append(r.opts.Agents, node.Agent{Agent: agora.Agent{AgentRef: ref}, Runtime: run, Permissions: agora.PolicyAllow})
		}
		r.start(r.command("sh"))
		send := func(ref, prompt string) string { return r.create(agora.Request{RuntimeTargetRef: ref, Prompt: prompt}) }

		r.completed(send("a", `printf '\377' >&2; printf 'a\377\344\270'; sleep 0.02; printf '\226\0'`), 1, mended+"\x00")
		r.failed(send("a", `printf '\0a\377\344\270' >&2; sleep 0.02; printf '\226' >&2; exit 1`), mended)
		r.completed(send("names", "x"), 1, mended)

		call := "\"toolCallId\":\"c\xff\\u0000\",\"name\":\"n\xff\\u0000\",\"title\":\"t\xff\",\"rawInput\":{\"k\":\"a\xff世\"}"
		id := send("acp", write(`"id":"broken","method":"session/request_permission","params":{"options":[{"kind":"allow_once","optionId":"y"}],"toolCall":{`+call+"}}")+
			"await broken\n"+write(`"method":"session/update","params":{"update":{"sessionUpdate":"tool_call_update","status":"completed",`+call+"}}"))
		r.completed(id, 1, "selected")
		for _, e := range r.follow(id, nil) {
			switch e.Type {
			case agora.EventToolCall:
				check.Contains(r, e.Text, mended)
			case agora.EventSettled:
				check.Contains(r, e.Ask.Call.Input, mended)
			}
		}
		r.failed(send("acp", write("\"id\":3,\"error\":{\"code\":1,\"message\":\"a\xff世\"}")+"sleep 100ms"), mended)
		r.failed(send("acp", `run printf 'a\377\344\270' >&2; sleep 0.02; printf '\226' >&2; kill $PPID`+"\nsleep 1h"), mended)
	})
}
