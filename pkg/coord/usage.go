package coord

import (
	"cmp"
	"math"

	"github.com/agora/agora/pkg/agora"
)

type figure interface{ int64 | float64 }

// knownUsage is the least that the members have spent. A figure is nil only if
// nobody reported it.
func knownUsage(members []agora.Member) (sum agora.Usage) {
	for _, m := range members {
		if m.Usage == nil {
			continue
		}
		u := *m.Usage
		if parts := addKnown(u.InputTokens, u.OutputTokens, addCounts); u.TotalTokens == nil || above(parts, u.TotalTokens) {
			u.TotalTokens = parts
		}
		sum = agora.Usage{
			InputTokens:  addKnown(sum.InputTokens, u.InputTokens, addCounts),
			OutputTokens: addKnown(sum.OutputTokens, u.OutputTokens, addCounts),
			TotalTokens:  addKnown(sum.TotalTokens, u.TotalTokens, addCounts),
			ToolCalls:    addKnown(sum.ToolCalls, u.ToolCalls, addCounts),
			DurationMS:   addKnown(sum.DurationMS, u.DurationMS, addCounts),
			CostUSD:      addKnown(sum.CostUSD, u.CostUSD, addCosts),
		}
	}
	return sum
}

// wholeUsage has only the figures that every member reported.
func wholeUsage(members []agora.Member) agora.Usage {
	sum := knownUsage(members)
	for _, m := range members {
		if m.Usage == nil {
			return agora.Usage{}
		}
		u := m.Usage
		sum = agora.Usage{
			InputTokens: ifKnown(u.InputTokens, sum.InputTokens), OutputTokens: ifKnown(u.OutputTokens, sum.OutputTokens),
			TotalTokens: ifKnown(u.TotalTokens, sum.TotalTokens), ToolCalls: ifKnown(u.ToolCalls, sum.ToolCalls),
			DurationMS: ifKnown(u.DurationMS, sum.DurationMS), CostUSD: ifKnown(u.CostUSD, sum.CostUSD),
		}
	}
	return sum
}

func ifKnown[T figure](part, sum *T) *T {
	if part == nil {
		return nil
	}
	return sum
}

func addKnown[T figure](a, b *T, add func(a, b T) T) *T {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(add(*a, *b))
}

func addCounts(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

// addCosts rounds, so that 0.1 and 0.2 keep to a budget of 0.3.
func addCosts(a, b float64) float64 { return min(rounded(a+b, 9), math.MaxFloat64) }
