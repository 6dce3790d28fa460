package testkit

import (
	"context"

	"github.com/agora/agora/pkg/agora"
)

func (s inProcess) TaskCreate(ctx context.Context, p agora.TaskCreateParams) (agora.Task, error) {
	return forward(ctx, s, agora.Service.TaskCreate, p)
}

func (s inProcess) TaskGet(ctx context.Context, p agora.IDParams) (agora.Task, error) {
	return forward(ctx, s, agora.Service.TaskGet, p)
}

func (s inProcess) TaskList(ctx context.Context, p agora.TaskListParams) ([]agora.Task, error) {
	return forward(ctx, s, agora.Service.TaskList, p)
}

func (s inProcess) TaskStatus(ctx context.Context, p agora.IDParams) (agora.TaskStatus, error) {
	return forward(ctx, s, agora.Service.TaskStatus, p)
}

func (s inProcess) TaskLog(ctx context.Context, p agora.TaskLogParams) (agora.TaskLog, error) {
	return forward(ctx, s, agora.Service.TaskLog, p)
}

func (s inProcess) TaskAdvance(ctx context.Context, p agora.TaskAdvanceParams) (agora.Task, error) {
	return forward(ctx, s, agora.Service.TaskAdvance, p)
}

func (s inProcess) TaskPause(ctx context.Context, p agora.TaskChangeParams) (agora.Task, error) {
	return forward(ctx, s, agora.Service.TaskPause, p)
}

func (s inProcess) TaskResume(ctx context.Context, p agora.TaskChangeParams) (agora.Task, error) {
	return forward(ctx, s, agora.Service.TaskResume, p)
}

func (s inProcess) TaskUnblock(ctx context.Context, p agora.TaskChangeParams) (agora.Task, error) {
	return forward(ctx, s, agora.Service.TaskUnblock, p)
}

func (s inProcess) TaskCancel(ctx context.Context, p agora.TaskChangeParams) (agora.Task, error) {
	return forward(ctx, s, agora.Service.TaskCancel, p)
}

func (s inProcess) TaskApprove(ctx context.Context, p agora.TaskDecideParams) (agora.Task, error) {
	return forward(ctx, s, agora.Service.TaskApprove, p)
}

func (s inProcess) TaskReject(ctx context.Context, p agora.TaskDecideParams) (agora.Task, error) {
	return forward(ctx, s, agora.Service.TaskReject, p)
}

func (s inProcess) TaskConfirm(ctx context.Context, p agora.TaskConfirmParams) (agora.Task, error) {
	return forward(ctx, s, agora.Service.TaskConfirm, p)
}

func (s inProcess) ParticipantList(ctx context.Context, p agora.IDParams) ([]agora.Participant, error) {
	return forward(ctx, s, agora.Service.ParticipantList, p)
}

func (s inProcess) SessionBindingList(ctx context.Context, p agora.IDParams) ([]agora.SessionBinding, error) {
	return forward(ctx, s, agora.Service.SessionBindingList, p)
}

func (s inProcess) SessionBind(ctx context.Context, p agora.SessionBindParams) (agora.SessionBinding, error) {
	return forward(ctx, s, agora.Service.SessionBind, p)
}
