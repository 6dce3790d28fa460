package coord

import (
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/store"
)

// This file keeps a run's members in step with their dispatches.

// mirror copies the state of a dispatch to its member.
func (r *record) mirror(d agora.Dispatch) {
	m := r.memberOf(d)
	m.Status, m.Attempt, m.StartedAt, m.UpdatedAt, m.CompletedAt = d.Status, d.Attempt, d.ClaimedAt, d.UpdatedAt, d.CompletedAt
	if d.Status == agora.Pending {
		m.Status = agora.Dispatched
	}
	m.ResultEnvelope, m.Error, m.Usage = envelopeOf(d), agora.Clip(d.Error, agora.MaxReasonChars), d.Spent
	if d.Failure != nil {
		m.FailureReason = d.Failure.Reason
	}
	if e := d.ResultEnvelope; e != nil && e.Usage != nil {
		m.Usage = e.Usage
	}
}

func (r *record) memberOf(d agora.Dispatch) *agora.Member {
	return &r.Members[slices.IndexFunc(r.Members, func(m agora.Member) bool { return m.DispatchID == d.ID })]
}

// envelopeOf makes one for the answer of a worker that sends none.
func envelopeOf(d agora.Dispatch) *agora.Envelope {
	if d.ResultEnvelope == nil && d.Status == agora.Completed {
		return &agora.Envelope{Schema: agora.EnvelopeSchema, Answer: d.Answer()}
	}
	return d.ResultEnvelope
}

// dispatchIDs returns those of the members that have ended, or of those that have not.
func (r *record) dispatchIDs(ended bool) (ids []string) {
	for _, m := range r.Members {
		if m.Status.Terminal() == ended {
			ids = append(ids, m.DispatchID)
		}
	}
	return ids
}

// readResults gives the members that have ended their envelopes, and returns
// roughly how many bytes those are.
func (r *record) readResults(h *hub.Hub, q store.Querier) (size int, err error) {
	const entryBytes = 1 << 10
	dispatches, err := h.Dispatches(q, false, r.dispatchIDs(true)...)
	for _, d := range dispatches {
		e := envelopeOf(d)
		if r.memberOf(d).ResultEnvelope = e; e != nil {
			size += len(e.Answer) + (len(e.Claims)+len(e.Evidence))*entryBytes
		}
	}
	return size, err
}

// readProgress shows claims, which are no step of the run. A member that has ended
// since the record was read stays as it was, to match the rest of the record.
func (r *record) readProgress(h *hub.Hub, q store.Querier) error {
	dispatches, err := h.Dispatches(q, true, r.dispatchIDs(false)...)
	for _, d := range dispatches {
		if !d.Status.Terminal() {
			r.mirror(d)
		}
	}
	return err
}

// dismiss cancels the members that are at work. One that ended in this very commit
// keeps its result, although the run had not heard of it yet.
func (r *record) dismiss(tx *hub.Tx, reason string) error {
	ids := r.dispatchIDs(false)
	for _, id := range ids {
		if err := tx.Cancel(id, "its run ended: "+reason); err != nil {
			return err
		}
	}
	dispatches, err := tx.Hub.Dispatches(tx, false, ids...)
	for _, d := range dispatches {
		r.mirror(d)
	}
	return err
}
