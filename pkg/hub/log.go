package hub

import (
	"context"

	"github.com/agora/agora/pkg/agora"
)

// DispatchLog returns a page of a dispatch's log.
func (c *Caller) DispatchLog(ctx context.Context, p agora.DispatchLogParams) (agora.LogPage, error) {
	if err := admit(c, agora.ScopeClient, "", p); err != nil {
		return agora.LogPage{}, err
	}
	feed, err := c.OpenFeed(ctx, p.DispatchFollowParams)
	if err != nil {
		return agora.LogPage{}, err
	}
	defer feed.Close()
	page := agora.LogPage{Events: []agora.Event{}, LastEvent: feed.state.lastEvent}
	size := 0
	for feed.after < page.LastEvent {
		events, err := feed.Next(ctx)
		if err != nil {
			return agora.LogPage{}, err
		}
		for i := range events {
			if size >= agora.LogPageBytes || p.Limit > 0 && len(page.Events) == p.Limit {
				return page, nil
			}
			page.Events, size = append(page.Events, events[i]), size+wireSize(&events[i])
		}
	}
	page.Ended = feed.Done()
	return page, nil
}

// wireSize is about how long e is as JSON.
func wireSize(e *agora.Event) int {
	if e.Ask != nil || e.Outcome != nil {
		return len(agora.ObjectOf(e))
	}
	const numberAndTime = 48
	return e.Size() + numberAndTime
}
