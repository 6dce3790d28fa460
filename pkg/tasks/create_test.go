package tasks_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestCreatingAndListingTasks(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		ctx, owner := t.Context(), s.Client("owner")
		keyed := agora.TaskCreateParams{Title: "0", Description: "你好\x00'; --", IdempotencyKey: "k"}
		first := check.Must(owner.TaskCreate(ctx, keyed))
		sameText(t, check.Must(owner.TaskCreate(ctx, keyed)).ID, first.ID)
		sameText(t, check.Must(owner.TaskGet(ctx, agora.IDParams{ID: first.ID})).Description, keyed.Description)
		gated, staffed := keyed, keyed
		gated.WorkflowOverride = &agora.Workflow{Stages: []agora.Stage{{ID: "execute", Gate: agora.Gate{Type: agora.GateApproval}}}}
		staffed.TeamOverride = &agora.Team{Members: []agora.TeamMember{{Role: "reviewer", AgentID: "user:member"}}}
		check.Fails(t, check.Err(owner.TaskCreate(ctx, gated)), agora.ErrConflict, first.ID)
		check.Fails(t, check.Err(owner.TaskCreate(ctx, staffed)), agora.ErrConflict, first.ID)
		keyed.Title = "another"
		check.Fails(t, check.Err(owner.TaskCreate(ctx, keyed)), agora.ErrConflict, first.ID)
		check.Must(owner.TaskPause(ctx, agora.TaskChangeParams{ID: first.ID}))
		check.Must(s.Client("other").TaskCreate(ctx, keyed))
		for i := range 3 {
			check.Must(owner.TaskCreate(ctx, agora.TaskCreateParams{Title: fmt.Sprint(i + 1), ProjectID: "free label"}))
		}

		for want, p := range map[string]agora.TaskListParams{
			"[[3 2] [1 0]]": {}, "[[3 2] [1]]": {ProjectID: "free label", State: agora.TaskActive},
			"[[0]]": {State: agora.TaskPaused}, "[[]]": {IDPrefix: "%"},
		} {
			var pages [][]string
			for p.Limit = 2; len(pages) == 0 || p.Cursor != ""; {
				page := check.Must(owner.TaskList(ctx, p))
				var titles []string
				for _, task := range page {
					titles, p.Cursor = append(titles, task.Title), task.NextCursor
				}
				pages = append(pages, titles)
			}
			sameText(t, pages, want)
		}
	})
}

func TestADamagedTaskIsNotTheCallersFault(t *testing.T) {
	s, ctx := testkit.StartStore(t), t.Context()
	id := check.Must(s.Admin().TaskCreate(ctx, agora.TaskCreateParams{Title: "t"})).ID
	db := check.Must(store.Open(ctx, s.Settings.DB, &store.Options{Beside: true}))
	defer db.Close()
	check.OK(t, db.Write(store.Cost{}, func(tx *store.Tx) error {
		tx.Exec(store.SQL(`UPDATE tasks SET body = ?`), []byte("{"))
		return nil
	}))
	for _, err := range []error{check.Err(s.Admin().TaskGet(ctx, agora.IDParams{ID: id})), check.Err(s.Admin().TaskList(ctx, agora.TaskListParams{}))} {
		check.Fails(t, agora.Public(err), agora.ErrInternal)
	}
}

func TestTasksAsThePlugin06SendsAndReadsThem(t *testing.T) {
	s := testkit.StartStore(t)
	ask := func(method, path, body, pick, want string) gjson.Result {
		t.Helper()
		request := check.Must(http.NewRequestWithContext(t.Context(), method, s.URL+"/api/tasks"+path, strings.NewReader(body)))
		request.Header.Set("Authorization", "Bearer "+s.AdminToken)
		response, err := http.DefaultClient.Do(request)
		check.OK(t, err)
		defer response.Body.Close()
		answer := gjson.ParseBytes(check.Must(io.ReadAll(response.Body)))
		check.Contains(t, fmt.Sprint(response.StatusCode, " ", answer.Get(pick).Raw), want)
		return answer
	}
	ask("GET", "?state=active&project_id=p", "", "@this", "200 []")
	task := ask("POST", "", `{"title":"t","type":"general","creator":"dsh","description":"","priority":"normal","locale":"zh-CN","project_id":null,
		"im_target":{"provider":"discord","conversation_ref":"c","visibility":"private"}}`,
		"[state,current_stage,project_id,error_detail,creator,im_target.provider]", `200 ["active","execute",null,null,"dsh","discord"]`)
	path := "/" + task.Get("id").Str
	ask("GET", "", "", "#.title", `200 ["t"]`)
	ask("GET", path+"/status", "", "[task.title,flow_log.#.event,progress_log,subtasks]", `200 ["t",["created","stage_entered"],[],[]]`)
	ask("GET", path+"/runtime-session-bindings", "", "@this", "200 []")
	participant := ask("GET", path+"/participant-bindings", "", "#.task_role", `200 ["executor"]`).Get("0.id").Str
	const binding = `{"runtime_provider":"dsh","runtime_session_ref":"s","runtime_actor_ref":null,"continuity_ref":"dsh:s","presence_state":"active","binding_reason":"runtime_node_dispatch"}`
	ask("PUT", path+"/runtime-session-bindings/"+participant, binding, "[continuity_ref,closed_at]", `200 ["dsh:s",null]`)
	ask("PUT", path+"/runtime-session-bindings/other", binding, "code", `404 "not_found"`)
	ask("POST", path+"/advance", `{"caller_id":"dsh"}`, "state", `200 "done"`)

	for fields, want := range map[string]string{
		`"type":"epic"`:                     `404 "there is no task type epic; the types are: brainstorm, coding`,
		`"priority":"urgent"`:               `400 "priority must be one of`,
		`"team_override":{"members":[]}`:    `400 "team_override.members must list`,
		`"workflow_override":{"stages":[]}`: `400 "workflow_override.stages must list`,

		`"workflow_override":{"stages":[{"id":"a"},{"id":"a"}]}`:                       `stages.1.id is also`,
		`"workflow_override":{"stages":[{"id":"a","reject_target":"b"},{"id":"b"}]}`:   `stages.0.reject_target must be`,
		`"workflow_override":{"stages":[{"id":"a","gate":{"type":"quorum"}}]}`:         `gate.required must be`,
		`"workflow_override":{"stages":[{"id":"a","gate":{"approver":"reviewer"}}]}`:   `gate.type must be`,
		`"workflow_override":{"stages":[{"id":"a","gates":{"type":"archon_review"}}]}`: `gates`,
	} {
		ask("POST", "", `{"title":"t",`+fields+`}`, "message", want)
	}
	ask("GET", "", "", "#", "200 1")
}
