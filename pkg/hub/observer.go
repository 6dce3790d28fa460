package hub

import (
	"time"

	"github.com/agora/agora/pkg/agora"
)

// Observer is told of this server's changes to dispatches, after their commit.
// It is called on the committer, so it must be quick.
type Observer interface {
	// Claimed reports an attempt, and how long its dispatch had been pending.
	Claimed(waited time.Duration)
	Finished(status agora.Status)
}

// observe reports what the record's commit did.
func (r *record) observe(o Observer) {
	for i := range r.events {
		switch r.events[i].Type {
		case agora.EventStarted:
			o.Claimed(r.waited)
		case agora.EventFinished:
			o.Finished(r.status)
		}
	}
}
