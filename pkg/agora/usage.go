package agora

import (
	"cmp"
	"math"
)

// Plus adds two amounts of work, without overflow. A figure that only one of them
// knows is kept, so the sum is a lower bound.
func (u Usage) Plus(v Usage) Usage {
	return u.combine(v,
		func(a, b int64) int64 { return a + min(b, math.MaxInt64-a) },
		func(a, b float64) float64 { return min(a+b, math.MaxFloat64) })
}

// Max joins two reports of the same work, and keeps the higher of each figure.
func (u Usage) Max(v Usage) Usage {
	return u.combine(v, func(a, b int64) int64 { return max(a, b) }, math.Max)
}

func (u Usage) combine(v Usage, counts func(a, b int64) int64, costs func(a, b float64) float64) Usage {
	return Usage{
		InputTokens: joinFigures(u.InputTokens, v.InputTokens, counts), OutputTokens: joinFigures(u.OutputTokens, v.OutputTokens, counts),
		TotalTokens: joinFigures(u.TotalTokens, v.TotalTokens, counts), ToolCalls: joinFigures(u.ToolCalls, v.ToolCalls, counts),
		DurationMS: joinFigures(u.DurationMS, v.DurationMS, counts), CostUSD: joinFigures(u.CostUSD, v.CostUSD, costs),
	}
}

func joinFigures[T any](a, b *T, both func(a, b T) T) *T {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(both(*a, *b))
}
