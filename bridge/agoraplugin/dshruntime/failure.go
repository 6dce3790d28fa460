package dshruntime

import (
	"errors"
	"fmt"
	"slices"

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
