package api

import (
	"context"
	"net/http"
	"strconv"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/httpx"
	"github.com/agora/agora/pkg/hub"
)

// serveEvents streams a dispatch's log. A stream that breaks off just closes:
// the reader comes back with Last-Event-ID, and then gets the reason as JSON.
func serveEvents(w http.ResponseWriter, r *http.Request, spec *route.Spec, caller *hub.Caller) error {
	var p agora.DispatchFollowParams
	err := spec.Bind(r, &p)
	if err != nil {
		return err
	}
	if id := r.Header.Get("Last-Event-ID"); id != "" {
		if p.After, err = strconv.ParseInt(id, 10, 64); err != nil {
			return agora.Invalidf("Last-Event-ID", "must be the number of an event")
		}
	}
	feed, err := caller.OpenFeed(r.Context(), p)
	if err != nil {
		return err
	}
	if feed.Done() {
		feed.Close()
		httpx.MarkAnswer(w)
		w.WriteHeader(http.StatusNoContent) // tells an EventSource not to reconnect
		return nil
	}
	httpx.ServeStream(w, r, func(ctx context.Context, stream *httpx.Stream) {
		defer feed.Close()
		for open := true; open; {
			open = stream.Flush() == nil && !feed.Done() && addNext(ctx, feed, stream) == nil
		}
	})
	return nil
}

func addNext(ctx context.Context, feed *hub.Feed, stream *httpx.Stream) error {
	events, err := feed.Next(ctx)
	var id []byte
	for i := range events {
		id = strconv.AppendInt(id[:0], events[i].Seq, 10)
		if err := stream.Add(id, &events[i]); err != nil {
			return err
		}
	}
	return err
}
