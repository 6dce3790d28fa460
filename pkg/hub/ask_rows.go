package hub

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// This file moves asks between their table and the wire.

const selectAsks = `SELECT seq, state, inquiry FROM asks`

var (
	selectAsk = store.SQL(selectAsks + ` WHERE id = ?`)
	updateAsk = store.SQL(`UPDATE asks SET status = ?, state = ? WHERE id = ?`)
)

// askRow is an ask as it is stored.
type askRow struct {
	seq            int64
	state, inquiry []byte
}

func (a *askRow) scan(row store.Row) error { return row.Scan(&a.seq, &a.state, &a.inquiry) }

func (h *Hub) decodeAsk(row askRow) (a agora.Ask, err error) {
	if err = agora.DecodeJSON(row.state, &a); err == nil && len(row.inquiry) > 0 {
		err = agora.DecodeJSON(row.inquiry, &a.Inquiry)
	}
	if err != nil {
		return agora.Ask{}, Damaged("an ask", err)
	}
	a.URL = h.askURL(a) // the server may have moved since
	return a, nil
}

func (h *Hub) askURL(a agora.Ask) string {
	if a.Kind != agora.AskPermission || h.url == "" {
		return ""
	}
	return h.url + "/dashboard/approvals/" + url.PathEscape(a.ID)
}

func (h *Hub) readAsk(q store.Querier, id string) (agora.Ask, error) {
	var row askRow
	if err := q.Query(selectAsk, row.scan, id); err != nil {
		return agora.Ask{}, err
	}
	if row.seq == 0 {
		return agora.Ask{}, errNoAsk(id)
	}
	return h.decodeAsk(row)
}

// wholeAsk adds its Inquiry to an ask as a dispatch's row has it.
func (h *Hub) wholeAsk(q store.Querier, state agora.Ask) (*agora.Ask, error) {
	whole, err := h.readAsk(q, state.ID)
	return new(withInquiry(state, whole)), err
}

func errNoAsk(id string) error { return agora.Errorf(agora.ErrNotFound, "there is no ask %s", id) }

// current brings a stored ask up to date with the commit that r is in.
func (r *record) current(a agora.Ask) agora.Ask {
	if i := slices.IndexFunc(r.settled, func(o openAsk) bool { return o.Ask.ID == a.ID }); i >= 0 {
		return withInquiry(r.settled[i].Ask, a)
	}
	return a
}

// withInquiry completes the state of an ask from an older, whole copy.
func withInquiry(state, whole agora.Ask) agora.Ask {
	state.Inquiry, state.URL = whole.Inquiry, whole.URL
	return state
}

var auditActions = map[agora.AskStatus]string{
	agora.AskAllowed: "permission.allow", agora.AskDenied: "permission.deny",
	agora.AskExpired: "permission.expire", agora.AskVoid: "permission.void",
}

// saveSettled stores the asks that a commit settled, and audits the permissions.
func saveSettled(tx *store.Tx, r *record) {
	for _, o := range r.settled {
		a := o.Ask
		tx.Exec(updateAsk, string(a.Status), []byte(agora.ObjectOf(a)), a.ID)
		if o.Call != nil {
			audit(tx, cmp.Or(a.DecidedBy, "store"), auditActions[a.Status], a.ID, map[string]any{
				"dispatch_id": a.DispatchID, "attempt": a.Attempt, "runtime_target_ref": a.RuntimeTargetRef,
				"policy": a.Policy, "delegated": a.Delegated, "comment": a.Comment, "call": o.Call,
			})
		}
	}
}
