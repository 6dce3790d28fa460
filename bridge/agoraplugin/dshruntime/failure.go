package dshruntime

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
)

// keyCodes are DSH's codes for an API key that is missing, malformed or refused.
var keyCodes = []string{"MISSING_CREDENTIAL", "INVALID_CREDENTIAL", "AUTH"}

// typed gives the error of a session's work its kind, where that is known.
func typed(err error) error {
	if turn, ok := errors.AsType[*bridge.TurnError](err); ok && slices.Contains(keyCodes, turn.Code) {
		return runtime.Fail(agora.FailLoginRequired, fmt.Errorf("DSH needs a valid API key: %w", err))
	}
	if errors.Is(err, bridge.ErrHostGone) {
		return runtime.Fail(agora.FailAgentDied, err)
	}
	return err
}

// stopNotice is how much later than its sessions' end the news of DSH's stop may come.
const stopNotice = 250 * time.Millisecond

// ExcuseStop holds a failure back for a moment. If DSH turns out to be stopping,
// the node then leaves the dispatch to be run again, and does not fail it for good.
func ExcuseStop(inDSH runtime.Runtime) runtime.Runtime { return excused{inDSH} }

type excused struct{ inDSH runtime.Runtime }

func (e excused) Run(ctx context.Context, job runtime.Job, sink runtime.Sink) (runtime.Result, error) {
	result, err := e.inDSH.Run(ctx, job, sink)
	return result, excuse(ctx, err)
}

func (e excused) Confine(ctx context.Context, job runtime.Job, argv []string) ([]string, error) {
	sandbox, ok := e.inDSH.(runtime.Sandbox)
	if !ok {
		return nil, nil
	}
	confined, err := sandbox.Confine(ctx, job, argv)
	return confined, excuse(ctx, err)
}

func excuse(ctx context.Context, err error) error {
	if err != nil {
		select {
		case <-ctx.Done():
		case <-time.After(stopNotice):
		}
	}
	return err
}
