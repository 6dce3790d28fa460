//go:build unix

package agoraplugin_test

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
	"github.com/agora/agora/pkg/testkit/proc"
)

const (
	remote      = "dsh:node-b:default"
	accessToken = "the-host-api-secret"
)

// network is one store and two DSH nodes. A shares the store's home and is given
// no token. B stands for another machine.
type network struct {
	machine   proc.Machine
	store     proc.Server
	token     callerToken // of a client that is neither node's
	a, b      *site
	workspace string // of B's agent "default"
}

func startNetwork(t *testing.T) *network {
	dsh.Node(t)
	n := &network{machine: proc.NewMachine(t)}
	n.store = n.machine.Serve("agora", "start", "--no-node")
	n.machine.AddUser(agora.RoleAdmin)
	var err error
	if n.workspace, err = filepath.EvalSymlinks(t.TempDir()); err != nil {
		t.Fatal(err)
	}
	token := func(words ...string) string {
		return gjson.Get(n.machine.Run(append(words, "--json")...), "token").Str
	}
	n.a = newSite(t, "AGORA_HOME="+n.machine.Home, "DSH_AGORA_NODE_ID=Node-A", "DSH_AGORA_API_TOKEN="+accessToken)
	n.a.configure(object{"askTimeoutMs": 1000})
	n.token = callerToken(token("agora", "tokens", "issue", "caller"))
	n.b = newSite(t, "AGORA_SERVER_URL="+n.store.URL, "AGORA_NODE_API_TOKEN="+token("agora", "node-credentials", "issue", "node-b"),
		"DSH_AGORA_NODE_ID=beaten-by-the-row", "AGORA_API_TOKEN=beaten-by-the-row")
	n.b.configure(object{
		"nodeId": "node-b", "apiToken": token("agora", "tokens", "issue", "b"), "commandName": "team", "maxConcurrent": 2, "nodeMetadata": object{"rack": 4},
		"requestTimeoutMs": 10000, "defaultCreator": "dsh", "dispatchPollIntervalMs": 2000, "dispatchRenewIntervalMs": 40000,
		"extensionSecurity": object{"requireSignedThirdParty": true},
		"runtimeAgents": []object{
			{"id": "default", "displayName": "General", "workspace": n.workspace, "roles": []string{"general"}, "capabilities": []string{"coding"}},
			{"id": "other", "model": "other-model", "allowedPresets": []string{"code"}, "permissions": "deny"},
		},
	})
	for _, s := range []*site{n.a, n.b} {
		s.boot(t)
		s.awaitSnapshot(t, "value.node.state", "online")
		s.awaitSnapshot(t, "value.imBridge.state", "connected")
	}
	return n
}

func TestTwoNodes(t *testing.T) {
	t.Parallel()
	n := startNetwork(t)
	t.Run("ModelOnAGetsAnAnswerFromB", n.testAcceptance)
	t.Run("RowsDescribeTheNodes", n.testInventory)
	t.Run("OnlyAllowedPresets", n.testPresets)
	t.Run("FailuresAreErrors", n.testFailures)
	t.Run("LongAnswerFitsDSH", n.testLongAnswer)
	t.Run("ContextContinuesUntilItIsReset", n.testContext)
	t.Run("ReplyIsSentOnceAfterTwoFailures", n.testChatReply)
	t.Run("PresentationModes", n.testPresentationModes)
	t.Run("CommandEvent", n.testCommandEvent)
	t.Run("Gateway", n.testGateway)
	t.Run("Tasks", n.testTasks)
	t.Run("Snapshot", n.testSnapshot)
	t.Run("HostAPIKeepsTheIDOfAWaitThatRanOut", n.testHostAPIWait)
	t.Run("HostAPIRefusals", n.testHostAPIRefusals)
	t.Run("QuestionOverA2A", n.testQuestionOverA2A)
	t.Run("QuestionOverMCP", n.testQuestionOverMCP)
	t.Run("HumanDecidesEachCall", n.testApprovalByAHuman)
	t.Run("PermissionsDeny", n.testDeny)
	t.Run("ApprovalExpires", n.testExpiry)
	t.Run("Steer", n.testSteer)
	t.Run("Limits", n.testLimits)
	t.Run("TokenBudgetStopsARun", n.testTokenBudgetStopsARun)
	t.Run("UnreportedUsageStaysNull", n.testUnreportedUsageStaysNull)
	t.Run("WhoCreatedATaskOrARun", n.testWhoCreatedATaskOrARun)
	t.Run("AgentWaitsForItsOwnNode", n.testDispatchToOwnNode)
	t.Run("ManualsSlashCommands", n.testManualsSlashCommands)
	t.Run("ManualsCommandLines", n.testManualsCommandLines)
	t.Run("TokensStayInside", n.testSecrets)
	t.Run("Panel", n.testPanel)
}

