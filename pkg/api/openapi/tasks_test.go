package openapi_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func moveTasks(t *testing.T, s agora.Service, session testkit.Session, serverURL string) {
	ctx, human := t.Context(), session.At(serverURL)
	task := check.Must(s.TaskCreate(ctx, agora.TaskCreateParams{
		Title: "t", Priority: "high", ProjectID: "p", IMTarget: &agora.IMTarget{Provider: "discord"}, Control: details,
		TeamOverride: &agora.Team{Members: []agora.TeamMember{{Role: "r", AgentID: "a"}}},
		WorkflowOverride: &agora.Workflow{Stages: []agora.Stage{
			{ID: "a"},
			{ID: "b", Gate: agora.Gate{Type: agora.GateApproval, Approver: "r"}},
			{ID: "c", Gate: agora.Gate{Type: agora.GateArchonReview}},
			{ID: "d", Gate: agora.Gate{Type: agora.GateQuorum, Required: 2}},
		}},
	}))
	id, at, change := agora.IDParams{ID: task.ID}, agora.TaskVisit{ID: task.ID}, agora.TaskChangeParams{ID: task.ID, Reason: "r"}
	check.Must(s.DispatchCreate(ctx, agora.DispatchCreateParams{Request: agora.Request{Prompt: "p", TaskID: agora.Optional(task.ID)}}))
	check.Must(s.TaskPause(ctx, change))
	check.Must(s.TaskResume(ctx, change))
	check.Must(s.TaskUnblock(ctx, change))
	check.Must(s.TaskAdvance(ctx, agora.TaskAdvanceParams{TaskVisit: agora.TaskVisit{ID: task.ID, Visit: 1}, NextStageID: "b"}))
	check.Must(human.TaskReject(ctx, agora.TaskDecideParams{TaskVisit: at, Reason: "r"}))
	check.Must(human.TaskApprove(ctx, agora.TaskDecideParams{TaskVisit: at, Comment: "c"}))
	for _, spec := range []*route.Spec{route.TaskArchonReject.Spec, route.TaskArchonApprove.Spec} {
		answer, err := session.HTTP.Post(serverURL+spec.URL(&agora.TaskDecideParams{TaskVisit: at}), route.JSON, strings.NewReader(`{"reviewer_id":"r"}`))
		if err != nil || answer.Body.Close() != nil || answer.StatusCode != http.StatusOK {
			t.Errorf("%s = %+v, %v", spec.Name, answer, err)
		}
	}
	check.Must(human.TaskConfirm(ctx, agora.TaskConfirmParams{TaskVisit: at, Vote: agora.VoteApprove}))
	check.Must(s.SessionBind(ctx, agora.SessionBindParams{
		TaskID: task.ID, ParticipantID: task.Team.Members[0].ParticipantID, BoundSession: agora.BoundSession{RuntimeProvider: "dsh", RuntimeSessionRef: "s"},
	}))
	check.Must(s.TaskList(ctx, agora.TaskListParams{State: agora.TaskActive, ProjectID: "p", AwaitsHuman: true}))
	check.Must(s.TaskCancel(ctx, change))
	check.Must(s.TaskGet(ctx, id))
	check.Must(s.TaskStatus(ctx, id))
	check.Must(s.TaskLog(ctx, agora.TaskLogParams{ID: task.ID}))
	check.Must(s.TaskLog(ctx, agora.TaskLogParams{}))
	check.Must(s.ParticipantList(ctx, id))
	check.Must(s.SessionBindingList(ctx, id))
}
