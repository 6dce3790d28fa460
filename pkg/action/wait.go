package action

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// MaxWaitSeconds is the longest wait that may be asked for.
const MaxWaitSeconds = 600

// WaitTime is the parameter of the actions that can wait.
type WaitTime struct {
	WaitSeconds int `json:"wait_seconds,omitzero" flag:"wait" jsonschema:"minimum=0,maximum=600" jsonschema_description:"How long to wait for the work to end or to ask something. With 0 or none, the action wait waits as long as one call may, and the others do not wait. A wait may be cut short to fit one call; it then returns the state, and the work goes on."`
}

func (w WaitTime) duration(env Env) (time.Duration, error) {
	if w.WaitSeconds < 0 || w.WaitSeconds > MaxWaitSeconds {
		return 0, agora.Invalidf("wait_seconds", "must be from 0 to %d", MaxWaitSeconds)
	}
	asked := time.Duration(w.WaitSeconds) * time.Second
	return min(asked, cmp.Or(env.MaxWait, asked)), nil
}

// WaitInput is the input of [Wait].
type WaitInput struct {
	DispatchRef
	WaitTime
}

// approvalWait is the default wait for an approval that was already pending. The
// caller may not have its link yet, and gets that when the wait is over.
const approvalWait = 30 * time.Second

// Wait waits for a dispatch to end or to ask something, by default for as long
// as it may. An approval that is already pending does not end the wait, since
// waiting is all that the caller can do. Running out of time is not an error.
var Wait = &Action[WaitInput, agora.Dispatch]{
	Name:        "wait",
	Description: "Wait for a dispatch to end and return its answer. It returns early if the agent asks something. If it is still going when the wait is over, call wait again.",
	run: func(ctx context.Context, env Env, in WaitInput) (Result[agora.Dispatch], error) {
		wait, err := WaitTime{cmp.Or(in.WaitSeconds, MaxWaitSeconds)}.duration(env)
		if err != nil {
			return Result[agora.Dispatch]{}, err
		}
		deadline := time.Now().Add(wait)
		// Not held: a server that is down is reported at once, and one that
		// goes down later leaves a state to report.
		d, err := in.get(ctx, env.Store)
		if agora.Retryable(explainInterruption(err)) {
			err = advise(err, waitAdvice(env, in.DispatchID))
		}
		if err != nil {
			return Result[agora.Dispatch]{}, err
		}
		var pending string
		if d.Ask != nil && !d.Ask.ForCaller() {
			pending = d.Ask.ID
			if in.WaitSeconds == 0 && wait > approvalWait {
				deadline = time.Now().Add(approvalWait)
			}
		}
		return await(ctx, env, d, deadline, pending)
	},
}

// await describes d once it has ended, has an open ask other than the known one,
// or the deadline has passed. It outlasts outages, and its errors name d, which
// is in the result even then.
func await(ctx context.Context, env Env, d agora.Dispatch, deadline time.Time, known string) (Result[agora.Dispatch], error) {
	hasNews := func() bool { return d.Status.Terminal() || (d.Ask != nil && d.Ask.ID != known) }
	if hasNews() || !time.Now().Before(deadline) {
		return describe(env, d), nil
	}
	waiting, stop := context.WithDeadline(ctx, deadline)
	defer stop()
	var backoff agora.Backoff
	for {
		hold := max(time.Until(deadline)+time.Millisecond, 0)
		if env.Progress != nil {
			narrate(waiting, env, d)
			hold = 0
		}
		latest, err := env.Store.DispatchGet(ctx, agora.DispatchGetParams{ID: d.ID, After: d.LastEvent, WaitMS: int(hold.Milliseconds())})
		if err = explainInterruption(err); err == nil {
			d = latest
		} else if !agora.Retryable(err) {
			return describe(env, d), advise(err, fmt.Sprintf("%s is stored, and was not cancelled.", cell(d.ID)))
		}
		if !hasNews() && backoff.Sleep(waiting) == nil {
			continue
		}
		if err != nil {
			return result(d, DispatchText(d), fmt.Sprintf("This is the last known state: %s\n%s",
				env.wordsFor(agora.Public(err)), waitAdvice(env, d.ID))), nil
		}
		return describe(env, d), nil
	}
}

// narrate tells env.Progress what d is doing until it or ctx ends, or an ask is
// opened or settled. A failure only ends the narration; the read that follows
// reports it.
func narrate(ctx context.Context, env Env, d agora.Dispatch) {
	tell := func(news string) { env.Progress(cell(d.ID) + ": " + news) }
	tell(Summary(d))
	followActivity(ctx, env.Store, d, func(error) { tell("reconnecting to the server") }, tell)
}

// followActivity tells what d does after its last event, and reports whether it
// stopped because an ask was opened or settled.
func followActivity(ctx context.Context, store agora.Follower, d agora.Dispatch, interrupted func(error), tell func(news string)) bool {
	changesAsk := func(e agora.Event) bool { return e.Opens() || (d.Ask != nil && e.Type == agora.EventSettled) }
	for events, err := range agora.Follow(ctx, store, agora.DispatchFollowParams{ID: d.ID, After: d.LastEvent}, interrupted) {
		if err != nil || slices.ContainsFunc(events, changesAsk) {
			return err == nil
		}
		for _, e := range slices.Backward(events) {
			if news := Activity(e); news != "" {
				tell(news)
				break
			}
		}
	}
	return false
}

// describe is the result for one dispatch.
func describe(env Env, d agora.Dispatch) Result[agora.Dispatch] { return describeFrom(env, d, 0) }

// describeFrom is describe, with a tool's or a command's answer starting at offset.
func describeFrom(env Env, d agora.Dispatch, offset int) Result[agora.Dispatch] {
	var next string
	text := DispatchText
	if env.inParts() {
		if offset > 0 && offset > len(d.Answer()) {
			text = findingsText
		}
		d, next = window(env, d, offset)
	}
	if d.Ask != nil {
		next = strings.TrimSpace(next + " " + askAdvice(env, d.ID, d.Ask, waitAdvice(env, d.ID)))
	} else if !d.Status.Terminal() {
		next = "It has not ended yet. " + waitAdvice(env, d.ID)
	}
	res := result(d, text(d), next)
	res.Failed = d.Status == agora.Failed
	return res
}

func waitAdvice(env Env, id string) string {
	id = cell(id)
	return env.Surface.say(
		"Get the answer with "+env.suggest("follow "+id, "wait "+id)+".",
		fmt.Sprintf(`To get the answer, call %s with action "wait" and dispatch_id %q. Do not dispatch it again.`, ToolName, id),
	)
}
