package action

import (
	"context"
	"fmt"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// Prune deletes the work that ended longer ago than olderThan, or on a dry run
// counts it. Between the store's calls it tells progress, in a line, how far it is.
func Prune(ctx context.Context, store Admin, olderThan time.Duration, dryRun bool, progress func(string)) (res Result[PruneTotal], err error) {
	total := PruneTotal{DryRun: dryRun}
	params := agora.PruneParams{OlderThanSeconds: int64(olderThan / time.Second), DryRun: dryRun}
	for {
		step, err := store.Prune(ctx, params)
		if err != nil && total.Dispatches > 0 && !dryRun {
			return res, advise(err, total.String()+" before that. Run it again for the rest.")
		} else if err != nil {
			return res, err
		}
		total.Dispatches, total.Events = total.Dispatches+step.Dispatches, total.Events+step.Events
		if params.Cursor = string(step.NextCursor); params.Cursor == "" {
			break
		}
		progress(total.String() + " so far")
	}
	switch {
	case total.Dispatches == 0:
		return result(total, "Nothing to delete: no finished work is that old, other than any whose delivery is still being tried.", ""), nil
	case dryRun:
		return result(total, total.String()+".", "To do it, repeat without --dry-run."), nil
	default:
		return result(total, total.String()+".", ""), nil
	}
}

// PruneTotal counts what [Prune] deleted, or on a dry run would have.
type PruneTotal struct {
	Dispatches int64 `json:"dispatches"`
	Events     int64 `json:"events"`
	DryRun     bool  `json:"dry_run"`
}

func (t PruneTotal) String() string {
	verb, dispatches := "Deleted", "dispatches"
	if t.DryRun {
		verb = "Would delete"
	}
	if t.Dispatches == 1 {
		dispatches = "dispatch"
	}
	return fmt.Sprintf("%s %d %s with %d events", verb, t.Dispatches, dispatches, t.Events)
}
