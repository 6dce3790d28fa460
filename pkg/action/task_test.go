package action_test

import (
	"context"
	"testing"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestTasksOnEverySurface(t *testing.T) {
	type args = map[string]any
	s := testkit.StartStore(t)
	ctx, w := t.Context(), s.Worker("n")
	env := action.Env{Store: s.Client("c"), Origin: func(context.Context) action.Origin { return action.Origin{Actor: "actor"} }}
	typed := func(line string) action.Reply { return check.Must(action.Command{Name: "agora"}.Run(ctx, env, line)) }
	tool := func(in args) (action.Reply, error) {
		env := env
		env.Surface = action.Tool
		return action.Call(ctx, env, in)
	}

	check.Contains(t, typed("list").Text, "`/agora create TITLE`")
	created := typed(`create --type implementation --priority high --project p "实现 DSH 适配器` + "\x1b[2J\"")
	task := created.Data.(agora.Task)
	short := action.ShortTaskID(task.ID)
	check.Contains(t, created.Text, "实现 DSH 适配器\n", "high", "by actor", "`/agora advance "+short+"`")
	check.Contains(t, typed("list --state active --project p").Text, short, "implement")

	participant := task.Team.Members[0].ParticipantID
	check.Must(tool(args{"action": "dispatch", "prompt": "p", "task_id": short}))
	outcome := testkit.Answer("ok")
	outcome.SessionID = "session-1"
	w.Finish(w.Claim(), outcome)
	check.Must(tool(args{"action": "attach_session", "task_id": short, "participant_binding_id": participant, "session_id": "session-1"}))
	check.Contains(t, typed("status "+short).Text, participant+"  session-1", "done    implement  1      dsh:n:default", "stage_entered")

	advance := args{"action": "advance", "task_id": task.ID, "visit": 1}
	check.Contains(t, check.Must(tool(advance)).Next, "/dashboard/tasks/"+task.ID+" ", "give your user the link")
	check.Fails(t, check.Err(tool(advance)), agora.ErrConflict, "visit 2")
	check.Fails(t, check.Err(tool(args{"action": "approve", "task_id": task.ID})), agora.ErrInvalid, "must be one of")

	for given, want := range map[any]string{"low": "low", 5: "high", -1: "low", 0: "normal"} {
		got := check.Must(tool(args{"action": "create", "title": "t", "priority": given})).Data.(agora.Task)
		if got.Priority != want || got.Type != "general" {
			t.Errorf("priority %v made a %s task of priority %s", given, got.Type, got.Priority)
		}
	}
	check.Contains(t, string(action.InputSchema()), `"priority":{"type":"string"`)
	for given, want := range map[any]int{"high": 50, "-7": -7, 9: 9} {
		check.Must(tool(args{"action": "dispatch", "prompt": "p", "priority": given}))
		if got := w.Claim().Priority; got != want {
			t.Errorf("priority %v made a dispatch of priority %d", given, got)
		}
	}
	for _, bad := range []any{"urgent", 101, true} {
		check.Fails(t, check.Err(tool(args{"action": "create", "title": "t", "priority": bad})), agora.ErrInvalid, "priority must be low")
	}
	check.Fails(t, check.Err(tool(args{"action": "show", "task_id": "task-"})), agora.ErrNotFound)

	posted := check.Must(action.CallEndpoint(ctx, env, "create", args{"title": "t", "type": "quick", "creator": "panel", "projectId": "q"}))
	check.Contains(t, check.Must(action.CallEndpoint(ctx, env, "task", args{"taskId": posted.Data.(agora.Task).ID})).Text, "quick", "by panel")
	if waiting := check.Must(action.CallEndpoint(ctx, env, "tasks", args{"awaitsHuman": true})).Data.([]agora.Task); len(waiting) != 1 || waiting[0].ID != task.ID {
		t.Errorf("waiting for a person: %v", waiting)
	}
	check.Must(s.Human(agora.RoleAdmin).TaskReject(ctx, agora.TaskDecideParams{TaskVisit: agora.TaskVisit{ID: task.ID}, Reason: "no tests"}))
	check.Contains(t, typed("task-decisions").Text, short+"  review  rejected  user:admin  no tests")
	check.Contains(t, typed("task-pause "+short).Text, "`/agora task-resume "+short+"`")
}
