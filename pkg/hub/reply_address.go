package hub

import (
	"context"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// This file finds the dispatch that a reply is for.

func (y *reply) addressee(ctx context.Context) (*job, error) {
	if y.ID == "" {
		return y.askerInContext(y.hub.db.Reader(ctx))
	}
	j, err := y.visibleJob(ctx, y.ID)
	if err == nil && y.ContextID != "" && y.ContextID != string(j.request.ContextID) {
		return nil, agora.Invalidf("context_id", "is not the context of %s", y.ID)
	}
	return j, err
}

var (
	selectAskersInContext = store.SQL(selectDispatches + ` WHERE d.seq IN
		(SELECT dispatch FROM asks WHERE owner = ? AND context_id = ? AND status = 'open') ORDER BY d.seq`)
	selectKeyMadeDispatch = store.SQL(`SELECT EXISTS (SELECT 1 FROM dispatches WHERE owner = ? AND idempotency_key = ? AND idempotency_key <> '')`)
)

// askerInContext returns the one dispatch of the context that waits for the caller.
func (y *reply) askerInContext(q store.Querier) (*job, error) {
	var askers []*job
	err := q.Query(selectAskersInContext, func(row store.Row) error {
		j := newJob()
		err := j.scan(row)
		if err == nil && j.answersTo(y.RuntimeTargetRef) && slices.ContainsFunc(j.exchange().Open, y.isFor) {
			askers = append(askers, j)
		}
		return err
	}, y.who.Name, y.ContextID)
	// The retry of a message that started work is no answer to that work's question.
	var startedWork bool
	if err == nil && len(askers) > 0 {
		err = q.Query(selectKeyMadeDispatch, store.Into(&startedWork), y.who.Name, y.IdempotencyKey)
	}
	switch {
	case err != nil:
		return nil, err
	case len(askers) == 0 || startedWork:
		return nil, y.errNothingOpen()
	case len(askers) == 1:
		return askers[0], nil
	}
	return y.chooseAsker(askers)
}

// isFor reports whether the reply is meant for o, if o is the first such.
func (y *reply) isFor(o openAsk) bool {
	return o.Ask.ID == y.AskID || y.AskID == "" && o.Ask.ForCaller()
}

// chooseAsker picks the default target's dispatch, and otherwise does not guess.
func (y *reply) chooseAsker(askers []*job) (*job, error) {
	var ids []string
	var preferred []*job
	for _, j := range askers {
		if ids = append(ids, j.id); y.RuntimeTargetRef == "" && j.answersTo(y.hub.defaultTarget) {
			preferred = append(preferred, j)
		}
	}
	if len(preferred) == 1 {
		return preferred[0], nil
	}
	return nil, agora.Errorf(agora.ErrConflict, "several agents wait for an answer in context %s; reply to one of: %s", y.ContextID, listSome(ids))
}

// answersTo reports whether a caller's name for a target, which may be empty, fits j.
func (j *job) answersTo(name string) bool {
	d, _ := j.dispatch() // only an outcome can be damaged, and work under way has none
	return couldMean(name, d.RuntimeTargetRef) || name == d.Pool
}

func (y *reply) errNothingOpen() error {
	return agora.Errorf(agora.ErrNotFound, "no agent waits for an answer of yours in context %s; send a new dispatch in that context to go on", y.ContextID)
}