func (n *network) testAcceptance(t *testing.T) {
	answer := dsh.Say("REMOTE_AGORA_OK\n", `<agora-evidence>{"claims":[{"id":"c1","statement":"the folder is there","evidence_ids":["e1"]}],`,
		`"evidence":[{"id":"e1","kind":"command","label":"pwd"}]}</agora-evidence>`)
	answer.Usage = &dsh.Usage{Input: 120, Output: 30}
	result := useTool(t, n.a.web.NewSession(t), object{
		"action": "dispatch", "runtime_target_ref": remote, "prompt": dsh.Script(dsh.Bash("pwd"), answer), "wait_seconds": 120,
	})
	check.Contains(t, result.Text, "Status:     completed", remote, "Answer:\nREMOTE_AGORA_OK")
	id := dispatchIn(t, result.Text)

	check.Contains(t, n.a.typed(t, "success", "/agora dispatch-status "+id), remote, "REMOTE_AGORA_OK", "- prompt_accepted 25%", "- response_completed 90%",
		"c1: the folder is there [e1]", "e1 (command): pwd", "120 input tokens, 30 output tokens", "1 tool calls")
	picks(t, n.a.post(t, "dispatch-progress", object{"dispatchId": id}), "#.phase",
		`["claimed","session_ready","prompt_accepted","response_started","response_completed","finalizing"]`)
	picks(t, n.a.post(t, "dispatch-status", object{"dispatchId": id}), "[owner,metadata]", `["client:dsh-node-a",null]`)
	check.Contains(t, strings.Join(n.b.Model.LastRequest(t, id).Texts("tool"), ""), n.workspace)
}

func (n *network) testPresets(t *testing.T) {
	check.Contains(t, n.a.typed(t, "error", "/agora dispatch --to other --preset cordis --wait 120 hi"), "allowedPresets")
	id := dispatchIn(t, n.a.typed(t, "success", "/agora dispatch --to other --preset code --wait 120 hi"))
	if tools := n.b.Model.LastRequest(t, id).Tools; !slices.Equal(tools, []string{"run_code"}) {
		t.Errorf("the model was offered %q", tools)
	}
}

func (n *network) testInventory(t *testing.T) {
	nodes := n.b.post(t, "nodes", nil)
	picks(t, nodes, "#.[node_id,capacity.max_concurrent,workspaces]", `[["node-a",1,["default"]],["node-b",2,["default","other"]]]`)
	picks(t, nodes, "0.agents.0.capabilities", `["session.cancel","session.create","session.prompt","session.resume"]`)
	check.Contains(t, n.b.typed(t, "success", "/team agents"), "dsh:node-a:default", "coding", "General, general", "other-model")
	check.Contains(t, n.b.typed(t, "success", "/team"), "Usage: /team", "dashboard")
	check.Contains(t, n.a.typed(t, "success", "/agora dashboard"), n.store.URL+"/dashboard/")
	picks(t, gjson.Parse(n.machine.Run("agora", "nodes", "--json")), "1.[metadata,bots.#.bot_ref]", `[{"rack":4},["helper"]]`)

	id := dispatchIn(t, n.a.typed(t, "success", "/agora dispatch --to other --wait 120 "+dsh.Script(dsh.Bash("pwd"), dsh.Say("ok"))))
	if asked := n.b.Model.LastRequest(t, id); asked.Model != "other-model" || !strings.Contains(strings.Join(asked.Texts("tool"), ""), n.b.Dir) {
		t.Errorf("agent other ran %s in %q", asked.Model, asked.Texts("tool"))
	}
}

