package a2a

import (
	"slices"

	"github.com/agora/agora/pkg/agora"
)

// openAsks is what an attempt waits for, oldest first. A task shows the oldest.
type openAsks []*agora.Ask

func (o openAsks) oldest() *agora.Ask {
	if len(o) == 0 {
		return nil
	}
	return o[0]
}

// track takes in e, and reports whether it opened or settled the oldest ask.
func (o *openAsks) track(e *agora.Event) bool {
	before := o.oldest()
	switch {
	case e.Opens():
		*o = append(*o, e.Ask)
	case e.Type == agora.EventSettled && e.Ask != nil:
		*o = slices.DeleteFunc(*o, func(a *agora.Ask) bool { return a.ID == e.Ask.ID })
	}
	return o.oldest() != before
}

// interruption ends the stream of a send at the first ask that the caller has
// yet to deal with. A repeated message passes over those that have been settled.
type interruption struct {
	// lastEvent is how far the task had come when the message arrived, and
	// openID the ask that it then showed.
	lastEvent int64
	openID    string
	reached   bool
}

func (j *job) interruption() *interruption {
	i := &interruption{lastEvent: j.LastEvent}
	if j.Ask != nil {
		i.openID = j.Ask.ID
	}
	return i
}

// addAsk sends what the task waits for as of e, or that it works again.
func (f *feed) addAsk(e *agora.Event) {
	ask, stop := f.asks.oldest(), f.stop
	if stop != nil && e.Seq <= stop.lastEvent && (ask == nil || ask.ID != stop.openID) {
		return
	}
	if ask == nil {
		f.addStatus(e, f.job.status(agora.Claimed, "", e.Seq, e.At))
		return
	}
	if stop != nil {
		stop.reached = true
	}
	// Hermes's bridge shows only the last chunk.
	f.send(f.within(e, 1), f.artifactUpdate(artifactUpdate{Artifact: askArtifact(ask), LastChunk: true}))
	f.addStatus(e, f.job.askStatus(ask, e.At))
}

// stopsAttempt reports whether events hold nothing but the voiding of asks
// before their attempt is lost or ends. The task did not go back to work then.
func stopsAttempt(events []agora.Event) bool {
	for i := range events {
		if e := &events[i]; e.Type != agora.EventSettled || e.Ask == nil || e.Ask.Status != agora.AskVoid {
			return e.Type == agora.EventRequeued || e.Type == agora.EventFinished
		}
	}
	return false
}
