package a2a

import (
	"context"
	"errors"
	"log/slog"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/httpx"
)

const (
	// firstHold lets quick work finish within the call that creates it. It is
	// short because the task's id is not known until that call returns.
	firstHold = time.Second
	// createPatience is how long a blocking send tries a store that has not yet
	// acknowledged it. Once the store has, there is no limit.
	createPatience = 10 * time.Second
)

// caller carries out the A2A operations for one request, whatever its binding.
type caller struct {
	store Store
	// target is the one target that the request's URL reaches, or "" for all.
	target string
	// lastEventID is the request's Last-Event-ID header.
	lastEventID string
	storeURL    string
	log         *slog.Logger
}

// sendMessage creates a task and, unless told not to, waits for its end.
// If that takes long it calls stillWaiting, at least every [httpx.KeepAlive].
func (c *caller) sendMessage(ctx context.Context, r *sendRequest, stillWaiting func()) (*task, error) {
	blocking := !r.Configuration.ReturnImmediately
	j, err := c.create(ctx, r, blocking)
	if err != nil {
		return nil, err
	}
	var backoff agora.Backoff
	for blocking && !j.Status.Terminal() {
		stillWaiting()
		d, err := c.store.DispatchGet(ctx, agora.DispatchGetParams{ID: j.ID, WaitMS: int(httpx.KeepAlive.Milliseconds())})
		switch {
		case err == nil:
			j.Dispatch, backoff = d, agora.Backoff{}
			if !d.Status.Terminal() {
				err = ctx.Err()
			}
		case agora.Retryable(err):
			c.logIfInternal(err)
			err = backoff.Sleep(ctx)
		}
		if err != nil {
			return nil, c.explain(ctx, err).whileWatching(j.ID)
		}
	}
	return j.task(r.Configuration.HistoryLength), nil
}

// sendStreamingMessage creates a task and returns its stream from the start,
// so a repeated message gets the same frames as the first, or those after its
// Last-Event-ID.
func (c *caller) sendStreamingMessage(ctx context.Context, r *sendRequest) (*feed, error) {
	from, err := c.resumePlace()
	if err != nil {
		return nil, err
	}
	j, err := c.create(ctx, r, false)
	if err != nil {
		return nil, err
	}
	if from != nil {
		f, err := c.resume(ctx, j, from)
		if err != nil { // and the message may have been a new one
			return nil, c.explain(ctx, err).whileWatching(j.ID)
		}
		return f, nil
	}
	j.Outcome, j.Attempt, j.LastEvent = agora.Outcome{Status: agora.Pending}, 0, 0
	j.UpdatedAt, j.CompletedAt = j.CreatedAt, 0
	return &feed{caller: c, job: j, historyLength: r.Configuration.HistoryLength}, nil
}

func (c *caller) getTask(ctx context.Context, r *taskRequest) (*task, error) {
	if err := checkHistoryLength("historyLength", r.HistoryLength); err != nil {
		return nil, err
	}
	j, err := c.find(ctx, r.ID)
	if err != nil {
		return nil, err
	}
	return j.task(r.HistoryLength), nil
}

// cancelTask may be repeated: only a task that ended in another way is refused.
func (c *caller) cancelTask(ctx context.Context, r *taskRequest) (*task, error) {
	j, err := c.find(ctx, r.ID)
	if err != nil {
		return nil, err
	}
	if j.Dispatch, err = c.store.DispatchCancel(ctx, agora.DispatchCancelParams{ID: j.ID}); err != nil {
		return nil, err
	}
	if j.Status != agora.Cancelled {
		return nil, problemf(sdk.ErrTaskNotCancelable, "task %s has already %s", j.ID, j.Status)
	}
	return j.task(nil), nil
}

func (c *caller) subscribeToTask(ctx context.Context, r *taskRequest) (*feed, error) {
	from, err := c.resumePlace()
	if err != nil {
		return nil, err
	}
	j, err := c.find(ctx, r.ID)
	if err != nil {
		return nil, err
	}
	if from != nil {
		return c.resume(ctx, j, from)
	}
	if j.Status.Terminal() {
		return nil, problemf(sdk.ErrUnsupportedOperation, "task %s has ended; GetTask has its result", j.ID)
	}
	return &feed{caller: c, job: j, snapshot: snapshot{j.LastEvent, j.Attempt}}, nil
}

// find answers alike for a task that does not exist and for a dispatch that is
// someone else's, another target's, or was not made through A2A.
func (c *caller) find(ctx context.Context, id string) (*job, error) {
	d, err := c.store.DispatchGet(ctx, agora.DispatchGetParams{ID: id})
	if err != nil && !errors.Is(err, agora.ErrNotFound) {
		return nil, err
	}
	sent, ok := sentMessage(&d)
	if !ok || (c.target != "" && c.target != d.RuntimeTargetRef) {
		return nil, problemf(sdk.ErrTaskNotFound, "there is no task %q", id)
	}
	return &job{d, sent}, nil
}

func (c *caller) create(ctx context.Context, r *sendRequest, hold bool) (*job, error) {
	if r.Configuration.Push != nil {
		return c.createWithPush(ctx, *r)
	}
	if err := r.check(); err != nil {
		return nil, err
	}
	if r.Message.TaskID != "" {
		return nil, c.refuseFollowUp(ctx, &r.Message)
	}
	to, err := r.route(c.target)
	if err != nil {
		return nil, err
	}
	request, err := r.dispatch(to.target)
	if err != nil {
		return nil, err
	}
	var d agora.Dispatch
	if hold {
		d, err = c.createAndHold(ctx, request)
	} else {
		d, err = c.store.DispatchCreate(ctx, agora.DispatchCreateParams{Request: request})
	}
	if err != nil {
		return nil, inSendTerms(err, to)
	}
	sent, ok := sentMessage(&d)
	if !ok {
		return nil, errMessageIDUsed
	}
	return &job{d, sent}, nil
}

// createAndHold retries, because a store that goes away during the hold may
// have taken the work. The idempotency key makes that safe.
func (c *caller) createAndHold(ctx context.Context, request agora.Request) (agora.Dispatch, error) {
	var backoff agora.Backoff
	for deadline := time.Now().Add(createPatience); ; {
		d, err := c.store.DispatchCreate(ctx, agora.DispatchCreateParams{Request: request, WaitMS: int(firstHold.Milliseconds())})
		if !errors.Is(err, agora.ErrUnavailable) || time.Now().After(deadline) || backoff.Sleep(ctx) != nil {
			return d, err
		}
	}
}

// refuseFollowUp says why m cannot join the task that it names.
func (c *caller) refuseFollowUp(ctx context.Context, m *message) error {
	j, err := c.find(ctx, m.TaskID)
	switch {
	case err != nil:
		return renameField(err, map[string]string{"id": "message.taskId"})
	case m.ContextID != "" && m.ContextID != string(j.ContextID):
		return agora.Invalidf("message.contextId", "is not the context of task %s", j.ID)
	default:
		return problemf(sdk.ErrUnsupportedOperation,
			"task %s takes no further messages; send one with contextId %q and no taskId", j.ID, j.ContextID)
	}
}
