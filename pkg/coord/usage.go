package coord

import (
	"math"

	"github.com/agora/agora/pkg/agora"
)

type figure interface{ int64 | float64 }

// knownUsage is the least that the members have spent. A figure is nil only if
// nobody reported it.
func knownUsage(members []agora.Member) (sum agora.Usage) {
	for _, m := range members {
		if u := m.Usage; u != nil {
			parts := agora.Usage{TotalTokens: u.InputTokens}.Plus(agora.Usage{TotalTokens: u.OutputTokens})
			sum = sum.Plus(u.Max(parts))
		}
	}
	if cost := sum.CostUSD; cost != nil {
		sum.CostUSD = new(min(rounded(*cost, 9), math.MaxFloat64)) // so that 0.1 and 0.2 keep to a budget of 0.3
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
