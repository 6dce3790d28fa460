package hub

import (
	"bytes"
	"cmp"
	"math"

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
	all[r.attempt-1] = combine(all[r.attempt-1], u, func(a, b int64) int64 { return max(a, b) }, math.Max)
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
		total = combine(total, u,
			func(a, b int64) int64 { return a + min(b, math.MaxInt64-a) },
			func(a, b float64) float64 { return min(a+b, math.MaxFloat64) })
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

// combine joins the figures that both know, and keeps those that one does.
func combine(a, b agora.Usage, counts func(a, b int64) int64, costs func(a, b float64) float64) agora.Usage {
	return agora.Usage{
		InputTokens: join(a.InputTokens, b.InputTokens, counts), OutputTokens: join(a.OutputTokens, b.OutputTokens, counts),
		TotalTokens: join(a.TotalTokens, b.TotalTokens, counts), ToolCalls: join(a.ToolCalls, b.ToolCalls, counts),
		DurationMS: join(a.DurationMS, b.DurationMS, counts), CostUSD: join(a.CostUSD, b.CostUSD, costs),
	}
}

func join[T any](a, b *T, both func(a, b T) T) *T {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(both(*a, *b))
}
