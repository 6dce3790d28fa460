package govern

import (
	"slices"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

// maxOpenConsents bounds what one operation may have before the user at a time.
const maxOpenConsents = 20

var (
	selectConsent      = store.SQL(`SELECT body FROM consents WHERE id = ?`)
	selectLiveConsents = store.SQL(`SELECT body FROM consents WHERE operation_id = ? AND status || '' IN ('open', 'allowed') ORDER BY seq`) // not through the status's index
	upsertConsent      = store.SQL(`INSERT INTO consents (id, owner, operation_id, status, body) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET status = excluded.status, body = excluded.body`)
)

// visibleConsent makes someone else's consent look like a missing one.
func visibleConsent(q store.Querier, who agora.Principal, id string) (agora.Consent, error) {
	var c agora.Consent
	err := q.Query(selectConsent, rows.Into(&c), id)
	if err == nil && (c.ID == "" || !who.Owns(c.Owner)) {
		return agora.Consent{}, agora.Errorf(agora.ErrNotFound, "there is no consent %s", id)
	}
	return c, err
}

// withPage gives c its address on this server, which may have moved since it was asked.
func withPage(h *hub.Hub, c agora.Consent) agora.Consent {
	c.URL = h.URL() + "/dashboard/consents/" + c.ID
	return c
}

// liveConsents returns o's consents that are open, or allowed and unspent.
func (o *operation) liveConsents(tx *hub.Tx) (all []agora.Consent, err error) {
	err = tx.Query(selectLiveConsents, rows.Append(&all), o.ID)
	return slices.DeleteFunc(all, func(c agora.Consent) bool { return c.SpentAt != 0 }), err
}

func (o *operation) saveConsent(tx *hub.Tx, c agora.Consent) {
	tx.Exec(upsertConsent, c.ID, c.Owner, c.OperationID, string(c.Status), rows.Body(c))
	tx.Publish(c.ID, nil, 0)
	if o.changed = true; o.Consent != nil && o.Consent.ID == c.ID {
		o.Consent = &c
	}
}

// ask opens a question, unless one on the same subject is live.
func (o *operation) ask(tx *hub.Tx, by string, c agora.Consent) (agora.Consent, error) {
	live, err := o.liveConsents(tx)
	if err != nil {
		return c, err
	}
	if i := slices.IndexFunc(live, func(l agora.Consent) bool { return l.Subject == c.Subject }); i >= 0 {
		return withPage(tx.Hub, live[i]), nil
	}
	if c.Kind == agora.ConsentExemption && len(live) >= maxOpenConsents {
		return c, agora.Errorf(agora.ErrConflict, "%s has %d consents that are open or unused; use those, or have a task make the change", o.ID, len(live))
	}
	c.ID, c.OperationID, c.Owner, c.Checkout = "consent-"+uuid.NewString(), o.ID, o.Owner, o.Checkout
	c.Status, c.CreatedAt = agora.AskOpen, tx.Now()
	c = withPage(tx.Hub, c)
	o.saveConsent(tx, c)
	o.audit(tx, by, "gac/consent-requested", details{"consent_id": c.ID, "kind": c.Kind, "subject": c.Subject, "text": c.Text})
	return c, nil
}

func anyConsent(agora.Consent) bool { return true }

// voidConsents voids the live consents that match. A confirmed requirement and an
// allowed direct edit have had their effect, and stay on record as allowed.
func (o *operation) voidConsents(tx *hub.Tx, why string, match func(agora.Consent) bool) error {
	live, err := o.liveConsents(tx)
	for _, c := range live {
		if used := c.Status == agora.AskAllowed && (c.Kind == agora.ConsentRequirement || c.Mode == agora.DirectEdit); match(c) && !used {
			c.Status, c.Comment = agora.AskVoid, why
			o.saveConsent(tx, c)
			o.audit(tx, "", "gac/consent-voided", details{"consent_id": c.ID, "kind": c.Kind, "reason": why})
		}
	}
	return err
}
