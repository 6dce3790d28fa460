package node

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// Every call has a timeout, because a connection can die without a word.
const (
	callTimeout = 10 * time.Second // on top of the time that a request is held
	// partingTimeout bounds the calls of a node that is stopping.
	partingTimeout = 2 * time.Second
)

// uploadTime returns the timeout for a call that carries about size bytes.
func uploadTime(size int) time.Duration { return callTimeout + agora.TransferTime(size) }

// link logs what is wrong between the node and the store, once for all the
// calls that run into it.
type link struct {
	log     *slog.Logger
	nodeID  string
	trouble atomic.Pointer[string] // what was logged last, or nil if all is well
}

func (l *link) observe(err error) {
	switch {
	case err == nil:
		if l.trouble.Load() != nil && l.trouble.Swap(nil) != nil {
			l.log.Info("the store is answering again")
		}
	case tokenRefused(err):
		l.complain(slog.LevelError, "the store refuses this node; results are kept on disk", "error", err, "fix", tokenFix(l.nodeID))
	case !refused(err):
		l.complain(slog.LevelWarn, "the store is not answering; work goes on and the node keeps trying", "error", err)
	}
}

func (l *link) complain(level slog.Level, message string, args ...any) {
	if last := l.trouble.Swap(&message); last == nil || *last != message {
		l.log.Log(context.Background(), level, message, args...)
	}
}

// call makes one request to the store.
func call[P, R any](ctx context.Context, l *link, timeout time.Duration, op func(context.Context, P) (R, error), p P) (R, error) {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	answer, err := op(limited, p)
	if ctx.Err() == nil {
		l.observe(err)
	}
	return answer, err
}

// retry calls try until it succeeds, fails in a way that is final, or ctx ends.
func retry(ctx context.Context, final func(error) bool, try func() error) error {
	var backoff agora.Backoff
	for {
		if err := try(); err == nil || final(err) {
			return err
		}
		if err := backoff.Sleep(ctx); err != nil {
			return err
		}
	}
}

// refused reports whether the store has judged the request itself, so that
// repeating it is pointless. An error of unknown kind is no reason to drop work.
func refused(err error) bool {
	return isAny(err, agora.ErrInvalid, agora.ErrTooLarge, agora.ErrNotFound, agora.ErrConflict, agora.ErrFenced, agora.ErrLate)
}

// tokenRefused is also true of a refused host name, whose error names its own fix.
func tokenRefused(err error) bool {
	return isAny(err, agora.ErrNoToken, agora.ErrBadToken, agora.ErrForbidden)
}

func tokenFix(nodeID string) string {
	return "if it needs a new token, run `agora node-credentials issue " + nodeID + "` on the server and put the token in AGORA_NODE_API_TOKEN"
}

func isAny(err error, codes ...agora.Code) bool {
	for _, code := range codes {
		if errors.Is(err, code) {
			return true
		}
	}
	return false
}

// pacer keeps a loop of held requests from spinning when they come back early,
// as they do on an error or from a server that is shutting down.
type pacer struct{ backoff agora.Backoff }

// pause follows a request that brought nothing and was to be held for wait.
func (p *pacer) pause(ctx context.Context, sent time.Time, wait time.Duration) {
	if time.Since(sent) < wait/2 {
		_ = p.backoff.Sleep(ctx) // the loop sees for itself that ctx ended
	} else {
		*p = pacer{}
	}
}
