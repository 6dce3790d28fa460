package agora

import "context"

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
