package coord

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// observe adds the members of a run to their scorecards. Call it once, in the
// transaction that ends the run, when its StopCode and members are final.
func observe(tx *store.Tx, run agora.Run) error { return nil }

// scores returns the score of each of the targets that has a scorecard for taskType.
func scores(q store.Querier, taskType string, refs []string) (map[string]float64, error) {
	return nil, nil
}
