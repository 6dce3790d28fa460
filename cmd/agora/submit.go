package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/textfile"
)

// submitPatience is how long a request that may have been stored is repeated.
const submitPatience = time.Minute

// submit stores a dispatch or a run. Once a request has left, that may exist whatever
// the error, so it is repeated under key, which send must use. Until then, it fails at once.
func submit[T any](ctx context.Context, noun string, key *agora.Optional, out *screen, send func(context.Context) (T, error)) (T, error) {
	if *key == "" {
		*key = agora.Optional("cli:" + rand.Text())
	}
	var sent atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }})
	patient, cancel := context.WithTimeout(ctx, submitPatience)
	defer cancel()
	defer out.status("")
	unconfirmed := func(err error) bool {
		return err != nil && sent.Load() && (agora.Retryable(err) || patient.Err() != nil)
	}
	d, err := agora.Resend(patient, func() (T, error) {
		d, err := send(patient)
		if unconfirmed(err) {
			out.alert("the server did not confirm the " + noun + "; sending it again")
		}
		return d, err
	}, unconfirmed)
	if !unconfirmed(err) {
		return d, err
	}
	advice := fmt.Sprintf("The %s may have been stored. Repeat the command with --idempotency-key %s, and it cannot run twice",
		noun, textfile.Quote(string(*key)))
	if ctx.Err() != nil {
		out.note(advice)
		return d, cli.ErrInterrupted
	}
	return d, advised{agora.Errorf(agora.ErrUnavailable, "%v\n%s", err, advice)}
}
