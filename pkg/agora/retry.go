package agora

import (
	"context"
	"math/rand/v2"
	"time"
)

// Backoff spaces out the retries of a [Retryable] request. It stays under a
// second, so that work resumes soon after the store does. Zero starts afresh.
type Backoff struct{ delay time.Duration }

// Sleep waits for the next try, or returns ctx's error.
func (b *Backoff) Sleep(ctx context.Context) error {
	b.delay = min(max(2*b.delay, 50*time.Millisecond), time.Second)
	select {
	case <-time.After(b.delay/2 + rand.N(b.delay/2)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Resend calls send, with growing pauses, until it succeeds, again turns down
// its error or ctx ends. It returns what send last did. A write that failed may
// have been stored all the same, so send must carry an idempotency key.
func Resend[T any](ctx context.Context, send func() (T, error), again func(error) bool) (T, error) {
	var backoff Backoff
	for {
		out, err := send()
		if err == nil || !again(err) || backoff.Sleep(ctx) != nil {
			return out, err
		}
	}
}
