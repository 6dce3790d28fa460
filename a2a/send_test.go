package a2a_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

// sendMessage returns the params of a send that does not wait, with further
// members of the message.
func sendMessage(messageID, members string) string {
	return fmt.Sprintf(`{%s,"message":{"messageId":%q,"role":"ROLE_USER",%s}}`, noWait, messageID, members)
}

func TestMessageBecomesThePromptAndComesBackWhole(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		const parts = `[{"text":" héllo\n","mediaType":"text/plain"},{"text":""},` +
			`{"data":{"n":12345678901234567890,"s":"a b"},"filename":"n.json","metadata":{"k":1}},{"text":"bye \n"}]`
		const metadata = `{"presentation_target":"elsewhere","big":12345678901234567890}`
		spaced := strings.Replace(parts, `"n":`, "\n \"n\" : ", 1)
		id := f.call("SendMessage", `{"metadata":{"session_id":"s"},`+sendMessage("m1",
			`"contextId":"slack/C1/17.5","parts":`+spaced+`,"metadata":`+metadata+`,"referenceTaskIds":["earlier"],"unknown":1`)[1:],
		).result().Get("task.id").Str

		d := f.worker.Claim()
		check.Is(t, d.Prompt, " héllo\n\n\n"+`{"n":12345678901234567890,"s":"a b"}`+"\nbye \n")
		check.Is(t, d.ContextID, "slack/C1/17.5")
		stored := gjson.ParseBytes(d.Metadata)
		check.Is(t, stored.Get("@keys").Raw, `["a2a"]`)
		check.Is(t, stored.Get("a2a.message_id").Str, "m1")
		check.Is(t, stored.Get("a2a.message_metadata").Raw, metadata)
		check.Is(t, stored.Get("a2a.request_metadata").Raw, `{"session_id":"s"}`)
		if strings.Contains(stored.Raw, "bye") {
			t.Errorf("the prompt is stored again in %s", stored.Raw)
		}

		task := f.onTask("GetTask", id).result()
		check.Is(t, task.Get("status.state").Str, "TASK_STATE_WORKING")
		check.Is(t, task.Get("history.0.parts").Raw, parts)
		check.Is(t, task.Get("history.0.referenceTaskIds").Raw, `["earlier"]`)
		check.Is(t, task.Get("metadata.big").Raw, "12345678901234567890")
		check.Is(t, task.Get("metadata.runtimeTargetRef").Str, coder)
		check.Is(t, f.call("GetTask", fmt.Sprintf(`{"id":%q,"historyLength":0}`, id)).result().Get("history").Exists(), false)
	})
}

func TestLongestPromptFitsInSeveralParts(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		long := strings.Repeat("界", agora.MaxPromptChars-2)
		task := f.call("SendMessage", sendMessage("m1", `"parts":[{"text":"`+long+`"},{"text":"!"}]`)).result().Get("task")
		check.Is(t, task.Get("history.0.parts.0.text").Str == long, true)
	})
}

func TestRepeatedMessageIsTheSameTask(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		first := f.submit("m1")
		f.worker.Complete(f.worker.Claim(), "once")
		again := f.call("SendMessage", send("m1")).result().Get("task")
		check.Is(t, again.Get("id").Str, first.Get("id").Str)
		check.Is(t, again.Get("contextId").Str, first.Get("contextId").Str)
		check.Is(t, again.Get("artifacts.0.parts.0.text").Str, "once")

		f.call("SendMessage", sendMessage("m1", `"parts":[{"text":"other"}]`)).refused(200, -32602, "message.messageId was used before")
		check.Is(t, len(f.dispatches()), 1)

		check.Is(t, f.submit("m2").Get("contextId").Str == first.Get("contextId").Str, false)
		f.as(f.store.ClientToken("beta")).submit("m1")
		check.Is(t, len(f.dispatches()), 3)
	})
}

