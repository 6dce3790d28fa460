package a2a_test

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"

	old "github.com/a2aproject/a2a-go/a2a"
	oldclient "github.com/a2aproject/a2a-go/a2aclient"
	oldcard "github.com/a2aproject/a2a-go/a2aclient/agentcard"
	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// official03 returns a2a-go's 0.3 client, set up from the card.
func (p peer) official03() *oldclient.Client {
	p.t.Helper()
	card, err := oldcard.DefaultResolver.Resolve(p.t.Context(), p.url)
	check.OK(p.t, err)
	check.Is(p.t, card.SecuritySchemes["bearerAuth"].(old.HTTPAuthSecurityScheme).Scheme, "bearer")
	client, err := oldclient.NewFromCard(p.t.Context(), card, oldclient.WithJSONRPCTransport(&http.Client{Transport: bearer(p.token)}))
	check.OK(p.t, err)
	return client
}

func ask03(parts ...old.Part) *old.MessageSendParams {
	return &old.MessageSendParams{Message: old.NewMessage(old.MessageRoleUser, append(parts, old.TextPart{Text: "hello"})...)}
}

func describe03(event old.Event) string {
	switch e := event.(type) {
	case *old.Task:
		return "task " + string(e.Status.State)
	case *old.TaskStatusUpdateEvent:
		return fmt.Sprint(e.Status.State, " final=", e.Final)
	case *old.TaskArtifactUpdateEvent:
		return fmt.Sprint(e.Artifact.Parts[0].(old.TextPart).Text, " append=", e.Append, " last=", e.LastChunk)
	default:
		return fmt.Sprint(e)
	}
}

func TestLegacyClientSendsAndGets(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		client, request := f.official03(), ask03(
			old.DataPart{Data: map[string]any{"n": 1.0}},
			old.FilePart{File: old.FileURI{URI: "https://example.com/a.txt", FileMeta: old.FileMeta{Name: "a.txt", MimeType: "text/plain"}}},
			old.FilePart{File: old.FileBytes{Bytes: "aGk=", FileMeta: old.FileMeta{Name: "b.txt", MimeType: "text/plain"}}},
		)
		var worker sync.WaitGroup
		defer worker.Wait()
		worker.Go(func() { f.worker.Complete(f.worker.Claim(), "42") })
		result, err := client.SendMessage(t.Context(), request)
		check.OK(t, err)
		task := result.(*old.Task)
		check.Is(t, task.Status.State, old.TaskStateCompleted)
		check.Is(t, task.Artifacts[0].Parts, old.ContentParts{old.TextPart{Text: "42"}})
		request.Message.TaskID, request.Message.ContextID = task.ID, task.ContextID
		check.Is(t, task.History, []*old.Message{request.Message})

		again, err := client.GetTask(t.Context(), &old.TaskQueryParams{ID: task.ID})
		check.OK(t, err)
		check.Is(t, again, task)
		_, err = client.CancelTask(t.Context(), &old.TaskIDParams{ID: task.ID})
		check.Is(t, errors.Is(err, old.ErrTaskNotCancelable), true)

		card, err := client.GetAgentCard(t.Context())
		check.OK(t, err)
		check.Is(t, card.Skills[1].ID, coder)
	})
}

func TestLegacyClientStreams(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		var got []string
		for event, err := range f.official03().SendStreamingMessage(t.Context(), ask03()) {
			check.OK(t, err)
			if got = append(got, describe03(event)); len(got) == 1 {
				d := f.worker.Claim()
				f.worker.Report(d, text("a"), text("b"))
				f.worker.Complete(d, "ab")
			}
		}
		check.Is(t, got, []string{"task submitted", "working final=false", "a append=false last=false",
			"b append=true last=false", "ab append=false last=true", "completed final=true"})
	})
}

func TestLegacyClientResubscribesAndCancels(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		client, request := f.official03(), ask03()
		request.Config = &old.MessageSendConfig{Blocking: new(false)}
		result, err := client.SendMessage(t.Context(), request)
		check.OK(t, err)
		id := &old.TaskIDParams{ID: result.(*old.Task).ID}
		var got []string
		for event, err := range client.ResubscribeToTask(t.Context(), id) {
			check.OK(t, err)
			got = append(got, describe03(event))
			task, err := client.CancelTask(t.Context(), id)
			check.OK(t, err)
			check.Is(t, task.Status.State, old.TaskStateCanceled)
		}
		check.Is(t, got, []string{"task submitted", "canceled final=true"})
	})
}

