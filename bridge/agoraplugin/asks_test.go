//go:build unix

package agoraplugin_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	mcpclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
)

// callerToken signs requests.
type callerToken string

func (token callerToken) RoundTrip(r *http.Request) (*http.Response, error) {
	signed := r.Clone(r.Context())
	signed.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(signed)
}

func (n *network) caller(t *testing.T) *client.Client {
	c, err := client.New(n.store.URL, string(n.token), nil)
	check.OK(t, err)
	return c
}

// send waits until the dispatch ends or asks.
func (n *network) send(t *testing.T, target string, limits agora.Limits, replies ...dsh.Reply) agora.Dispatch {
	t.Helper()
	request := agora.Request{RuntimeTargetRef: target, Prompt: dsh.Script(replies...), Limits: limits}
	d, err := n.caller(t).DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: request, WaitMS: 50_000})
	check.OK(t, err)
	return d
}

func (n *network) awaitEnd(t *testing.T, id string) (d agora.Dispatch) {
	t.Helper()
	eventually(t, "the dispatch ends", func() (holds bool, seen any) {
		var err error
		d, err = n.caller(t).DispatchGet(t.Context(), agora.DispatchGetParams{ID: id})
		check.OK(t, err)
		return d.Status.Terminal(), d
	})
	return d
}

// toolResults returns what the model was shown in a dispatch.
func (s *site) toolResults(t *testing.T, id string) string {
	t.Helper()
	return strings.Join(s.Model.LastRequest(t, "Dispatch: "+id).Texts("tool"), "\n")
}

var askColour = dsh.Script(dsh.Question("Which colour?", "red", "blue"), dsh.Say("Painted."))

func (n *network) testQuestionOverA2A(t *testing.T) {
	card, err := agentcard.DefaultResolver.Resolve(t.Context(), n.store.URL+"/agents/node-b/default")
	check.OK(t, err)
	c, err := a2aclient.NewFromCard(t.Context(), card, a2aclient.WithJSONRPCTransport(&http.Client{Transport: n.token}))
	check.OK(t, err)
	say := func(text string, task sdk.TaskID, conversation string, want sdk.TaskState) *sdk.Task {
		t.Helper()
		message := sdk.NewMessage(sdk.MessageRoleUser, sdk.NewTextPart(text))
		message.TaskID, message.ContextID = task, conversation
		result, err := c.SendMessage(t.Context(), &sdk.SendMessageRequest{Message: message})
		check.OK(t, err)
		if result.(*sdk.Task).Status.State != want {
			t.Fatalf("want %s, got %s", want, agora.ObjectOf(result))
		}
		return result.(*sdk.Task)
	}

	asked := say(askColour, "", "", sdk.TaskStateInputRequired)
	check.Contains(t, asked.Status.Message.Parts[0].Text(), "Which colour?", "red", "blue")
	check.Contains(t, string(agora.ObjectOf(say("blue", asked.ID, "", sdk.TaskStateCompleted).Artifacts[0])), "Painted.")
	check.Contains(t, n.b.toolResults(t, string(asked.ID)), `"selected":["blue"]`)

	asked = say(askColour, "", "as Hermes does", sdk.TaskStateInputRequired)
	if done := say("a warm grey", "", "as Hermes does", sdk.TaskStateCompleted); done.ID != asked.ID {
		t.Errorf("the answer to %s became the task %s", asked.ID, done.ID)
	}
	check.Contains(t, n.b.toolResults(t, string(asked.ID)), `"custom":"a warm grey"`)
}

func (n *network) testQuestionOverMCP(t *testing.T) {
	c, err := mcpclient.NewStreamableHttpClient(n.store.URL+"/mcp", transport.WithHTTPBasicClient(&http.Client{Transport: n.token}))
	check.OK(t, err)
	defer c.Close()
	_, err = c.Initialize(t.Context(), mcp.InitializeRequest{})
	check.OK(t, err)
	call := func(args object) string {
		t.Helper()
		args["wait_seconds"] = 50
		result, err := c.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "agora_task", Arguments: args}})
		check.OK(t, err)
		return mcp.GetTextFromContent(result.Content[0])
	}

	asked := call(object{"action": "dispatch", "runtime_target_ref": remote, "prompt": askColour})
	check.Contains(t, asked, "Which colour?", `action "reply"`)
	id := dispatchIn(t, asked)
	check.Contains(t, call(object{"action": "reply", "dispatch_id": id, "text": "1"}), "completed", "Painted.")
	check.Contains(t, n.b.toolResults(t, id), `"selected":["red"]`)
}