func TestRouting(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		target := func(task gjson.Result) string { return task.Get("metadata.runtimeTargetRef").Str }
		for i, path := range []string{"", "/", "/a2a", "/a2a/"} {
			check.Is(t, target(f.at(path).submit(fmt.Sprint("default", i))), coder)
		}

		f.store.Worker("lab", "a", "b", "claw/main")
		const tenant, metadata = `"tenant":"dsh:lab:a"`, `"metadata":{"runtimeTargetRef":"dsh:lab:b"}`
		check.Is(t, target(f.submit("tenant", tenant)), "dsh:lab:a")
		check.Is(t, target(f.submit("name", `"tenant":"coder"`)), coder)
		check.Is(t, target(f.submit("metadata", tenant, metadata)), "dsh:lab:b")
		check.Is(t, target(f.call("SendMessage", sendMessage("message", `"parts":[{"text":"hi"}],`+metadata)).result().Get("task")), "dsh:lab:b")
		for i, path := range []string{"", "/", "/a2a", "/a2a/"} {
			check.Is(t, target(f.at("/agents/lab/claw%2Fmain"+path).submit(fmt.Sprint("url", i), tenant, metadata)), "dsh:lab:claw/main")
		}

		field := func(failure gjson.Result) string { return failure.Get("data.0.metadata.field").Str }
		check.Is(t, field(f.call("SendMessage", send("which")).refused(200, -32602, "metadata.runtimeTargetRef")), "metadata.runtimeTargetRef")
		check.Is(t, field(f.call("SendMessage", send("no agent", `"tenant":"dsh:lab:z"`)).refused(200, -32602, "lab")), "tenant")
		f.at("/agents/nowhere/a/").call("SendMessage", send("no node")).refused(200, -32602, "url names node nowhere")
		f.as(f.store.ClientToken("narrow", coder)).call("SendMessage", send("forbidden", tenant)).refused(403, -31403, "tenant must be")
	})
}

func TestOnlyOwnA2AWorkIsVisible(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		mine := f.submit("m1").Get("id").Str
		viaREST := func(key agora.Optional, metadata string) string {
			d, err := f.store.Client("alpha").DispatchCreate(t.Context(), agora.DispatchCreateParams{
				Request: agora.Request{Prompt: "hello", IdempotencyKey: key, ContextID: "context-m2", Metadata: agora.Object(metadata)},
			})
			check.OK(t, err)
			return d.ID
		}
		plain, malformed := viaREST("a2a:m2", ""), viaREST("", `{"a2a":{"message_id":"x","parts":[{"bytes":99}]}}`)
		stranger := f.as(f.store.ClientToken("beta"))
		for _, method := range []string{"GetTask", "CancelTask", "SubscribeToTask"} {
			stranger.onTask(method, mine).refused(200, -32001, "no task")
			f.at("/agents/box/other/").onTask(method, mine).refused(200, -32001, "no task")
			f.onTask(method, plain).refused(200, -32001, "no task")
			f.onTask(method, malformed).refused(200, -32001, "no task")
		}
		f.call("SendMessage", send("m2")).refused(200, -32602, "message.messageId")
		for _, d := range f.dispatches() {
			check.Is(t, d.Status, agora.Pending)
		}
		check.Is(t, f.at("/agents/box/coder/").onTask("GetTask", mine).result().Get("id").Str, mine)
	})
}

func TestTaskSaysWhyItHasNoAnswer(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		note := func(task gjson.Result) string { return task.Get("status.message.parts.0.text").Str }
		id := f.submit("m1").Get("id").Str
		d := f.worker.Claim()
		f.worker.Report(d, agora.Event{Type: agora.EventProgress, Progress: &agora.ProgressNote{Phase: "tests", Message: "running the tests"}})
		check.Is(t, note(f.onTask("GetTask", id).result()), "running the tests")

		f.worker.Fail(d, "exit status 3")
		task := f.onTask("GetTask", id).result()
		check.Is(t, task.Get("status.state").Str, "TASK_STATE_FAILED")
		check.Is(t, note(task), "exit status 3")
		check.Is(t, task.Get("artifacts").Raw, `[{"artifactId":"error","name":"Error","parts":[{"text":"exit status 3"}]}]`)

		f.store.Advance(time.Hour)
		waiting := f.submit("m2", `"tenant":"`+coder+`"`)
		check.Is(t, note(waiting), "Waiting for the agent's node to come online.")

		f.worker.Beat.Agents[0].AgentRef = "another"
		f.worker.Heartbeat()
		check.Is(t, note(f.onTask("GetTask", waiting.Get("id").Str).result()), "Waiting for a node to be started with the agent.")
	})
}

