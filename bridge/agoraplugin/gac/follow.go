package gac

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/agora/agora/pkg/agora"
)

// waitMS is how long one call waits for the store to change.
const waitMS = 30_000

// follow acts on what the store holds, now and after each change, until ctx ends.
func (p *plugin) follow(life context.Context) error {
	group, ctx := errgroup.WithContext(life)
	merging := make(chan struct{}, 1)
	group.Go(func() error {
		for params := (agora.ChangesParams{WaitMS: waitMS}); ; {
			changes, err := p.store.Changes(ctx, params)
			if err != nil {
				return err
			}
			if params.After = changes.Cursor; len(changes.Topics) > 0 {
				signal(merging)
				signal(p.notices.reachable)
			}
		}
	})
	group.Go(func() error { return p.onEach(ctx, merging, newMerger(p.store, p.logger).executeApproved) })
	group.Go(func() error { return p.onEach(ctx, p.notices.reachable, p.tellSessions) })
	if err := group.Wait(); life.Err() == nil {
		return err
	}
	return nil
}

func (p *plugin) onEach(ctx context.Context, signals <-chan struct{}, pass func(context.Context) error) error {
	for {
		select {
		case <-signals:
		case <-ctx.Done():
			return nil
		}
		if err := pass(ctx); err != nil && ctx.Err() == nil {
			p.logger.Warn("cannot read the store", "error", err) // the next change tries again
		}
	}
}

func (p *plugin) tellSessions(ctx context.Context) error {
	params := agora.GovernedListParams{Status: agora.GovernedDeciding}
	for more := true; more; more = params.Cursor != "" {
		page, err := p.store.GovernedList(ctx, params)
		if err != nil {
			return err
		}
		for _, task := range page.Tasks {
			if task.Due != nil {
				p.notices.tell(ctx, dueNotice(task))
			}
		}
		params.Cursor = string(page.NextCursor)
	}
	return p.tellMerges(ctx)
}
