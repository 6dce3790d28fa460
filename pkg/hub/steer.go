package hub

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// A steer belongs to the dispatch, like its prompt: every attempt is handed all of them.

func (y *reply) steer(tx *store.Tx, r *record, target string) error {
	x := r.exchange()
	switch {
	case r.status.Terminal():
		return agora.Errorf(agora.ErrConflict, "%s is %s; send a new dispatch to go on", r.id, r.status)
	case len(y.Answers) > 0:
		return agora.Errorf(agora.ErrConflict, "%s has no open question", r.id)
	case strings.HasPrefix(r.holder, string(KindGoverned)+":"):
		// Or whoever owns a task could dictate its review.
		return agora.Errorf(agora.ErrForbidden, "%s is a step of a governed task, which works only from its frozen inputs; reopen the step with a reason", r.id)
	case len(y.Text) > agora.MaxEventBytes:
		return agora.Invalidf("text", "is longer than the %d bytes that can steer an agent", agora.MaxEventBytes)
	case x.Steers >= agora.MaxSteers:
		return agora.Errorf(agora.ErrConflict, "%s has been steered %d times, which is the limit", r.id, agora.MaxSteers)
	}
	if err := y.checkSteerable(tx, r, target); err != nil {
		return err
	}
	if err := y.enter(tx, r, "", []byte(y.Text)); err != nil {
		return err
	}
	x.Steers++
	r.setExchange(x)
	r.log(tx.Now(), agora.Event{Type: agora.EventSteered, Text: y.Text})
	return nil
}

func (y *reply) checkSteerable(tx *store.Tx, r *record, target string) error {
	node, err := y.hub.directory(tx, tx.Now()).node(r.nodeID)
	if err != nil {
		return err
	}
	if node != nil {
		if agent := agentOf(node, target); agent != nil && slices.Contains(agent.Features, agora.FeatureSteer) {
			return nil
		}
	}
	if r.pool != "" && r.status == agora.Pending {
		return agora.Errorf(agora.ErrConflict, "%s waits for an agent of %s; send this again once it has started", r.id, r.pool)
	}
	if oldest := r.oldestAsk(); oldest != nil {
		return agora.Errorf(agora.ErrConflict, "%s waits for a tool permission, which no reply can decide; a person must sign in at %s",
			r.id, cmp.Or(y.hub.askURL(oldest.Ask), "the dashboard"))
	}
	return agora.Errorf(agora.ErrConflict, "%s has no open question, and %s cannot be steered while it works; wait for it to end, or cancel it", r.id, target)
}

// steerCount returns how often the dispatch has been steered.
func (r *record) steerCount() int {
	if len(r.exchanged) == 0 {
		return 0
	}
	return r.exchange().Steers
}

// withUnheard returns end with the count of the steers that its agent did not take.
func (r *record) withUnheard(end *ending, taken int) *ending {
	unheard := r.steerCount() - max(taken, 0)
	if unheard <= 0 {
		return end
	}
	o := end.Outcome
	o.UnheardSteers = unheard
	return newEnding(o)
}

var selectSteers = store.SQL(`SELECT steer FROM replies WHERE dispatch = ` + seqOfID + ` AND ask_id = '' ORDER BY event LIMIT ? OFFSET ?`)

// readSteers returns a dispatch's steers after the first few.
func readSteers(q store.Querier, id string, had int) (steers []string, err error) {
	var texts [][]byte
	err = q.Query(selectSteers, store.Append(&texts), id, agora.MaxSteers, had)
	for _, text := range texts {
		steers = append(steers, string(text))
	}
	return steers, err
}
