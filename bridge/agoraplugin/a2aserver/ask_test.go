//go:build unix

package a2aserver

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
	"github.com/agora/agora/pkg/testkit/proc"
)

func testApproval(t *testing.T, s *site) {
	c, file := s.caller(t, rowToken), filepath.Join(s.Dir, "approved.txt")
	write := dsh.Escalate("echo yes >approved.txt")
	waiting := c.send("approval", dsh.Script(write, dsh.Say("Written.")))
	check.Is(t, waiting.Status.State, sdk.TaskStateInputRequired)
	link := regexp.MustCompile(regexp.QuoteMeta(s.url) + `/dashboard/approvals/(ask-[\w-]+)`).FindStringSubmatch(waiting.Status.Message.Parts[0].Text())
	if _, err := os.Stat(file); link == nil || !errors.Is(err, os.ErrNotExist) {
		t.Fatalf("the task is %s, and the file: %v", agora.ObjectOf(waiting), err)
	}

	proc.NewMachine(t).AddUser(agora.RoleAdmin, "--db", filepath.Join(s.Home, "storages", "a2a-context-map.store", "store.db"))
	human := testkit.SignIn(t, s.url, agora.RoleAdmin)
	ask, err := human.AskDecide(t.Context(), agora.AskDecideParams{ID: link[1], Verdict: agora.Allow})
	check.OK(t, err)
	check.Is(t, ask.Call.Input, write.Calls[0].Arguments)
	for _, err := range c.SubscribeToTask(t.Context(), &sdk.SubscribeToTaskRequest{ID: waiting.ID}) {
		if !errors.Is(err, sdk.ErrUnsupportedOperation) { // which says that it has ended already
			check.OK(t, err)
		}
	}
	task, err := c.GetTask(t.Context(), &sdk.GetTaskRequest{ID: waiting.ID})
	check.OK(t, err)
	check.Is(t, []any{task.Status.State, check.Read(t, file)}, []any{sdk.TaskStateCompleted, "yes\n"})
}

func testCallerApproves(t *testing.T, s *site) {
	c := s.caller(t, rowToken)
	check.Is(t, c.send("delegated", "Delegated. "+dsh.Script(dsh.Escalate("echo $((6*7))"), dsh.Say("Done."))).Status.State, sdk.TaskStateInputRequired)
	check.Is(t, c.send("delegated", "yes").Status.State, sdk.TaskStateCompleted)
	check.Contains(t, s.Model.LastRequest(t, "Delegated.").Texts("tool")[0], "42")
}
