package hub

import (
	"bytes"
	"cmp"

	"github.com/agora/agora/pkg/agora"
)

// This file keeps the lower bound of what a dispatch has spent. Until a worker
// reports usage as an event, there is nothing to keep.

// usageByAttempt returns the most that each attempt is known to have spent.
func (r *record) usageByAttempt() (all []agora.Usage) {
	if len(r.spending) > 0 && agora.DecodeJSON(r.spending, &all) != nil {
		return nil
	}
	return all
}

// spend raises the current attempt's figures to those of u.
func (r *record) spend(u agora.Usage) {
	all := r.usageByAttempt()
	all = append(all, make([]agora.Usage, max(r.attempt-len(all), 0))...)
	all[r.attempt-1] = all[r.attempt-1].Max(u)
	before := r.spending
	r.spending = agora.ObjectOf(all)
	r.justSpent = r.justSpent || !bytes.Equal(before, r.spending)
}

// spent returns the sum over all attempts, or nil if nothing is known.
func (r *record) spent() *agora.Usage {
	if len(r.spending) == 0 {
		return nil
	}
	var total agora.Usage
	for _, u := range r.usageByAttempt() {
		total = total.Plus(u)
	}
	return &total
}

// withSpending returns end with all that the dispatch has spent as its usage.
func (r *record) withSpending(end *ending) *ending {
	if len(r.spending) == 0 {
		return end
	}
	o := end.Outcome
	envelope := *cmp.Or(o.ResultEnvelope, &agora.Envelope{Schema: agora.EnvelopeSchema, Answer: o.Answer()})
	reported := envelope.Usage
	if reported != nil {
		r.spend(*reported)
	}
	envelope.Usage, o.ResultEnvelope = r.spent(), &envelope
	if reported != nil && string(agora.ObjectOf(reported)) == string(agora.ObjectOf(envelope.Usage)) {
		return end // the usual case, which spares encoding the answer again
	}
	return newEnding(o)
}
