package node

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
)

// Ask implements [runtime.Sink]. The run's clock stands still meanwhile, and
// [Node.watch] keeps the lease as ever.
func (s *sink) Ask(ctx context.Context, inquiry agora.Inquiry) (agora.Ask, error) {
	if err := inquiry.Validate(); err != nil {
		s.node.log.Warn("refused an agent's ask", "dispatch", s.fence.ID, "error", err)
		return agora.Ask{}, fmt.Errorf("the %s cannot be shown to anyone: %w", inquiry.Kind(), err)
	}
	s.clock.pause()
	defer s.clock.resume()
	waiting, cancel := context.WithCancelCause(s.running)
	defer cancel(nil)
	defer context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) })()

	// Whoever decides must see what led up to it.
	s.transcript.queue.flush(waiting)
	if err := errors.Join(context.Cause(ctx), context.Cause(s.running)); err != nil {
		return agora.Ask{}, err
	}
	p := agora.AskOpenParams{
		Fence: s.fence, AskID: agora.AskIDPrefix + uuid.NewString(), Inquiry: inquiry, Policy: s.policy,
		TimeoutSeconds: s.node.opts.askTimeoutSeconds(), WaitMS: int(agora.MaxWait.Milliseconds()),
	}
	ask, err := s.await(waiting, p)
	switch {
	case s.running.Err() != nil: // even an allowed call must not run now; the attempt's end voids an open ask
		return agora.Ask{}, context.Cause(s.running)
	case errors.Is(err, agora.ErrFenced):
		s.stop(errClaimLost)
	case err != nil && ctx.Err() != nil:
		s.withdraw(p)
	}
	return ask, err
}

// await repeats p until the ask is settled, through any outage.
func (s *sink) await(ctx context.Context, p agora.AskOpenParams) (agora.Ask, error) {
	var pace pacer
	for ctx.Err() == nil {
		sent := time.Now()
		switch ask, err := s.open(ctx, p); {
		case err == nil && ask.Status != agora.AskOpen:
			return ask, nil
		case refused(err):
			return agora.Ask{}, fmt.Errorf("the store refused the %s: %w", p.Kind(), err)
		}
		pace.pause(ctx, sent, agora.MaxWait)
	}
	return agora.Ask{}, context.Cause(ctx)
}

// withdraw voids an ask. It waits a moment, so that a reply meant for the agent's
// next ask does not go to this one, and then keeps trying while the agent runs.
func (s *sink) withdraw(p agora.AskOpenParams) {
	p.Withdraw, p.WaitMS = true, 0
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = s.await(s.running, p) // failing that, the attempt's end voids it
	}()
	select {
	case <-done:
	case <-time.After(partingTimeout):
	}
}

func (s *sink) open(ctx context.Context, p agora.AskOpenParams) (agora.Ask, error) {
	// The answer repeats the inquiry.
	return call(ctx, &s.node.link, agora.Wait(p.WaitMS)+uploadTime(2*p.Size()), s.node.store.AskOpen, p)
}