func TestAnswerCarriesItsEvidence(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		id := f.submit("m1").Get("id").Str
		_, err := f.store.Admin().DispatchComplete(t.Context(), agora.DispatchCompleteParams{
			Fence: f.worker.Claim().Fence(),
			Outcome: agora.Outcome{Status: agora.Completed, ResultEnvelope: &agora.Envelope{
				Schema: agora.EnvelopeSchema, Answer: "green",
				Claims:   []agora.Claim{{ID: "c", Statement: "tests pass", EvidenceIDs: []string{"e"}}},
				Evidence: []agora.Evidence{{ID: "e", Kind: "log"}},
			}},
		})
		check.OK(t, err)
		check.Is(t, f.onTask("GetTask", id).result().Get("artifacts.0").Raw, `{"artifactId":"result","name":"Result","parts":[{"text":"green"}],`+
			`"metadata":{"claims":[{"id":"c","statement":"tests pass","evidence_ids":["e"]}],"evidence":[{"id":"e","kind":"log"}]}}`)
	})
}

func TestTaskTakesNoSecondMessage(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		followUp := func(members string) reply {
			return f.call("SendMessage", sendMessage("m2", `"parts":[{"text":"more"}],`+members))
		}
		taskID := `"taskId":` + f.submit("m1").Get("id").Raw
		followUp(taskID).refused(200, -32004, "no taskId")
		followUp(taskID+`,"contextId":"other"`).refused(200, -32602, "message.contextId")
		followUp(`"taskId":"dispatch-none"`).refused(200, -32001, "dispatch-none")
		check.Is(t, len(f.dispatches()), 1)
	})
}

func TestBadInputIsRefusedInPlainJSON(t *testing.T) {
	parts := func(list string) string { return sendMessage("m", `"parts":`+list) }
	hi := func(members string) string { return sendMessage("m", `"parts":[{"text":"hi"}],`+members) }
	sends := []struct {
		params  string
		code    int
		mention string
	}{
		{`[]`, -32602, "params must be an object"},
		{`{}`, -32602, "message.messageId is required"},
		{send(strings.Repeat("m", 241)), -32602, "message.messageId is longer"},
		{send("m\n"), -32602, "message.messageId must be printable"},
		{`{"message":{"messageId":"m","role":"ROLE_AGENT"}}`, -32602, "message.role"},
		{parts(`[]`), -32602, "message.parts must hold 1 to 1000"},
		{parts(`[` + strings.Repeat(`{"text":"a"},`, 1000) + `{"text":"a"}]`), -32602, "message.parts must hold 1 to 1000"},
		{parts(`[{"text":" "}]`), -32602, "message.parts must hold some text"},
		{parts(`[{"text":1}]`), -32602, "message.parts.0.text must be a string"},
		{parts(`[{"text":"a"},null]`), -32602, "message.parts.1 must hold exactly one"},
		{parts(`[{"text":"a","data":1}]`), -32602, "message.parts.0 must hold exactly one"},
		{parts(`[{"text":"a"},{"raw":"iVBORw0KGgo=","mediaType":"image/png"}]`), -32005, `message.parts.1 is a file of type "image/png"`},
		{parts(`[{"raw":"aABpAA=="}]`), -32005, "application/octet-stream"},
		{parts(`[{"raw":"not base64"}]`), -32602, "message.parts.0.raw must be base64"},
		{parts(`[{"raw":"` + strings.Repeat("YWFh", agora.MaxPromptChars/3+1) + `"}]`), -32602, "message.parts is longer than"},
		{parts(`[{"text":"a"},{"url":"notes.txt"}]`), -32602, "message.parts.1.url must be an absolute URL"},
		{parts(`[{"text":"` + strings.Repeat("a", agora.MaxPromptChars+1) + `"}]`), -32602, "message.parts is longer than 200000"},
		{hi(`"contextId":"` + strings.Repeat("c", 257) + `"`), -32602, "message.contextId is longer"},
		{hi(`"metadata":[]`), -32602, "message.metadata must be an object"},
		{hi(`"metadata":{"a":"` + strings.Repeat("a", agora.MaxMetadataBytes) + `"}`), -32602, "metadata is larger"},
		{send("m", `"metadata":{"runtimeTargetRef":1}`), -32602, "metadata.runtimeTargetRef must be a string"},
		{send("m", `"configuration":{"historyLength":-1}`), -32602, "configuration.historyLength"},
	}
	bodies := []struct {
		body         string
		status, code int
		mention      string
	}{
		{``, 200, -32700, "not valid JSON"},
		{`{"jsonrpc":`, 200, -32700, "not valid JSON"},
		{`[` + rpc("SendMessage", send("m")) + `]`, 200, -32600, "body must be an object"},
		{`{"jsonrpc":"1.0","id":1,"method":"GetTask"}`, 200, -32600, "jsonrpc"},
		{`{"jsonrpc":"2.0","id":{},"method":"GetTask"}`, 200, -32600, "id must be"},
		{`{"jsonrpc":"2.0","id":1}`, 200, -32600, "method is required"},
		{`{"jsonrpc":"2.0","id":1,"method":"GetTask"}`, 200, -32602, "id is required"},
		{rpc("GetTask", `{}`), 200, -32602, "id is required"},
		{rpc("GetTask", `{"id":"x","historyLength":-1}`), 200, -32602, "historyLength"},
		{rpc("Frobnicate", `{}`), 200, -32601, "Frobnicate"},
		{strings.Repeat(" ", agora.MaxBodyBytes+1), 413, -32600, "body is larger"},
	}
	each(t, func(t *testing.T, f *fixture) {
		for _, c := range sends {
			f.call("SendMessage", c.params).refused(200, c.code, c.mention)
			f.call("SendStreamingMessage", c.params).refused(200, c.code, c.mention)
		}
		for _, c := range bodies {
			// Expect lets the server refuse a long body before it is sent.
			f.do(http.MethodPost, c.body, "Expect", "100-continue").refused(c.status, c.code, c.mention)
		}
		for _, contentType := range []string{"", "text/plain", "application/x-www-form-urlencoded"} {
			f.do(http.MethodPost, rpc("SendMessage", send("m")), "Content-Type", contentType).refused(415, -32600, "Content-Type")
		}
		check.Is(t, len(f.dispatches()), 0)

		info := f.onTask("GetTask", "dispatch-none").refused(200, -32001, "no task").Get("data").Raw
		check.Is(t, info, `[{"@type":"type.googleapis.com/google.rpc.ErrorInfo","domain":"a2a-protocol.org","reason":"TASK_NOT_FOUND"}]`)
	})
}