func (n *network) testFailures(t *testing.T) {
	failed := n.a.post(t, "dispatch", object{"runtimeTargetRef": remote, "prompt": dsh.Script(dsh.Reply{Fail: "out of credit"}), "waitTimeoutMs": 120000})
	check.Contains(t, n.a.typed(t, "error", "/agora dispatch-status "+failed.Get("id").Str), "failed", "out of credit")
	check.Contains(t, n.a.typed(t, "error", "/agora approve task-1"), "not a verb", "Usage: /agora")
	if result := useTool(t, n.a.web.NewSession(t), object{"action": "approve"}); !result.IsError || !strings.Contains(result.Text, "action must be one of") {
		t.Errorf("approve gave %+v", result)
	}
}

func (n *network) testLongAnswer(t *testing.T) {
	n.b.Model.Answer(func(dsh.Request) dsh.Reply { return dsh.Say(strings.Repeat("a line\n", 10_000)) })
	defer n.b.Model.Answer(func(dsh.Request) dsh.Reply { return dsh.Say("ok") })
	result := useTool(t, n.a.web.NewSession(t), object{"action": "dispatch", "runtime_target_ref": remote, "prompt": "go on", "wait_seconds": 120})
	if lines := strings.Count(result.Text, "a line\n"); lines != 32768/7 || !strings.HasSuffix(result.Text, "offset 32768.") {
		t.Errorf("the model saw %d lines, and then %q", lines, result.Text[max(0, len(result.Text)-300):])
	}
}

func (n *network) testContext(t *testing.T) {
	remembers := func(word string) bool {
		id := dispatchIn(t, n.a.typed(t, "success", "/agora dispatch --wait 120 --context talk --to "+remote+" "+word))
		return n.b.Model.LastRequest(t, id).Saw("tangerine")
	}
	remembers("tangerine")
	if !remembers("second") {
		t.Error("the second message did not see the first")
	}
	check.Contains(t, n.a.typed(t, "success", "/agora context-reset talk"), "starts afresh")
	if remembers("third") {
		t.Error("the context was not reset")
	}
}

func (n *network) chatSession(t *testing.T) dsh.Session {
	session := n.a.web.NewSession(t)
	session.Command(t, "/chat join")
	return session
}

func (n *network) deliveriesOf(id string) gjson.Result {
	return gjson.Get(n.machine.Run("agora", "deliveries", "--json"), `deliveries.#(dispatch_id=="`+id+`")#`)
}

func (n *network) awaitDelivered(t *testing.T, id string) gjson.Result {
	t.Helper()
	eventually(t, "the reply is delivered", func() (bool, any) {
		all := n.deliveriesOf(id)
		return all.Get("0.status").Str == string(agora.DeliveryDelivered), all
	})
	return n.deliveriesOf(id)
}

func (n *network) testChatReply(t *testing.T) {
	n.b.chat(t, "fail 2")
	source := n.chatSession(t)
	result := useTool(t, source, object{"action": "dispatch", "runtime_target_ref": remote, "prompt": dsh.Script(dsh.Say("REMOTE_CHAT_OK")), "wait_seconds": 120})
	id := dispatchIn(t, result.Text)
	picks(t, n.awaitDelivered(t, id), "#.[attempt,receipt.provider_message_refs]", `[[3,["post-3"]]]`)

	sends, key := n.b.chat(t, "sends "+id), `"agora:`+id+`:result"`
	picks(t, sends, "#.[idempotency_key,posted]", "[["+key+",false],["+key+",false],["+key+",true]]")
	picks(t, sends, "2.[provider,bot_ref,conversation_ref,thread_ref,text]", `["discord","helper","general","thread-1","REMOTE_CHAT_OK"]`)
	picks(t, n.a.chat(t, "sends "+id), "#", "0")
	picks(t, n.a.post(t, "dispatch-status", object{"dispatchId": id}), "[status,attempt,metadata]", `["completed",1,{"source_session_id":"`+source.ID+
		`","presentation_target":{"mode":"destination_bot","provider":"discord","conversation_ref":"general","thread_ref":"thread-1","reply_to_message_ref":null,"source_bot_ref":"source"}}]`)
}

