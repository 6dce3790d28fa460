package action

import (
	"cmp"
	"context"

	"github.com/agora/agora/pkg/agora"
)

// DispatchStatusInput is the input of [DispatchStatus] and [DispatchProgress].
type DispatchStatusInput struct {
	DispatchRef
	ReadOn
}

// DispatchStatus reads one dispatch.
var DispatchStatus = &Action[DispatchStatusInput, agora.Dispatch]{
	Name:        "dispatch_status",
	Description: "Show a dispatch as it stands now: its state, progress, and answer or error.",
	run: func(ctx context.Context, env Env, in DispatchStatusInput) (Result[agora.Dispatch], error) {
		d, err := in.dispatch(ctx, env)
		if err != nil {
			return Result[agora.Dispatch]{}, err
		}
		res := describeFrom(env, d, in.Offset)
		if env.command == "" || in.Offset > 0 {
			return res, nil
		}
		// A person asks once and wants the whole story; a program has DispatchProgress.
		ledger, err := progressOf(ctx, env.Store, d.ID)
		res.Text = result(d, dispatchText(res.Data, ledger), res.Next).Text
		return res, err
	},
}

// DispatchProgress reads a dispatch's progress ledger: for the tool a stretch of
// it, and otherwise all from the offset on.
var DispatchProgress = &Action[DispatchStatusInput, []agora.Progress]{
	Name:        "dispatch_progress",
	Description: "List the phases that each attempt at a dispatch has reached.",
	run: func(ctx context.Context, env Env, in DispatchStatusInput) (Result[[]agora.Progress], error) {
		ledger, err := in.ledger(ctx, env)
		if err != nil {
			return Result[[]agora.Progress]{}, err
		}
		ledger, next := listWindow(env, ledger, in.Offset)
		return result(ledger, cmp.Or(ledgerText(ledger), "No progress has been reported."), next), nil
	},
}

func (in DispatchStatusInput) id(ctx context.Context, store Store) (string, error) {
	if err := in.check(); err != nil {
		return "", err
	}
	return ResolveID(ctx, store, in.DispatchID)
}

func (in DispatchStatusInput) dispatch(ctx context.Context, env Env) (agora.Dispatch, error) {
	id, err := in.id(ctx, env.Store)
	if err != nil {
		return agora.Dispatch{}, err
	}
	key, ok := env.endedKey(ctx, id, in.Offset)
	if !ok {
		return env.Store.DispatchGet(ctx, agora.DispatchGetParams{ID: id})
	}
	return cached(env.Cache, "answer "+key, func() (agora.Dispatch, error) {
		d, err := env.Store.DispatchGet(ctx, agora.DispatchGetParams{ID: id})
		d.ResultEnvelope, d.Result = new(envelopeOf(d)), nil
		return d, err
	})
}

func (in DispatchStatusInput) ledger(ctx context.Context, env Env) ([]agora.Progress, error) {
	id, err := in.id(ctx, env.Store)
	if err != nil {
		return nil, err
	}
	key, ok := env.endedKey(ctx, id, in.Offset)
	if !ok {
		return progressOf(ctx, env.Store, id)
	}
	return cached(env.Cache, "progress "+key, func() ([]agora.Progress, error) { return progressOf(ctx, env.Store, id) })
}

func progressOf(ctx context.Context, store Store, id string) ([]agora.Progress, error) {
	return agora.AllPages(func(page agora.Page) ([]agora.Progress, agora.Optional, error) {
		list, err := store.ProgressList(ctx, agora.ProgressListParams{ID: id, Page: page})
		return list.Events, list.NextCursor, err
	})
}
