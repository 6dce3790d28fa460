package action

import (
	"cmp"
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
)

// RetryKey is the parameter of the actions that must not take effect twice.
type RetryKey struct {
	IdempotencyKey string `json:"idempotency_key,omitzero" jsonschema_description:"Repeating a dispatch, a run or a reply with the same key returns the first one instead of sending it again. Generated if left out."`
}

func (k RetryKey) key(env Env) string {
	if key := cmp.Or(k.IdempotencyKey, env.IdempotencyKey); key != "" {
		return key
	}
	// Keys in time order keep the store's index compact.
	return uuid.Must(uuid.NewV7()).String()
}

// sendTries bounds the tries of a write to well under a second of pauses, so
// that a server that is not running is reported promptly.
const sendTries = 4

// resend tries a write that is safe to repeat.
func resend[T any](ctx context.Context, send func() (T, error)) (T, error) {
	tries := 0
	return agora.Resend(ctx, send, func(err error) bool {
		tries++
		return tries < sendTries && agora.Retryable(explainInterruption(err))
	})
}

// once makes a write. A failed request may have been stored all the same, so it
// is repeated under its key, and the last error hands that key over.
func once[T any](ctx context.Context, what, key string, send func() (T, error)) (T, error) {
	out, err := resend(ctx, send)
	if agora.Retryable(explainInterruption(err)) {
		err = advise(err, fmt.Sprintf("When the server is up, repeat this %s with idempotency_key %q, so that it cannot run twice.", what, key))
	}
	return out, err
}
