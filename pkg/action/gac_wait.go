package action

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// holdUntil reads the thing that last describes until it is settled, or wait or
// ctx is over, and returns the newest that it saw. It outlasts outages, and reports
// one only if that is how the wait ended.
func holdUntil[T any](ctx context.Context, wait time.Duration, last T, settled func(T) bool, read func(last T, holdMS int) (T, error)) (T, error) {
	waiting, stop := context.WithTimeout(ctx, wait)
	defer stop()
	deadline, _ := waiting.Deadline()
	var backoff agora.Backoff
	var outage error
	for !settled(last) && waiting.Err() == nil {
		latest, err := read(last, int(time.Until(deadline).Milliseconds())+1)
		switch {
		case err == nil:
			last, outage, backoff = latest, nil, agora.Backoff{}
		case ctx.Err() != nil:
		case agora.Retryable(err):
			outage = advise(err, "Nothing is lost. Ask again when the server is back.")
		default:
			return last, err
		}
		if !settled(last) {
			_ = backoff.Sleep(waiting) // the loop sees the end of the wait
		}
	}
	return last, outage
}

// waitFor returns the wait that was asked for, or else the usual one, as far as env allows.
func waitFor(env Env, askedSeconds int, usual time.Duration) (time.Duration, error) {
	return WaitTime{cmp.Or(askedSeconds, int(usual.Seconds()))}.duration(env)
}

const longestWait = MaxWaitSeconds * time.Second

func (env Env) tell(news string) {
	if env.Progress != nil {
		env.Progress(news)
	}
}

func isOpen(c *agora.Consent) bool { return c != nil && c.Status == agora.AskOpen }

// ask puts an open consent to the user in the seat's own way, if it has one, and
// reports whether that was answered. If it failed, note says why.
func (env Env) ask(ctx context.Context, c *agora.Consent) (answered bool, note string) {
	if !isOpen(c) || env.Seat.Ask == nil {
		return false, ""
	}
	if err := env.Seat.Ask(ctx, *c); err != nil {
		return false, fmt.Sprintf("The user could not be asked here (%s). ", cell(err.Error()))
	}
	return true, ""
}

func awaitConsent(ctx context.Context, env Env, c agora.Consent, wait time.Duration) (agora.Consent, error) {
	if isOpen(&c) && wait > 0 {
		env.tell("waiting for the user to decide at " + cell(c.URL))
	}
	return holdUntil(ctx, wait, c, func(c agora.Consent) bool { return !isOpen(&c) }, func(c agora.Consent, holdMS int) (agora.Consent, error) {
		return env.Store.ConsentGet(ctx, agora.ConsentGetParams{ID: c.ID, WaitMS: holdMS})
	})
}

func linkAdvice(c *agora.Consent) string {
	return "Only the user can decide, signed in at " + cell(c.URL) + " . Give them that link."
}

// userComment passes on what the user added to a decision.
func userComment(c *agora.Consent) string {
	if c == nil || c.Comment == "" {
		return ""
	}
	return fmt.Sprintf("The user said: %q. ", Sanitize(c.Comment))
}
