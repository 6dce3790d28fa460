package client

import (
	"context"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
)

// TaskCreate implements [agora.Service].
func (c *Client) TaskCreate(ctx context.Context, p agora.TaskCreateParams) (agora.Task, error) {
	return call(ctx, c, route.TaskCreate, p)
}

// TaskGet implements [agora.Service].
func (c *Client) TaskGet(ctx context.Context, p agora.IDParams) (agora.Task, error) {
	return call(ctx, c, route.TaskGet, p)
}

// TaskList implements [agora.Service].
func (c *Client) TaskList(ctx context.Context, p agora.TaskListParams) ([]agora.Task, error) {
	return call(ctx, c, route.TaskList, p)
}

// TaskStatus implements [agora.Service].
func (c *Client) TaskStatus(ctx context.Context, p agora.IDParams) (agora.TaskStatus, error) {
	return call(ctx, c, route.TaskStatus, p)
}

// TaskLog implements [agora.Service].
func (c *Client) TaskLog(ctx context.Context, p agora.TaskLogParams) (agora.TaskLog, error) {
	return call(ctx, c, under(p.ID, route.TaskLog, route.TaskDecisions), p)
}

// TaskAdvance implements [agora.Service].
func (c *Client) TaskAdvance(ctx context.Context, p agora.TaskAdvanceParams) (agora.Task, error) {
	return call(ctx, c, route.TaskAdvance, p)
}

// TaskPause implements [agora.Service].
func (c *Client) TaskPause(ctx context.Context, p agora.TaskChangeParams) (agora.Task, error) {
	return call(ctx, c, route.TaskPause, p)
}

// TaskResume implements [agora.Service].
func (c *Client) TaskResume(ctx context.Context, p agora.TaskChangeParams) (agora.Task, error) {
	return call(ctx, c, route.TaskResume, p)
}

// TaskUnblock implements [agora.Service].
func (c *Client) TaskUnblock(ctx context.Context, p agora.TaskChangeParams) (agora.Task, error) {
	return call(ctx, c, route.TaskUnblock, p)
}

// TaskCancel implements [agora.Service].
func (c *Client) TaskCancel(ctx context.Context, p agora.TaskChangeParams) (agora.Task, error) {
	return call(ctx, c, route.TaskCancel, p)
}

// TaskApprove implements [agora.Service].
func (c *Client) TaskApprove(ctx context.Context, p agora.TaskDecideParams) (agora.Task, error) {
	return call(ctx, c, route.TaskApprove, p)
}

// TaskReject implements [agora.Service].
func (c *Client) TaskReject(ctx context.Context, p agora.TaskDecideParams) (agora.Task, error) {
	return call(ctx, c, route.TaskReject, p)
}

// TaskConfirm implements [agora.Service].
func (c *Client) TaskConfirm(ctx context.Context, p agora.TaskConfirmParams) (agora.Task, error) {
	return call(ctx, c, route.TaskConfirm, p)
}

// ParticipantList implements [agora.Service].
func (c *Client) ParticipantList(ctx context.Context, p agora.IDParams) ([]agora.Participant, error) {
	return call(ctx, c, route.ParticipantList, p)
}

// SessionBindingList implements [agora.Service].
func (c *Client) SessionBindingList(ctx context.Context, p agora.IDParams) ([]agora.SessionBinding, error) {
	return call(ctx, c, route.SessionBindingList, p)
}

// SessionBind implements [agora.Service].
func (c *Client) SessionBind(ctx context.Context, p agora.SessionBindParams) (agora.SessionBinding, error) {
	return call(ctx, c, route.SessionBind, p)
}
