package a2a_test

import (
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/postgres"
)

func TestMain(m *testing.M) { os.Exit(postgres.Tests{M: m}.Run()) }

const (
	createPush = "CreateTaskPushNotificationConfig"
	getPush    = "GetTaskPushNotificationConfig"
	listPushes = "ListTaskPushNotificationConfigs"
	deletePush = "DeleteTaskPushNotificationConfig"

	pushSecrets = `"token":"tok","authentication":{"scheme":"Bearer","credentials":"se cret"}`
)

func eachWithReceiver(t *testing.T, test func(*testing.T, *fixture, *testkit.Receiver)) {
	t.Parallel()
	testkit.EachStore(t, func(t *testing.T, store *testkit.Store) {
		test(t, setup(t, store), testkit.StartReceiver(t))
	}, testkit.AllowLocalPushes)
}

func sendWithPush(messageID, url string, atOnce bool) string {
	return send(messageID, fmt.Sprintf(`"configuration":{"returnImmediately":%t,"taskPushNotificationConfig":{"url":%q,%s}}`, atOnce, url, pushSecrets))
}

func pushParams(taskID, id, url string) string {
	return fmt.Sprintf(`{"taskId":%q,"id":%q,"url":%q,%s}`, taskID, id, url, pushSecrets)
}

func TestEveryEndingIsPushed(t *testing.T) {
	eachWithReceiver(t, func(t *testing.T, f *fixture, receiver *testkit.Receiver) {
		const answer = "\"quoted\"\n" + agora.PushTime
		for _, c := range []struct {
			state sdk.TaskState
			text  string
			end   func(id string)
		}{
			{sdk.TaskStateCompleted, answer, func(string) { f.worker.Complete(f.worker.Claim(), answer) }},
			{sdk.TaskStateFailed, "broke", func(string) { f.worker.Fail(f.worker.Claim(), "broke") }},
			{sdk.TaskStateCanceled, "cancelled by caller", func(id string) { f.onTask("CancelTask", id).result() }},
		} {
			id := f.call("SendMessage", sendWithPush(string(c.state), receiver.URL, true)).result().Get("task.id").Str
			c.end(id)
			got := receiver.Answer(http.StatusNoContent)
			check.Is(t, []string{got.Header.Get("Authorization"), got.Header.Get("A2A-Notification-Token")}, []string{"Bearer se cret", "tok"})
			var response sdk.StreamResponse
			check.OK(t, response.UnmarshalJSON([]byte(got.Body)))
			last := response.Event.(*sdk.TaskStatusUpdateEvent)
			check.Is(t, []any{string(last.TaskID), last.Status.State, last.Status.Message.Parts[0].Text()}, []any{id, c.state, c.text})
			check.Is(t, gjson.Get(got.Body, "statusUpdate.status.timestamp").Str, f.onTask("GetTask", id).result().Get("status.timestamp").Str)
		}
	})
}

func TestEachAskIsPushedAndThenTheEnd(t *testing.T) {
	eachWithReceiver(t, func(t *testing.T, f *fixture, receiver *testkit.Receiver) {
		next := func(path, want string) {
			t.Helper()
			got := receiver.Answer(http.StatusOK)
			check.Is(t, got.Path+gjson.Get(got.Body, "statusUpdate.status.[state,message.messageId,message.parts.0.text]").Raw, path+want)
		}
		asked := func(a agora.Ask) string {
			return string(agora.ObjectOf([]string{"TASK_STATE_INPUT_REQUIRED", a.ID, a.Prompt()}))
		}
		id := f.call("SendMessage", sendWithPush("m", receiver.URL+"/early", true)).result().Get("task.id").Str
		d := f.worker.Claim()
		f.worker.Ask(d, testkit.Permission("read", `{}`), agora.PolicyAllow) // nobody waits for this one
		question := f.worker.Ask(d, testkit.Question("Which colour?", "red", "blue"), "")
		next("/early", asked(question))

		permission := f.worker.Ask(d, testkit.Permission("bash", `{"command":"ls"}`), "")
		f.call("SendMessage", say("answer", "taskId", id, "red", noWait)).result()
		next("/early", asked(permission))
		f.call(createPush, pushParams(id, "late", receiver.URL+"/late")).result()
		next("/late", asked(permission))
		f.call(deletePush, pushParams(id, "late", receiver.URL)).result()

		f.worker.Complete(d, "done")
		next("/early", `["TASK_STATE_COMPLETED","`+id+`-push","done"]`)
	})
}