func TestVersionsContentTypesAndIDs(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		body := rpc("SendMessage", send("m1", noWait))
		for _, version := range []string{"", "0.3", "1.0", "1.0.1"} {
			f.do(http.MethodPost, body, "A2A-Version", version).result()
		}
		for _, version := range []string{"0.2", "1.1", "1.01", "2.0", "latest"} {
			f.do(http.MethodPost, body, "A2A-Version", version).refused(200, -32009, "speaks 1.0")
			f.at("?A2A-Version="+version).do(http.MethodPost, body, "A2A-Version", "").refused(200, -32009, version)
		}

		for _, contentType := range []string{"application/json; charset=utf-8", "application/a2a+json"} {
			f.do(http.MethodPost, body, "Content-Type", contentType).result()
		}
		for _, id := range []string{`"a"`, `12345678901234567890`, `null`} {
			check.Is(t, f.do(http.MethodPost, strings.Replace(body, `"id":7`, `"id":`+id, 1)).json().Get("id").Raw, id)
		}
	})
}

func TestTokenProblemsAreHTTPStatuses(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		node := f.as(f.store.NodeToken("box"))
		for _, method := range []string{"SendMessage", "SendStreamingMessage"} {
			for _, token := range []string{"", "not-a-token"} {
				r := f.as(token).call(method, send("m1"))
				r.refused(401, -31401, "token")
				check.Is(t, r.header.Get("WWW-Authenticate"), "Bearer")
			}
			node.call(method, send("m1")).refused(403, -31403, "client scope")
		}
		check.Is(t, len(f.dispatches()), 0)
	})
}

func TestProtoFieldNames(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		task := f.call("SendMessage", `{"configuration":{"return_immediately":true},
			"message":{"message_id":"m","context_id":"c","role":"ROLE_USER","parts":[{"text":"p"}]}}`).result()
		check.Is(t, task.Get("task.contextId").Str, "c")
	})
}
