package a2a_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// listed checks the first messages of the tasks on a page, and their total.
func (p peer) listed(params, messageIDs string, total int64) gjson.Result {
	p.t.Helper()
	page := p.call("ListTasks", params).result()
	check.Is(p.t, page.Get("tasks.#.history.0.messageId").Raw, messageIDs)
	check.Is(p.t, page.Get("totalSize").Int(), total)
	return page
}

func TestListOrdersAndFilters(t *testing.T) {
	t.Parallel()
	testkit.EachStore(t, func(t *testing.T, store *testkit.Store) {
		f := setup(t, store)
		check.Is(t, f.call("ListTasks", `{}`).result().Raw, `{"tasks":[],"nextPageToken":"","pageSize":50,"totalSize":0}`)

		f.submit("done")
		done := f.worker.Claim()
		f.submit("failed")
		failed := f.worker.Claim()
		f.submit("working")
		f.worker.Claim()
		f.submit("waiting")
		store.Advance(time.Second)
		f.worker.Fail(failed, "no luck")
		store.Advance(time.Second)
		f.worker.Complete(done, "yes")

		all := f.listed(`{"status":"TASK_STATE_UNSPECIFIED"}`, `["done","failed","waiting","working"]`, 4)
		check.Is(t, all.Get("tasks.#.artifacts").Raw, `[]`)
		check.Is(t, all.Get("tasks.1.status.message.parts.0.text").Str, "no luck")
		whole := f.call("ListTasks", `{"includeArtifacts":true}`).result()
		check.Is(t, whole.Get("tasks.0").Raw, f.onTask("GetTask", done.ID).result().Raw)
		check.Is(t, whole.Get("tasks.#.artifacts.0.parts.0.text").Raw, `["yes","no luck"]`)
		f.listed(`{"historyLength":0}`, `[]`, 4)

		f.listed(`{"status":"TASK_STATE_WORKING"}`, `["working"]`, 1)
		f.listed(`{"status":"TASK_STATE_REJECTED"}`, `[]`, 0)
		f.listed(`{"context_id":"context-failed"}`, `["failed"]`, 1)
		f.listed(`{"contextId":"context-failed","status":"TASK_STATE_COMPLETED"}`, `[]`, 0)
		since := all.Get("tasks.1.status.timestamp").Time()
		after := func(at time.Time) string {
			return fmt.Sprintf(`{"statusTimestampAfter":%q}`, at.Format(time.RFC3339Nano))
		}
		f.listed(after(since), `["done","failed"]`, 2)
		f.listed(after(since.Add(time.Microsecond)), `["done"]`, 1)
	})
}

func TestListPagesHoldWhileTasksArrive(t *testing.T) {
	t.Parallel()
	testkit.EachStore(t, func(t *testing.T, store *testkit.Store) {
		f := setup(t, store)
		for i := range 5 {
			f.submit(fmt.Sprint(i))
		}
		next := func(page gjson.Result) string {
			return `{"pageSize":2,"pageToken":` + page.Get("nextPageToken").Raw + `}`
		}
		page := f.listed(`{"pageSize":2}`, `["4","3"]`, 5)
		check.Is(t, page.Get("pageSize").Int(), 2)
		f.submit("late")
		page = f.listed(next(page), `["2","1"]`, 6)
		page = f.listed(next(page), `["0"]`, 6)
		check.Is(t, page.Get("nextPageToken").Raw, `""`)
	})
}

func TestListHasOnlyTheCallersTasks(t *testing.T) {
	t.Parallel()
	testkit.EachStore(t, func(t *testing.T, store *testkit.Store) {
		f := setup(t, store)
		f.submit("box")
		beta := f.as(store.ClientToken("beta"))
		beta.submit("beta's")
		_, err := store.Connect(f.token).DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: agora.Request{Prompt: "not A2A"}})
		check.OK(t, err)
		store.Worker("lab", "coder")
		f.at("/agents/lab/coder").submit("lab")

		f.listed(`{}`, `["lab","box"]`, 2)
		f.listed(`{"pageSize":1}`, `["lab"]`, 2)
		f.at("/agents/box/coder").listed(`{}`, `["box"]`, 1)
		beta.listed(`{}`, `["beta's"]`, 1)
		beta.listed(`{"contextId":"context-box"}`, `[]`, 0)
		f.as(store.AdminToken).listed(`{}`, `["lab","beta's","box"]`, 3)
		f.as("unknown").call("ListTasks", `{"status":"TASK_STATE_REJECTED"}`).refused(401, -31401, "")
	})
}

func TestListRefusesBadInput(t *testing.T) {
	each(t, func(_ *testing.T, f *fixture) {
		for params, mention := range map[string]string{
			`{"pageSize":0}`:                   "pageSize must be from 1 to 100",
			`{"pageSize":101}`:                 "pageSize must be from 1 to 100",
			`{"pageToken":"12"}`:               "pageToken is not the nextPageToken",
			`{"status":"done"}`:                "status must be",
			`{"statusTimestampAfter":"today"}`: "statusTimestampAfter must be a time",
			`{"historyLength":-1}`:             "historyLength must not be negative",
			`{"contextId":"a\u0000"}`:          "contextId must be printable",
		} {
			f.call("ListTasks", params).refused(200, -32602, mention)
		}
	})
}
