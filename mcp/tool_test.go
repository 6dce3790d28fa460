package mcp_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"github.com/agora/agora/mcp"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

const (
	succeeded = false
	failed    = true
)

func TestEveryAction(t *testing.T) {
	each(t, func(t *testing.T, f *fixture, connect func() peer) {
		c := connect()
		listed, err := c.ListTools(t.Context(), mcpgo.ListToolsRequest{})
		check.OK(t, err)
		tool := listed.Tools[0]
		if len(listed.Tools) != 1 || tool.Name != "agora_task" || *tool.Annotations.ReadOnlyHint || tool.OutputSchema.Type != "object" {
			t.Fatalf("tools = %+v", listed.Tools)
		}
		published, err := json.Marshal(tool.InputSchema)
		check.OK(t, err)
		schema := compile(t, published)
		if schema.Validate(args{"action": "health", "colour": "red"}) == nil {
			t.Error("the schema allows unknown keys")
		}
		send := args{"action": "dispatch", "prompt": "add 2 and 2", "wait_seconds": 600, "presentation_mode": "silent"}
		check.OK(t, schema.Validate(send))

		if r := structured[agora.Health](c.call(args{"action": "health"})); !r.OK || r.Action != "health" || r.Data.Status != "ok" {
			t.Errorf("health = %+v", r)
		}
		for name, want := range map[string]string{"nodes": `[]`, "agents": `[]`, "dispatches": `{"dispatches":[],"next_cursor":null}`} {
			if got := structured[json.RawMessage](c.call(args{"action": name})).Data; string(got) != want {
				t.Errorf("empty %s = %s, want %s", name, got, want)
			}
		}

		worker := f.Worker("box", "coder")
		c.call(args{"action": "nodes"}).says(succeeded, "box", "online")
		c.call(args{"action": "agents"}).says(succeeded, "dsh:box:coder", "default")

		waiting := c.begin(t.Context(), request(send))
		claim := worker.Claim()
		worker.Complete(claim, "it is 4")
		for _, a := range []answer{<-waiting, c.call(args{"action": "dispatch_status", "dispatch_id": claim.ID[:20]})} {
			if d := a.says(succeeded, claim.ID, "completed", "it is 4").dispatch(); d.ID != claim.ID || d.Answer() != "it is 4" || d.IdempotencyKey == "" {
				t.Errorf("dispatch = %+v", d)
			}
		}

		broken := c.dispatch("break")
		worker.Fail(worker.Claim(), "disk full")
		c.call(args{"action": "wait", "dispatch_id": broken}).says(succeeded, "failed", "disk full")

		unwanted := c.dispatch("never mind")
		if d := c.call(args{"action": "cancel", "dispatch_id": unwanted}).dispatch(); d.Status != agora.Cancelled {
			t.Errorf("status after cancel = %s", d.Status)
		}
		c.call(args{"action": "dispatches"}).says(succeeded, claim.ID, broken, unwanted)

		c.call(args{"action": "dispatch", "promt": "x"}).says(failed, "promt is not a parameter")
		c.call([]string{"health"}).says(failed, "arguments must be an object")
		f.token = f.ClientToken("other")
		connect().call(args{"action": "dispatch_status", "dispatch_id": claim.ID}).says(failed)
	})
}

func TestLongestPrompt(t *testing.T) {
	each(t, func(t *testing.T, f *fixture, connect func() peer) {
		worker := f.Worker("box", "coder")
		prompt := strings.Repeat("<世", agora.MaxPromptChars/2) // < takes six bytes on the wire
		connect().dispatch(prompt)
		if worker.Claim().Prompt != prompt {
			t.Error("the prompt changed on its way")
		}
	})
}

func TestWaitThatRunsOutIsNotAnError(t *testing.T) {
	each(t, func(t *testing.T, f *fixture, connect func() peer) {
		f.Worker("box", "coder")
		f.opts.MaxWait = 50 * time.Millisecond
		c := connect()
		first := c.call(args{"action": "dispatch", "prompt": "slow", "wait_seconds": 600})
		id := first.dispatch().ID
		for _, a := range []answer{first, c.call(args{"action": "wait", "dispatch_id": id})} {
			r := structured[agora.Dispatch](a.says(succeeded, id, "pending", `action "wait"`))
			if r.Data.Status != agora.Pending || !strings.Contains(r.Next, id) {
				t.Errorf("structured result = %+v", r)
			}
		}
	})
}

func TestClientThatGivesUpLeavesTheDispatchRunning(t *testing.T) {
	each(t, func(t *testing.T, f *fixture, connect func() peer) {
		worker := f.Worker("box", "coder")
		c := connect()
		wait := args{"action": "wait", "dispatch_id": c.dispatch("slow")}
		ctx, giveUp := context.WithCancel(t.Context())
		waiting := c.begin(ctx, request(wait))
		held := <-f.held
		giveUp()
		<-waiting
		select {
		case <-held.Done():
		case <-time.After(mcp.DefaultMaxWait / 2):
			t.Error("the server went on waiting")
		}
		worker.Complete(worker.Claim(), "kept")
		c.call(wait).says(succeeded, "completed", "kept")
	})
}

func TestProgress(t *testing.T) {
	each(t, func(t *testing.T, f *fixture, connect func() peer) {
		worker := f.Worker("box", "coder")
		c := connect()
		notes := make(chan map[string]any, 100)
		c.OnNotification(func(n mcpgo.JSONRPCNotification) { notes <- n.Params.AdditionalFields })
		last := 0.0
		await := func(want string) {
			t.Helper()
			for note := range notes {
				if note["progressToken"] != "mine" || note["progress"].(float64) <= last {
					t.Fatalf("after progress %v came %v", last, note)
				}
				if last = note["progress"].(float64); strings.Contains(note["message"].(string), want) {
					return
				}
			}
		}

		req := request(args{"action": "dispatch", "prompt": "work", "wait_seconds": 600})
		req.Params.Meta = &mcpgo.Meta{ProgressToken: "mine"}
		waiting := c.begin(t.Context(), req)
		claim := worker.Claim()
		await(claim.ID)
		worker.Report(claim, agora.Event{Type: agora.EventProgress, Progress: &agora.ProgressNote{Phase: "building", Percent: new(40.0)}})
		await("building 40%")
		worker.Report(claim, agora.Event{Type: agora.EventToolCall, Tool: "\x1b[31mgrep"})
		await("using grep")
		worker.Complete(claim, "built")
		(<-waiting).says(succeeded, "completed", "built")
	})
}

func TestALongAnswerIsReadInWindows(t *testing.T) {
	each(t, func(t *testing.T, f *fixture, connect func() peer) {
		w := f.Worker("n")
		p, whole := connect(), "x"+strings.Repeat("字<", mcp.AnswerWindow/2)
		id := p.dispatch("p")
		w.Complete(w.Claim(), whole)
		read := p.call(args{"action": "wait", "dispatch_id": id}).says(false, "To read on").dispatch().Answer()
		for len(read) < len(whole) {
			more := p.call(args{"action": "dispatch_status", "dispatch_id": id, "offset": len(read)}).dispatch().Answer()
			if more == "" || len(more) > mcp.AnswerWindow {
				t.Fatalf("%d bytes at offset %d", len(more), len(read))
			}
			read += more
		}
		if read != whole {
			t.Error("the windows do not add up to the answer")
		}
	})
}
