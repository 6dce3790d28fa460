package testkit

import (
	"context"

	"github.com/agora/agora/pkg/agora"
)

// The operations of tasks, merges, runs and records.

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

func (s inProcess) MergePropose(ctx context.Context, p agora.MergeRequest) (agora.Merge, error) {
	return forward(ctx, s, agora.Service.MergePropose, p)
}

func (s inProcess) MergeList(ctx context.Context, p agora.MergeListParams) (agora.MergeList, error) {
	return forward(ctx, s, agora.Service.MergeList, p)
}

func (s inProcess) MergeGet(ctx context.Context, p agora.IDParams) (agora.Merge, error) {
	return forward(ctx, s, agora.Service.MergeGet, p)
}

func (s inProcess) MergeDecide(ctx context.Context, p agora.MergeDecideParams) (agora.Merge, error) {
	return forward(ctx, s, agora.Service.MergeDecide, p)
}

func (s inProcess) MergeExecute(ctx context.Context, p agora.IDParams) (agora.Merge, error) {
	return forward(ctx, s, agora.Service.MergeExecute, p)
}

func (s inProcess) MergeBegin(ctx context.Context, p agora.MergeBeginParams) (agora.MergeClaim, error) {
	return forward(ctx, s, agora.Service.MergeBegin, p)
}

func (s inProcess) MergeFinish(ctx context.Context, p agora.MergeFinishParams) (agora.Merge, error) {
	return forward(ctx, s, agora.Service.MergeFinish, p)
}

func (s inProcess) RunCreate(ctx context.Context, p agora.RunCreateParams) (agora.Run, error) {
	return forward(ctx, s, agora.Service.RunCreate, p)
}

func (s inProcess) RunGet(ctx context.Context, p agora.RunGetParams) (agora.Run, error) {
	return forward(ctx, s, agora.Service.RunGet, p)
}

func (s inProcess) RunList(ctx context.Context, p agora.RunListParams) (agora.RunList, error) {
	return forward(ctx, s, agora.Service.RunList, p)
}

func (s inProcess) RunReconcile(ctx context.Context, p agora.IDParams) (agora.Run, error) {
	return forward(ctx, s, agora.Service.RunReconcile, p)
}

func (s inProcess) RunCancel(ctx context.Context, p agora.RunCancelParams) (agora.Run, error) {
	return forward(ctx, s, agora.Service.RunCancel, p)
}

func (s inProcess) ArtifactPut(ctx context.Context, p agora.ArtifactPutParams) (agora.Artifact, error) {
	return forward(ctx, s, agora.Service.ArtifactPut, p)
}

func (s inProcess) ArtifactList(ctx context.Context, p agora.ArtifactListParams) (agora.ArtifactList, error) {
	return forward(ctx, s, agora.Service.ArtifactList, p)
}

func (s inProcess) ArtifactGet(ctx context.Context, p agora.IDParams) (agora.Artifact, error) {
	return forward(ctx, s, agora.Service.ArtifactGet, p)
}

func (s inProcess) ArtifactContent(ctx context.Context, p agora.IDParams) (agora.ArtifactContent, error) {
	return forward(ctx, s, agora.Service.ArtifactContent, p)
}

func (s inProcess) ArtifactDelete(ctx context.Context, p agora.IDParams) (agora.Artifact, error) {
	return forward(ctx, s, agora.Service.ArtifactDelete, p)
}

func (s inProcess) MemoryAdd(ctx context.Context, p agora.MemoryAddParams) (agora.Memory, error) {
	return forward(ctx, s, agora.Service.MemoryAdd, p)
}

func (s inProcess) MemoryQuery(ctx context.Context, p agora.MemoryQueryParams) (agora.MemoryList, error) {
	return forward(ctx, s, agora.Service.MemoryQuery, p)
}

func (s inProcess) MemoryGet(ctx context.Context, p agora.IDParams) (agora.Memory, error) {
	return forward(ctx, s, agora.Service.MemoryGet, p)
}

func (s inProcess) MemoryDelete(ctx context.Context, p agora.IDParams) (agora.Memory, error) {
	return forward(ctx, s, agora.Service.MemoryDelete, p)
}