func (n *network) testPresentationModes(t *testing.T) {
	source := n.chatSession(t)
	for mode, want := range map[string]struct{ stored, deliveries string }{"silent": {"", "0"}, "source_bot": {`"source_bot"`, "0"}, "": {`"destination_bot"`, "1"}} {
		d := n.a.post(t, "dispatch", object{"runtimeTargetRef": remote, "prompt": "hi", "sourceSessionId": source.ID, "presentationMode": mode, "waitTimeoutMs": 120000})
		picks(t, d, "status", `"completed"`)
		picks(t, d, "metadata.presentation_target.mode", want.stored)
		picks(t, n.deliveriesOf(d.Get("id").Str), "#", want.deliveries)
	}
}

func (n *network) testCommandEvent(t *testing.T) {
	event := object{
		"protocol": "dsh-agora.command-adapter/v1", "idempotency_key": "event-1", "input": "dispatch --to " + remote + " hi", "actor_ref": "user-1",
		"provider": "discord", "conversation_ref": "ops", "thread_ref": nil, "reply": object{"enabled": true}, "metadata": object{"from": "test"},
	}
	first := n.a.post(t, "command-event", event)
	picks(t, first, "[protocol,idempotency_key,result.kind,delivery]",
		`["dsh-agora.command-adapter/v1","event-1","success",{"sent":true,"provider_message_refs":["post-1"]}]`)
	picks(t, n.a.post(t, "command-event", event), "@this", first.Raw)
	picks(t, n.a.chat(t, "sends command:event-1"), "#.conversation_ref", `["ops"]`)
	id := dispatchIn(t, first.Get("result.text").Str)
	picks(t, n.awaitDelivered(t, id), "#.payload.target.conversation_ref", `["ops"]`)

	n.a.chat(t, "fail 1")
	event["idempotency_key"], event["input"] = "event-2", "health"
	unsent := n.a.post(t, "command-event", event)
	picks(t, unsent, "[result.kind,delivery.sent]", `["success",false]`)
	check.Contains(t, unsent.Get("delivery.reason").Str, "the chat is down")
}

func (n *network) testGateway(t *testing.T) {
	results := n.a.chat(t, "type dispatch --to "+remote+" hi")
	picks(t, results, "#.kind", `["success"]`)
	picks(t, n.awaitDelivered(t, dispatchIn(t, results.Get("0.text").Str)), "#.payload.target.conversation_ref", `["direct"]`)
	picks(t, n.a.chat(t, "type nonsense"), "#.kind", `["error"]`)
}

func (n *network) testSnapshot(t *testing.T) {
	snapshot := n.a.post(t, "snapshot", nil)
	picks(t, snapshot, "[serverUrl,command,node.nodeId]", `["`+n.store.URL+`","/agora","node-a"]`)
	picks(t, snapshot, "im", `{"state":"connected","service":"dshImCommandGateway","protocol":"dsh-im.command-gateway/v1"}`)
	picks(t, snapshot, "imBridge", `{"state":"connected","service":"dshImBridge","protocol":"dsh-im.bridge/v1"}`)
	picks(t, snapshot, "commandAdapter", `{"state":"ready","protocol":"dsh-agora.command-adapter/v1"}`)
	if snapshot.Get("node.lastHeartbeatAt").Time().IsZero() {
		t.Errorf("node = %s", snapshot.Get("node"))
	}
	picks(t, n.a.post(t, "command", object{"input": "im", "context": object{"actorId": "user-1"}}), "@this",
		`{"kind":"success","text":"im: connected (dsh-im.command-gateway/v1)\nimBridge: connected (dsh-im.bridge/v1)\ncommandAdapter: ready (dsh-agora.command-adapter/v1)"}`)
}

