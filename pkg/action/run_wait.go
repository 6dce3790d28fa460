package action

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// awaitRun describes a run once it has ended, a member has asked something, or
// the deadline has passed. An approval that was already pending ends the wait only
// if the run is new, since waiting is all that the caller can do. It outlasts
// outages, and its errors name the run.
func awaitRun(ctx context.Context, env Env, run agora.Run, deadline time.Time, isNew bool, offset int) (Result[RunState], error) {
	r := readRunState(ctx, env.Store, run)
	if !time.Now().Before(deadline) {
		return describeRun(env, r, offset), nil
	}
	known := map[string]bool{}
	for _, ask := range r.Asks() {
		known[ask.ID] = !isNew && !ask.ForCaller()
	}
	waiting, stop := context.WithDeadline(ctx, deadline)
	defer stop()
	var lost error
	r, err := WatchRun(waiting, env.Store, r, func(r RunState, outage error) bool {
		if lost = outage; env.Progress != nil && outage != nil {
			env.Progress(cell(r.ID) + ": reconnecting to the server")
		} else if env.Progress != nil {
			env.Progress(cell(r.ID) + ": " + r.Summary())
		}
		return !slices.ContainsFunc(r.Asks(), func(ask *agora.Ask) bool { return !known[ask.ID] })
	})
	if !r.Status.Terminal() && lost == nil {
		// What was watched is in brief, and will do if the whole cannot be had.
		if whole, err := env.Store.RunGet(ctx, agora.RunGetParams{ID: r.ID}); err == nil {
			r = r.with(whole)
		}
	}
	res := describeRun(env, r, offset)
	switch {
	case err != nil && waiting.Err() == nil:
		return res, advise(err, fmt.Sprintf("%s is stored, and was not cancelled.", cell(r.ID)))
	case lost != nil:
		return result(res.Data, strings.TrimSuffix(res.Text, "\n\n"+res.Next),
			"This is the last known state: "+env.wordsFor(agora.Public(lost))+"\n"+res.Next), nil
	default:
		return res, nil
	}
}
