package action_test

import (
	"testing"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestAnAgentNamedInAnotherParameterIsNotPassedOver(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		for _, key := range []string{"agents", "node_id"} {
			for _, name := range []string{"dispatch", "context_reset"} {
				_, err := action.Call(t.Context(), f.env, args{"action": name, "prompt": "p", "context_id": "c", key: "other"})
				refused(t, err, agora.ErrInvalid, key, "runtime_target_ref")
			}
		}
		check.Is(t, len(f.stored()), 0)
		check.Must(action.Call(t.Context(), f.env, args{"action": "dispatch", "prompt": "p", "agents": "", "node_id": nil}))
		check.Must(action.Call(t.Context(), f.env, args{"action": "dispatch", "prompt": "p", "agents": "other", "runtime_target_ref": "coder"}))
	})
}

func TestAnIDOfAnotherKindLeadsToItsActions(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		id := f.dispatch("p").DispatchID
		for _, c := range []struct {
			args args
			want string
		}{
			{args{"action": "status", "dispatch_id": id}, "dispatch_status"},
			{args{"action": "show", "task_id": id}, "dispatch_status"},
			{args{"action": "run_status", "run_id": id}, "dispatch_status"},
			{args{"action": "wait", "run_id": "1"}, "run_status"},
			{args{"action": "wait", "dispatch_id": "run-1"}, "run_status"},
			{args{"action": "cancel", "dispatch_id": "task-1"}, "show, status"},
		} {
			_, err := action.Call(t.Context(), f.env, c.args)
			refused(t, err, agora.ErrInvalid, c.want)
		}
		check.Must(action.Call(t.Context(), f.env, args{"action": "dispatch_status", "dispatch_id": id, "task_id": "task-1"}))
		check.Contains(t, run(f, action.Tasks, action.TasksInput{}).Text, `"dispatches"`)
	})
}

func TestAnUnknownKeyIsToldItsActionsParameters(t *testing.T) {
	_, err := action.Call(t.Context(), action.Env{}, args{"action": "cancel", "id": "x"})
	check.Is(t, agora.Public(err).Message, `id is not a parameter of action "cancel", which has: dispatch_id, reason`)
}
