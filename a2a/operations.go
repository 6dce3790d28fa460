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
	log         *slog.Logger
}

// sendMessage delivers a message and, unless told not to, waits until its task
// ends or needs input. If that takes long it calls stillWaiting, at least every
// [httpx.KeepAlive].
func (c *caller) sendMessage(ctx context.Context, r *sendRequest, stillWaiting func()) (*task, error) {
	blocking := !r.Configuration.ReturnImmediately
	j, err := c.create(ctx, r, blocking)
	if err != nil {
		return nil, err
	}
	var backoff agora.Backoff
	for blocking && !j.Status.Terminal() && j.Ask == nil {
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

// sendStreamingMessage delivers a message and returns its task's stream from there,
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
	stop := j.interruption()
	if from != nil {
		f, err := c.resume(ctx, j, from)
		if err != nil { // and the message may have been a new one
			return nil, c.explain(ctx, err).whileWatching(j.ID)
		}
		f.stop = stop
		return f, nil
	}
	j.Outcome, j.Ask, j.LastEvent, j.CompletedAt = agora.Outcome{Status: agora.Claimed}, nil, j.repliedAt, 0
	if j.repliedAt == 0 {
		j.Status, j.Attempt, j.UpdatedAt = agora.Pending, 0, j.CreatedAt
	}
	return &feed{caller: c, job: j, snapshot: snapshot{j.LastEvent, j.Attempt}, stop: stop, historyLength: r.Configuration.HistoryLength}, nil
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
	return &job{Dispatch: d, sent: sent}, nil
}

// create returns the task that r makes, or the one that it replies to.
func (c *caller) create(ctx context.Context, r *sendRequest, hold bool) (*job, error) {
	if r.Configuration.Push != nil {
		return c.createWithPush(ctx, *r)
	}
	if err := r.check(); err != nil {
		return nil, err
	}
	if r.Message.TaskID != "" {
		return c.replyToTask(ctx, &r.Message, hold)
	}
	to, err := r.route(c.target)
	if err != nil {
		return nil, err
	}
	request, err := r.dispatch(to.target)
	if err != nil {
		return nil, err
	}
	if r.Message.ContextID != "" {
		if j, err := c.answerContext(ctx, &r.Message, &request, hold); err != nil {
			return nil, inSendTerms(err, to)
		} else if j != nil {
			return j, nil
		}
	}
	params := agora.DispatchCreateParams{Request: request}
	if hold {
		params.WaitMS = int(firstHold.Milliseconds())
	}
	d, err := write(ctx, hold, func() (agora.Dispatch, error) { return c.store.DispatchCreate(ctx, params) })
	if err != nil {
		return nil, inSendTerms(err, to)
	}
	sent, ok := sentMessage(&d)
	if !ok {
		return nil, errMessageIDUsed
	}
	return &job{Dispatch: d, sent: sent}, nil
}

// write makes a store call that has an idempotency key. A patient one is
// repeated, because a store that goes away during the call may have taken it.
func write[T any](ctx context.Context, patient bool, send func() (T, error)) (T, error) {
	deadline := time.Now().Add(createPatience)
	return agora.Resend(ctx, send, func(err error) bool {
		return patient && errors.Is(err, agora.ErrUnavailable) && time.Now().Before(deadline)
	})
}
