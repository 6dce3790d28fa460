package a2a

import (
	"context"
	"regexp"
	"strconv"

	"github.com/agora/agora/pkg/agora"
)

// place is a point between two frames of a task's stream. As an SSE id it holds
// all that a server needs to go on from there:
//
//	7      after the frames of event 7; 0 is after the task itself
//	7.1    after those, and one frame of event 8
//	7@9-2  after event 7, in the text of attempt 2 that follows a snapshot at event 9
type place struct {
	event  int64
	frames int
	snapshot
}

// snapshot is how far a task had come when a stream began with it.
type snapshot struct {
	lastEvent int64
	attempt   int
}

func (p place) appendID(id []byte) []byte {
	id = strconv.AppendInt(id, p.event, 10)
	switch {
	case p.event < p.lastEvent:
		id = strconv.AppendInt(append(id, '@'), p.lastEvent, 10)
		id = strconv.AppendInt(append(id, '-'), int64(p.attempt), 10)
	case p.frames > 0:
		id = strconv.AppendInt(append(id, '.'), int64(p.frames), 10)
	}
	return id
}

// isAfter reports whether p comes later than q in one stream.
func (p place) isAfter(q place) bool {
	return p.event > q.event || (p.event == q.event && p.frames > q.frames)
}

const lastEventIDHeader = "Last-Event-ID"

var placeSyntax = regexp.MustCompile(`^(\d{1,18})(?:\.(\d)|@(\d{1,18})-(\d{1,9}))?$`)

// parsePlace takes only what appendID writes.
func parsePlace(id string) (p place, ok bool) {
	match := placeSyntax.FindStringSubmatch(id)
	if match == nil {
		return p, false
	}
	number := func(group int) int64 {
		n, _ := strconv.ParseInt(match[group], 10, 64) // a group that is left out is 0
		return n
	}
	p = place{number(1), int(number(2)), snapshot{number(3), int(number(4))}}
	return p, string(p.appendID(nil)) == id
}

// resumePlace returns the place that the request's Last-Event-ID names, or nil
// if it has none.
func (c *caller) resumePlace() (*place, error) {
	if c.lastEventID == "" {
		return nil, nil
	}
	if p, ok := parsePlace(c.lastEventID); ok {
		return &p, nil
	}
	return nil, agora.Invalidf(lastEventIDHeader, "%.60q is not the id of a frame; send the last id received, or none to start over", c.lastEventID)
}

// resume returns the rest of j's stream, even if j has ended.
func (c *caller) resume(ctx context.Context, j *job, from *place) (*feed, error) {
	known := max(from.event, from.lastEvent) <= j.LastEvent && from.attempt <= j.Attempt
	if known && from.frames > 0 {
		most, err := c.framesAfter(ctx, j, from.event)
		if err != nil {
			return nil, err
		}
		known = from.frames < most
	}
	if !known {
		return nil, agora.Invalidf(lastEventIDHeader,
			"%q is not in the stream of task %s; send the last id received for that task, or none to start over", c.lastEventID, j.ID)
	}
	return &feed{caller: c, job: j, snapshot: from.snapshot, seen: from}, nil
}

// framesAfter returns the most frames that the event after this one can give.
func (c *caller) framesAfter(ctx context.Context, j *job, event int64) (int, error) {
	if event == j.LastEvent {
		return 0, nil
	}
	for events, err := range c.store.DispatchFollow(ctx, agora.DispatchFollowParams{ID: j.ID, After: event}) {
		if err != nil {
			return 0, err
		}
		return mostFrames(&events[0]), nil
	}
	return 0, nil
}
