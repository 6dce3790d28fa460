package coord

import (
	"fmt"
	"math"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

var (
	selectTally     = store.SQL(`SELECT tally FROM scorecards WHERE target_ref = ? AND task_type = ?`)
	selectShortfall = store.SQL(`SELECT shortfall FROM scorecards WHERE target_ref = ? AND task_type = ?`)
	upsertTally     = store.SQL(`INSERT INTO scorecards (target_ref, task_type, shortfall, tally) VALUES (?, ?, ?, ?)
		ON CONFLICT (target_ref, task_type) DO UPDATE SET shortfall = excluded.shortfall, tally = excluded.tally`)
)

// shortfall is how a score is stored: hundredths below 100, so that the best sorts first.
func shortfall(score float64) int64 { return int64(math.Round((100 - score) * 100)) }

// observe adds the members of a run to their scorecards. Call it once, in the
// transaction that ends the run, when its StopCode and members are final.
func observe(tx *hub.Tx, run agora.Run) error {
	ended := examine(run)
	for _, m := range run.Members {
		var t tally
		if err := tx.Query(selectTally, rows.Into(&t), m.RuntimeTargetRef, run.TaskType); err != nil {
			return fmt.Errorf("read a scorecard: %w", err)
		}
		t.add(ended, m, tx.Now())
		tx.Exec(upsertTally, m.RuntimeTargetRef, run.TaskType, shortfall(t.score()), rows.Body(t))
	}
	return nil
}

// scores returns the score of each of the targets that has a scorecard for taskType.
func scores(q store.Querier, taskType string, refs []string) (map[string]float64, error) {
	found := map[string]float64{}
	for _, ref := range refs {
		short := int64(-1)
		if err := q.Query(selectShortfall, store.Into(&short), ref, taskType); err != nil {
			return nil, fmt.Errorf("read a scorecard: %w", err)
		}
		if short >= 0 {
			found[ref] = rounded(100-float64(short)/100, 2)
		}
	}
	return found, nil
}
