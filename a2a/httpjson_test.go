package a2a_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

// rest makes an HTTP+JSON call, such as "GET /tasks".
func (p peer) rest(route, body string, headers ...string) reply {
	p.t.Helper()
	verb, path, _ := strings.Cut(route, " ")
	return p.at(path).do(verb, body, append([]string{"Accept", "application/json"}, headers...)...)
}

func (r reply) ok() gjson.Result {
	r.t.Helper()
	body := r.json()
	if r.status != http.StatusOK {
		r.t.Fatalf("reply is %d %s", r.status, body.Raw)
	}
	return body
}

func TestHTTPJSONIsServedUnderEveryBase(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.store.Worker("far", "claw/main")
		const claw = "dsh:far:claw/main"
		for base, target := range map[string]string{
			"/coder": coder, "/" + coder: coder, "/a2a/dsh:far:claw%2Fmain": claw,
			"/agents/box/coder": coder, "/agents/far/claw%2Fmain/a2a": claw, "/agents/far/claw%2Fmain/a2a/coder": claw,
		} {
			task := f.at(base).rest("POST /message:send", send(base, noWait)).ok().Get("task")
			check.Is(t, task.Get("metadata.runtimeTargetRef").Str, target)
			for _, at := range []string{base, "", "/a2a"} {
				check.Is(t, f.at(at).rest("GET /tasks/"+task.Get("id").Str, "").ok().Get("id").Str, task.Get("id").Str)
			}
		}
	})
}

func TestHTTPJSONReadsTheQuery(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		id := f.submit("m1", `"contextId":"12"`).Get("id").Str
		f.submit("m2")
		f.worker.Complete(f.worker.Claim(), "done")
		check.Is(t, f.rest("GET /tasks/"+id+"?history_length=0&id=other&unknown=1", "").ok().Get("[id,history]").Raw, `["`+id+`"]`)
		list := f.rest("GET /tasks?contextId=12&pageSize=7&includeArtifacts=true&pageToken=", "").ok()
		check.Is(t, list.Get("[totalSize,tasks.0.artifacts.0.parts.0.text]").Raw, `[1,"done"]`)
	})
}

func TestHTTPJSONStreamsBareFrames(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		id := f.submit("m1").Get("id").Str
		streams := []reply{
			f.rest("POST /message:stream", send("m1")),
			f.rest("GET /tasks/"+id+":subscribe", "", "Content-Type", ""),
			f.rest("POST /tasks/"+id+":subscribe", "", "Content-Type", ""),
		}
		f.rest("POST /tasks/"+id+":cancel", "{}").ok()
		for _, r := range streams {
			body, err := io.ReadAll(r.body)
			check.OK(t, err)
			var states []string
			for line := range strings.Lines(string(body)) {
				if data, ok := strings.CutPrefix(line, "data: "); ok {
					states = append(states, gjson.Get(data, "*.status.state").Str)
				}
			}
			check.Is(t, states, []string{"TASK_STATE_SUBMITTED", "TASK_STATE_CANCELED"})
		}
	})
}

func TestHTTPJSONStreamResumes(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		id := f.submit("m1").Get("id").Str
		d := f.worker.Claim()
		f.worker.Report(d, text("seen"), text("missed"))
		f.worker.Complete(d, "done")
		seen := f.call("SendStreamingMessage", send("m1")).expect("task SUBMITTED", "WORKING", `StreamText = "seen"`)[2].id
		rest, err := io.ReadAll(f.rest("GET /tasks/"+id+":subscribe", "", "Last-Event-ID", seen).body)
		check.OK(t, err)
		check.Is(t, []bool{strings.Contains(string(rest), "seen"), strings.Contains(string(rest), "missed")}, []bool{false, true})
	})
}