func (n *network) testApprovalByAHuman(t *testing.T) {
	human := testkit.SignIn(t, n.store.URL, agora.RoleAdmin)
	write := dsh.Escalate("echo once >>approved.txt")
	d := n.send(t, remote, agora.Limits{}, write, write, dsh.Say("done"))
	if d.Ask == nil || d.Waiting != agora.WaitNeedsApproval || d.Ask.Call.Input != write.Calls[0].Arguments {
		t.Fatalf("the dispatch is %s", agora.ObjectOf(d))
	}
	first, file := d.Ask.ID, filepath.Join(n.workspace, "approved.txt")
	_, refusal := n.caller(t).DispatchReply(t.Context(), agora.DispatchReplyParams{ID: d.ID, AskID: first, Text: "yes"})
	if _, err := os.Stat(file); refusal == nil || !errors.Is(err, os.ErrNotExist) {
		t.Fatalf("the caller's yes gave %v, and the file %v", refusal, err)
	}

	_, err := human.AskDecide(t.Context(), agora.AskDecideParams{ID: first, Verdict: agora.Allow})
	check.OK(t, err)
	eventually(t, "the same call is asked for again", func() (bool, any) {
		d, err = human.DispatchGet(t.Context(), agora.DispatchGetParams{ID: d.ID})
		return err == nil && d.Ask != nil && d.Ask.ID != first, d
	})
	_, err = human.AskDecide(t.Context(), agora.AskDecideParams{ID: d.Ask.ID, Verdict: agora.Deny, Comment: "once is enough"})
	check.OK(t, err)
	answer := n.awaitEnd(t, d.ID).Answer()
	if text, err := os.ReadFile(file); string(text) != "once\n" || answer != "done" {
		t.Errorf("the file has %q (%v), and the answer is %q", text, err, answer)
	}
	check.Contains(t, n.b.toolResults(t, d.ID), "rejected: once is enough")
}

func (n *network) testDeny(t *testing.T) {
	d := n.send(t, "other", agora.Limits{}, dsh.Escalate("echo $((6*7))"), dsh.Say("done"))
	if shown := n.b.toolResults(t, d.ID); d.Status != agora.Completed || !strings.HasPrefix(shown, "Error: the call was rejected") {
		t.Errorf("the dispatch is %s, and the model saw %q", d.Status, shown)
	}
}

func (n *network) testExpiry(t *testing.T) {
	d := n.awaitEnd(t, n.send(t, "dsh:node-a:default", agora.Limits{}, dsh.Escalate("true"), dsh.Say("done")).ID)
	check.Contains(t, n.a.toolResults(t, d.ID), "nobody decided on it in time")
}

func (n *network) testSteer(t *testing.T) {
	gate := n.b.Model.NewGate()
	waitForSteer := dsh.Bash("true")
	waitForSteer.Hold = gate.Name
	id := n.a.post(t, "dispatch", object{"runtimeTargetRef": remote, "prompt": dsh.Script(waitForSteer, dsh.Say("went on"))}).Get("id").Str
	gate.AwaitReached(t)
	n.a.post(t, "reply", object{"dispatchId": id, "text": "Turn left. " + dsh.Script(dsh.Say("turned left"))})
	session := n.b.web.Session(n.b.Model.LastRequest(t, "Dispatch: "+id).SessionID)
	eventually(t, "DSH has the steer", func() (bool, any) {
		history := session.History(t)
		return slices.ContainsFunc(history, func(e gjson.Result) bool { return strings.Contains(e.Raw, "Turn left.") }), history
	})
	gate.Release()
	picks(t, n.a.post(t, "wait", object{"dispatchId": id, "waitTimeoutMs": 120000}), "result.answer", `"turned left"`)
}

func (n *network) testLimits(t *testing.T) {
	costly := dsh.Bash("true")
	costly.Usage = &dsh.Usage{Input: 90, Output: 10}
	for reason, limits := range map[agora.FailureReason]agora.Limits{agora.FailTokenLimit: {MaxTokens: 150}, agora.FailToolCallLimit: {MaxToolCalls: 2}} {
		// It takes the subagent's spending to cross either, and nothing else ends the work.
		never := dsh.Reply{Hold: n.b.Model.NewGate().Name}
		delegate := dsh.Call("subagent", object{"description": "Help out", "prompt": dsh.Script(costly, costly, never)})
		d := n.send(t, remote, limits, delegate, never)
		if d.Failure == nil || d.Failure.Reason != reason || *d.ResultEnvelope.Usage.TotalTokens != 200 {
			t.Errorf("want %s, got %s", reason, agora.ObjectOf(d.Outcome))
		}
	}
}

// Node A runs one dispatch at a time.
func (n *network) testDispatchToOwnNode(t *testing.T) {
	const own = "dsh:node-a:default"
	inner := dsh.Call("agora_task", object{"action": "dispatch", "runtime_target_ref": own, "prompt": dsh.Script(dsh.Say("from the child")), "wait_seconds": 120})
	bySubagent := dsh.Call("subagent", object{"description": "Help out", "prompt": dsh.Script(inner, dsh.Say("ok")), "run_in_background": false})
	for _, call := range []dsh.Reply{inner, bySubagent} {
		parent := n.send(t, own, agora.Limits{}, call, dsh.Say("done"))
		picks(t, n.a.post(t, "dispatches", nil), "dispatches.0.[status,parent_dispatch_id]", `["completed","`+parent.ID+`"]`)
		if parent.Status != agora.Completed {
			t.Errorf("the parent is %s", agora.ObjectOf(parent.Outcome))
		}
	}
	user := n.a.web.NewSession(t).Prompt(t, dsh.Script(inner, dsh.Say("done")))
	picks(t, n.a.post(t, "dispatch-status", object{"dispatchId": dispatchIn(t, user.Results[0].Text)}), "[status,parent_dispatch_id]", `["completed"]`)
}