func TestATaskThatHasEndedIsPushed(t *testing.T) {
	eachWithReceiver(t, func(t *testing.T, f *fixture, receiver *testkit.Receiver) {
		id := f.submit("m").Get("id").Str
		f.worker.Complete(f.worker.Claim(), "done")
		for range 2 { // the repeat pushes nothing
			check.Is(t, f.call("SendMessage", sendWithPush("m", receiver.URL+"/sent", false)).result().Get("task.id").Str, id)
		}
		check.Is(t, receiver.Answer(http.StatusOK).Path, "/sent")
		f.call(createPush, pushParams(id, "", receiver.URL+"/created")).result()
		check.Is(t, receiver.Answer(http.StatusOK).Path, "/created")
	})
}

func TestAPushConfigUnderItsOlderNameIsKept(t *testing.T) {
	eachWithReceiver(t, func(t *testing.T, f *fixture, receiver *testkit.Receiver) {
		f.call("SendMessage", strings.Replace(sendWithPush("m", receiver.URL+"/old", true), "taskPush", "push", 1)).result()
		f.worker.Complete(f.worker.Claim(), "done")
		check.Is(t, receiver.Answer(http.StatusOK).Path, "/old")
	})
}

func TestALegacyConfigIsPushedALegacyTask(t *testing.T) {
	eachWithReceiver(t, func(t *testing.T, f *fixture, receiver *testkit.Receiver) {
		id := f.submit("m").Get("id").Str
		f.call("tasks/pushNotificationConfig/set", fmt.Sprintf(`{"taskId":%q,"pushNotificationConfig":{"url":%q,"token":"tok"}}`, id, receiver.URL)).result()
		f.worker.Complete(f.worker.Claim(), "done")
		got := receiver.Answer(http.StatusOK)
		check.Is(t, got.Header.Get("X-A2A-Notification-Token"), "tok")
		check.Is(t, gjson.Get(got.Body, "[kind,id,status.state,status.message.parts]").Raw, `["task","`+id+`","completed",[{"kind":"text","text":"done"}]]`)
		check.Is(t, gjson.Get(got.Body, "status.timestamp").Str, f.onTask("GetTask", id).result().Get("status.timestamp").Str)
	})
}

func TestPushConfigs(t *testing.T) {
	eachWithReceiver(t, func(t *testing.T, f *fixture, receiver *testkit.Receiver) {
		id := f.submit("m").Get("id").Str
		params := func(configID string) string { return pushParams(id, configID, receiver.URL) }
		for i := range agora.MaxPushesPerDispatch {
			f.call(createPush, params(strconv.Itoa(i))).result()
		}
		f.call(createPush, params("a/b")).refused(200, -32602, "limit")
		replaced := f.call(createPush, pushParams(id, "3", receiver.URL+"/new")).result()
		check.Is(t, replaced.Value(), gjson.Parse(pushParams(id, "3", receiver.URL+"/new")).Value())
		check.Is(t, f.call(getPush, params("3")).result().Raw, replaced.Raw)

		for _, method := range []string{createPush, getPush, listPushes, deletePush} {
			f.as(f.store.ClientToken("beta")).call(method, params("3")).refused(200, -32001, "no task")
			f.as(f.store.AdminToken).call(method, params("3")).refused(403, -31403, "only the caller")
			f.call(method, `{}`).refused(200, -32602, "taskId")
		}
		for _, configID := range []string{"3", "3", "a/b"} {
			f.call(deletePush, params(configID)).result()
		}
		f.call(deletePush, params("")).refused(200, -32602, "id is required")
		f.call(getPush, params("3")).refused(200, -32001, "no push config")

		token := ""
		for _, want := range []string{`["0","1","2","4","5"]`, `["6","7","8","9"]`} {
			page := f.call(listPushes, fmt.Sprintf(`{"taskId":%q,"pageSize":5,"pageToken":%q}`, id, token)).result()
			check.Is(t, page.Get("configs.#.id").Raw, want)
			token = page.Get("nextPageToken").Str
		}
		check.Is(t, token, "")
	})
}

func TestARefusedPushConfigStartsNoWork(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		url := `"url":"` + testkit.StartReceiver(t).URL
		for config, mention := range map[string]string{
			``:                  "url must be an http",
			`"url":"file:///x"`: "url must be an http",
			url + `"`:           "url leads to 127.0.0.1",
			strings.Replace(url, "//", "//u:p@", 1) + `"`:                     "url must not hold",
			url + "/" + strings.Repeat("x", 2048) + `"`:                       "url is longer",
			url + `","token":"a\r\nb: c"`:                                     "token must be printable",
			url + `","id":"\u0000"`:                                           "id must be printable",
			url + `","authentication":{"credentials":"c"}`:                    "authentication.scheme must be",
			url + `","authentication":{"scheme":"Bearer","credentials":"\n"}`: "authentication must be printable",
		} {
			f.call("SendMessage", send("m", `"configuration":{"taskPushNotificationConfig":{`+config+`}}`)).
				refused(200, -32602, "configuration.taskPushNotificationConfig."+mention)
		}
		check.Is(t, len(f.dispatches()), 0)
	})
}