func TestErrorsAreAlikeOnBothBindings(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		done := f.submit("m1").Get("id").Str
		f.worker.Complete(f.worker.Claim(), "done")
		binaryFile := sendMessage("m", `"parts":[{"raw":"/wA=","mediaType":"image/png"}]`)
		onDone, huge := `{"id":"`+done+`"}`, send(strings.Repeat("m", 3<<20))
		for _, c := range []struct {
			method, params, route string
			headers               []string
			code, status          int
			grpc, reason          string
		}{
			{"GetTask", `{"id":"none"}`, "GET /tasks/none", nil, -32001, 404, "NOT_FOUND", "TASK_NOT_FOUND"},
			{"SubscribeToTask", `{"id":"none"}`, "GET /tasks/none:subscribe", nil, -32001, 404, "NOT_FOUND", "TASK_NOT_FOUND"},
			{"CancelTask", onDone, "POST /tasks/" + done + ":cancel", nil, -32002, 400, "FAILED_PRECONDITION", "TASK_NOT_CANCELABLE"},
			{"SubscribeToTask", onDone, "POST /tasks/" + done + ":subscribe", nil, -32004, 400, "FAILED_PRECONDITION", "UNSUPPORTED_OPERATION"},
			{"SendMessage", binaryFile, "POST /message:send", nil, -32005, 400, "INVALID_ARGUMENT", "CONTENT_TYPE_NOT_SUPPORTED"},
			{"ListTasks", `{}`, "GET /tasks", []string{"A2A-Version", "2.0"}, -32009, 400, "FAILED_PRECONDITION", "VERSION_NOT_SUPPORTED"},
			{"ListTasks", `{"pageSize":"x"}`, "GET /tasks?pageSize=x", nil, -32602, 400, "INVALID_ARGUMENT", "INVALID_PARAMS"},
			{"SendStreamingMessage", `{}`, "POST /message:stream", nil, -32602, 400, "INVALID_ARGUMENT", "INVALID_PARAMS"},
			{"SendMessage", `{]`, "POST /message:send", nil, -32700, 400, "INVALID_ARGUMENT", "PARSE_ERROR"},
			{"SendMessage", send("m"), "POST /message:send", []string{"Content-Type", "text/plain"}, -32600, 415, "INVALID_ARGUMENT", "INVALID_REQUEST"},
			{"SendMessage", huge, "POST /message:send", []string{"Expect", "100-continue"}, -32600, 413, "INVALID_ARGUMENT", "INVALID_REQUEST"},
			{"Frobnicate", `{}`, "GET /tasks/" + done + ":cancel", nil, -32601, 405, "UNIMPLEMENTED", "METHOD_NOT_FOUND"},
			{"GetExtendedAgentCard", `{}`, "GET /extendedAgentCard", []string{"Authorization", ""}, -31401, 401, "UNAUTHENTICATED", "UNAUTHENTICATED"},
			{"GetExtendedAgentCard", `{}`, "GET /extendedAgentCard", []string{"Authorization", "Bearer " + f.store.NodeToken("box")}, -31403, 403, "PERMISSION_DENIED", "UNAUTHORIZED"},
		} {
			byRPC := f.do(http.MethodPost, rpc(c.method, c.params), c.headers...).json().Get("error")
			r := f.rest(c.route, c.params, c.headers...)
			byREST := r.json().Get("error")
			check.Is(t,
				[]any{c.route, byRPC.Get("code").Int(), r.status, byREST.Get("code").Int(), byREST.Get("status").Str, byREST.Get("details.0.reason").Str},
				[]any{c.route, int64(c.code), c.status, int64(c.status), c.grpc, c.reason})
			check.Is(t, byREST.Get("details").Value(), byRPC.Get("data").Value())
			check.Is(t, byREST.Get("details.0.domain").Str, "a2a-protocol.org")
		}
		check.Is(t, f.rest("GET /tasks", "", "A2A-Version", "0.3").status, 400)
		check.Is(t, f.rest("PUT /tasks/x/pushNotificationConfigs", "").header.Get("Allow"), "POST, GET")
		check.Is(t, f.rest("GET /tasks/none", "", "Accept", "").header.Get("Content-Type"), "application/a2a+json")
		check.Is(t, len(f.dispatches()), 1)
	})
}

func TestLongHTTPJSONCallEndsInTheTaskOrBreaksOff(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		answered := f.rest("POST /message:send", send("m1")) // returns with the first keep-alive
		f.worker.Complete(f.worker.Claim(), "late")
		check.Is(t, answered.ok().Get("task.artifacts.0.parts.0.text").Str, "late")

		issued, err := f.store.Admin().CredentialIssue(t.Context(), agora.CredentialIssueParams{Client: "alpha"})
		check.OK(t, err)
		cut := f.as(issued.Token).rest("POST /message:send", send("m2"))
		_, err = f.store.Admin().CredentialRevoke(t.Context(), agora.CredentialParams{ID: issued.Credential.ID})
		check.OK(t, err)
		body, err := io.ReadAll(cut.body)
		check.Is(t, errors.Is(err, io.ErrUnexpectedEOF), true)
		check.Is(t, gjson.GetBytes(body, "error.code").Int(), 401)
		check.Is(t, gjson.GetBytes(body, "error.details.0.metadata.taskId").Str, f.worker.Claim().ID)
	})
}