func TestLegacyClientGetsItsPush(t *testing.T) {
	eachWithReceiver(t, func(t *testing.T, f *fixture, receiver *testkit.Receiver) {
		client, request := f.official03(), ask03()
		first := old.PushConfig{ID: "a", URL: receiver.URL, Token: "t", Auth: &old.PushAuthInfo{Schemes: []string{"Bearer"}, Credentials: "c"}}
		request.Config = &old.MessageSendConfig{Blocking: new(false), PushConfig: &first}
		result, err := client.SendMessage(t.Context(), request)
		check.OK(t, err)
		id := result.(*old.Task).ID
		second := &old.TaskPushConfig{TaskID: id, Config: old.PushConfig{ID: "b", URL: receiver.URL}}
		_, err = client.SetTaskPushConfig(t.Context(), second)
		check.OK(t, err)
		got, err := client.GetTaskPushConfig(t.Context(), &old.GetTaskPushConfigParams{TaskID: id, ConfigID: "b"})
		check.OK(t, err)
		check.Is(t, got, second)
		check.OK(t, client.DeleteTaskPushConfig(t.Context(), &old.DeleteTaskPushConfigParams{TaskID: id, ConfigID: "b"}))
		list, err := client.ListTaskPushConfig(t.Context(), &old.ListTaskPushConfigParams{TaskID: id})
		check.OK(t, err)
		check.Is(t, list, []*old.TaskPushConfig{{TaskID: id, Config: first}})

		f.worker.Complete(f.worker.Claim(), "42")
		pushed := gjson.Parse(receiver.Answer(http.StatusOK).Body)
		check.Is(t, pushed.Get("[kind,id,status.state,status.message.parts]").Raw, `["task","`+string(id)+`","completed",[{"kind":"text","text":"42"}]]`)
	})
}

func TestLegacyWire(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		id := f.call("SendMessage", `{`+noWait+`,"message":{"messageId":"m","role":"ROLE_USER",
			"parts":[{"text":"hi","mediaType":"text/plain"},{"data":[1]}]}}`).result().Get("task.id").Str
		f.worker.Fail(f.worker.Claim(), "no")
		for _, version := range []string{"", "0.3", "0.3.0", "1.0"} {
			task := f.do(http.MethodPost, rpc("tasks/get", `{"id":"`+id+`"}`), "A2A-Version", version).result()
			check.Is(t, task.Get("[kind,status.state,status.message.kind,status.message.role,history.0.role]").Raw, `["task","failed","message","agent","user"]`)
			check.Is(t, task.Get("history.0.parts").Raw, `[{"kind":"text","text":"hi"},{"kind":"data","data":{"value":[1]}}]`)
		}
		f.call("message/send", `{"message":{"parts":[{"text":1}]}}`).refused(200, -32602, "message.parts.0.text")
		check.Is(t, f.onTask("tasks/get", "dispatch-none").refused(200, -32001, "no task").Get("data.reason").Str, "TASK_NOT_FOUND")
	})
}

func TestSpellingsFromBeforeVersionOne(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		const params = `{"contextId":"top","configuration":{"blocking":false},"message":{"messageId":"m","role":"user","parts":[{"text":"p"}]}}`
		const shown = "[contextId,status.state,history.0.role]"
		check.Is(t, f.call("SendMessage", params).result().Get("task."+shown).Raw, `["top","TASK_STATE_SUBMITTED","ROLE_USER"]`)
		check.Is(t, f.rest("POST /message:send", params).ok().Get("task."+shown).Raw, `["top","TASK_STATE_SUBMITTED","ROLE_USER"]`)
		check.Is(t, f.call("message/send", params).result().Get(shown).Raw, `["top","submitted","user"]`)
		f.call("SendStreamingMessage", params).expect("task SUBMITTED")
		check.Is(t, len(f.dispatches()), 1)
	})
}