func (n *network) testHostAPIWait(t *testing.T) {
	gate := n.b.Model.NewGate()
	waited := n.a.post(t, "dispatch", object{"runtimeTargetRef": remote, "prompt": dsh.Script(dsh.Reply{Hold: gate.Name}), "idempotencyKey": "slow", "waitTimeoutMs": 50})
	gate.AwaitReached(t)
	picks(t, n.a.post(t, "cancel", object{"dispatchId": waited.Get("id").Str}), "status", `"cancelled"`)
	gate.AwaitDropped(t)
}

func (n *network) testHostAPIRefusals(t *testing.T) {
	const proxied, bearer = "X-Forwarded-For: 192.0.2.1", "Authorization: Bearer " + accessToken
	for _, c := range []struct {
		site       *site
		name, body string
		headers    []string
		status     int
		code       string
	}{
		{n.a, "health", "", []string{"Host: rebound.example"}, 403, "forbidden"},
		{n.a, "health", "", []string{"Origin: https://other.example"}, 403, "forbidden"},
		{n.a, "health", "{}", []string{"Content-Type: text/plain"}, 415, "unsupported-media-type"},
		{n.a, "health", "", []string{proxied}, 403, "forbidden"},
		{n.a, "health", "", []string{"Host: 192.0.2.1"}, 403, "forbidden"},
		{n.a, "health", "", []string{proxied, bearer + "x"}, 403, "forbidden"},
		{n.a, "health", "", []string{proxied, bearer, "Host: dsh.example"}, 200, ""},
		{n.b, "health", "", []string{proxied, "Authorization: Bearer"}, 403, "forbidden"}, // B has no token
		{n.a, "rest", `{"method":"GET","path":"tasks"}`, []string{proxied}, 403, "forbidden"},
		{n.a, "rest", `{"method":"GET","path":"tasks"}`, []string{"Origin: https://other.example"}, 403, "forbidden"},
		{n.a, "rest", `{"method":"GET","path":"tasks"}`, nil, 200, ""},
		{n.a, "approve", "", nil, 404, "not-found"},
		{n.a, "health", "{", nil, 400, "bad-json"},
		{n.a, "health", "[]", nil, 400, "bad-json"},
		{n.a, "dispatch", "{}", nil, 400, "bad-request"},
		{n.a, "dispatch", `{"prompt":"p","sourceSessionId":1}`, nil, 400, "bad-request"},
		{n.a, "command-event", `{"protocol":"dsh-agora.command-adapter/v1","input":"health","actor_ref":"u"}`, nil, 400, "bad-request"},
		{n.a, "dispatch", `{"prompt":"` + strings.Repeat("x", 1<<20) + `"}`, nil, 413, "body-too-large"},
		{n.a, "dispatch-status", `{"dispatchId":"none"}`, nil, 502, "upstream-error"},
	} {
		status, reply := c.site.request(t, http.MethodPost, c.name, c.body, c.headers...)
		if status != c.status || reply.Get("error.code").Str != c.code || reply.Get("ok").Bool() != (c.code == "") {
			t.Errorf("%s %.40s %q: %d %s; want %d %s", c.name, c.body, c.headers, status, reply, c.status, c.code)
		}
	}
	if status, reply := n.a.request(t, http.MethodGet, "snapshot", ""); status != http.StatusMethodNotAllowed {
		t.Errorf("GET: %d %s", status, reply)
	}
}

func (n *network) testSecrets(t *testing.T) {
	var seen strings.Builder
	for _, s := range []*site{n.a, n.b} {
		turn := s.web.NewSession(t).Prompt(t, dsh.Script(dsh.Bash("env"), dsh.Say("done")))
		check.Contains(t, turn.Results[0].Text, "DSH_HOME=")
		for _, request := range s.Model.Requests() {
			seen.WriteString(request.Body.Raw)
		}
		seen.WriteString(s.web.Stdout.String() + s.web.Stderr.String() + s.post(t, "snapshot", nil).Raw + s.post(t, "nodes", nil).Raw)
	}
	seen.WriteString(n.machine.Run("agora", "nodes", "--json"))
	for _, secret := range []string{"agora_admin_", "agora_client_", "agora_node_", accessToken, "the-bot-secret"} {
		if strings.Contains(seen.String(), secret) {
			t.Errorf("%s reached a model, a log or a reply", secret)
		}
	}
}
