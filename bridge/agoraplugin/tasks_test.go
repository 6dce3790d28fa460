//go:build unix

package agoraplugin_test

import (
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

func (n *network) testTasks(t *testing.T) {
	task := n.a.post(t, "create", object{"title": "Port the parser", "type": "implementation", "projectId": "parser"})
	id := task.Get("id").Str
	check.Contains(t, n.a.typed(t, "success", "/agora list --project parser"), "Port the parser")
	check.Contains(t, n.a.typed(t, "success", "/agora show "+id), "implementation")

	d := n.a.post(t, "dispatch", object{"runtimeTargetRef": remote, "prompt": "hi", "taskId": id, "waitTimeoutMs": 120000})
	picks(t, d, "status", `"completed"`)
	check.Contains(t, n.a.post(t, "status", object{"taskId": id}).Raw, d.Get("id").Str)

	if result := useTool(t, n.a.web.NewSession(t), object{"action": "advance", "task_id": id}); result.IsError {
		t.Fatalf("advance: %s", result.Text)
	}
	if stage := n.a.post(t, "task", object{"taskId": id}).Get("current_stage").Str; stage == task.Get("current_stage").Str {
		t.Errorf("the task is still at %q", stage)
	}
}
