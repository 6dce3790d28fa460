package hub_test

import (
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestDamagedTermsHoldUpNoOtherDispatch(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *testkit.Store) {
		ctx, w, caller := t.Context(), poolWorker(s, "a", 9), s.Client("caller")
		var sent []agora.Dispatch
		for _, prompt := range []string{"damaged", "first", "damaged", "second"} { // at the lane's head, and further back
			sent = append(sent, check.Must(create(t, caller, direct(prompt))))
		}
		db := check.Must(store.Open(ctx, s.Settings.DB, &store.Options{Beside: true}))
		defer db.Close()
		check.OK(t, db.Write(store.Cost{}, func(tx *store.Tx) error {
			tx.Exec(store.SQL(`UPDATE requests SET terms = ? WHERE prompt = ?`), []byte("{"), []byte("damaged"))
			return nil
		}))
		claims, err := w.Service.DispatchClaim(ctx, agora.DispatchClaimParams{NodeID: "a", InstanceID: w.Beat.InstanceID, Max: 9})
		check.OK(t, err)
		check.Equal(t, "the claims", ids(claims.Dispatches), []string{sent[1].ID, sent[3].ID})
		for _, d := range []agora.Dispatch{sent[0], sent[2]} {
			end := logOf(t, caller, d.ID, 0)[0].Outcome
			check.Equal(t, "its status", end.Status, agora.Cancelled)
			check.Contains(t, string(end.Error), d.ID, "is damaged")
		}
	})
}
