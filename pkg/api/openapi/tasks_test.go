package openapi_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/testkit"
)

func moveTasks(t *testing.T, s agora.Service, session testkit.Session, serverURL string) {
	ctx, human := t.Context(), session.At(serverURL)
	task := must(s.TaskCreate(ctx, agora.TaskCreateParams{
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
	must(s.DispatchCreate(ctx, agora.DispatchCreateParams{Request: agora.Request{Prompt: "p", TaskID: agora.Optional(task.ID)}}))
	must(s.TaskPause(ctx, change))
	must(s.TaskResume(ctx, change))
	must(s.TaskUnblock(ctx, change))
	must(s.TaskAdvance(ctx, agora.TaskAdvanceParams{TaskVisit: agora.TaskVisit{ID: task.ID, Visit: 1}, NextStageID: "b"}))
	must(human.TaskReject(ctx, agora.TaskDecideParams{TaskVisit: at, Reason: "r"}))
	must(human.TaskApprove(ctx, agora.TaskDecideParams{TaskVisit: at, Comment: "c"}))
	for _, spec := range []*route.Spec{route.TaskArchonReject.Spec, route.TaskArchonApprove.Spec} {
		answer, err := session.HTTP.Post(serverURL+spec.URL(&agora.TaskDecideParams{TaskVisit: at}), route.JSON, strings.NewReader(`{"reviewer_id":"r"}`))
		if err != nil || answer.Body.Close() != nil || answer.StatusCode != http.StatusOK {
			t.Errorf("%s = %+v, %v", spec.Name, answer, err)
		}
	}
	must(human.TaskConfirm(ctx, agora.TaskConfirmParams{TaskVisit: at, Vote: agora.VoteApprove}))
	must(s.SessionBind(ctx, agora.SessionBindParams{
		TaskID: task.ID, ParticipantID: task.Team.Members[0].ParticipantID, BoundSession: agora.BoundSession{RuntimeProvider: "dsh", RuntimeSessionRef: "s"},
	}))
	must(s.TaskList(ctx, agora.TaskListParams{State: agora.TaskActive, ProjectID: "p", AwaitsHuman: true}))
	must(s.TaskCancel(ctx, change))
	must(s.TaskGet(ctx, id))
	must(s.TaskStatus(ctx, id))
	must(s.TaskLog(ctx, agora.TaskLogParams{ID: task.ID}))
	must(s.TaskLog(ctx, agora.TaskLogParams{}))
	must(s.ParticipantList(ctx, id))
	must(s.SessionBindingList(ctx, id))
}
