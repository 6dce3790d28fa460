package gac

import (
	"context"
	"slices"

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
		admin := p.app.As(agora.Admin()) // a client is not told which topic has changed
		for params := (agora.ChangesParams{WaitMS: waitMS}); ; {
			changes, err := admin.Changes(ctx, params)
			if err != nil {
				return err
			}
			if slices.Contains(changes.Topics, agora.TopicMerges) {
				p.mergesRead.Store(false)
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

func (p *plugin) tellSessions(ctx context.Context) (err error) {
	told := p.notices.toldSoFar() // first, since a tool may tell of a decision that is newer than the lists
	if !p.mergesRead.Swap(true) {
		if p.outcomes, err = p.mergeNotices(ctx); err != nil {
			p.mergesRead.Store(false)
			return err
		}
	}
	tasks, err := agora.AllPages(func(page agora.Page) ([]agora.GovernedTask, agora.Optional, error) {
		list, err := p.store.GovernedList(ctx, agora.GovernedListParams{Status: agora.GovernedDeciding, Page: page})
		return list.Tasks, list.NextCursor, err
	})
	if err != nil {
		return err
	}
	var due []notice
	for _, task := range tasks {
		if task.Due != nil {
			due = append(due, dueNotice(task))
		}
	}
	for _, n := range append(due, p.outcomes...) {
		p.notices.tell(ctx, n)
		delete(told, n.id)
	}
	p.notices.forget(told)
	return nil
}
