package rows

import (
	"context"
	"errors"
	"fmt"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/store"
)

// Sweep is one pass of a [hub.Hooks.Sweep]. It calls step for each id that selectDue
// finds, whose parameters are the time and the limit, and only an outage stops it.
//
// So that a damaged record holds up no other, step makes a write of its own, and
// selectDue puts the latest first: those that fail stay due, and would fill the batch.
func Sweep(ctx context.Context, h *hub.Hub, selectDue *store.Statement, step func(id string) error) (failures error) {
	var ids []string
	if err := h.DB().Reader(ctx).Query(selectDue, store.Append(&ids), int64(h.DB().Now()), Batch); err != nil {
		return err
	}
	for _, id := range ids {
		if err := step(id); errors.Is(err, agora.ErrUnavailable) {
			return err
		} else if err != nil {
			failures = errors.Join(failures, fmt.Errorf("step %s: %w", id, err))
		}
	}
	return failures
}
