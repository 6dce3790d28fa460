package acp

import (
	"cmp"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
)

// meter adds up what one turn spends.
type meter struct {
	tokens    *tokens
	toolCalls int64
	// Agents report the cost of the whole session, so a turn's is known only if
	// the cost before it is.
	costBefore, cost *float64
}

type tokens struct{ input, output, total int64 }

func costIn(u gjson.Result) *float64 {
	if cost := u.Get("cost"); cost.Get("currency").Str == "USD" && cost.Get("amount").Type == gjson.Number {
		return new(cost.Get("amount").Num)
	}
	return nil
}

func (m *meter) noteHistory(u gjson.Result) {
	if m.cost == nil {
		m.costBefore = cmp.Or(costIn(u), m.costBefore)
	}
}

func (m *meter) begin(resumed bool) {
	if !resumed {
		m.costBefore = new(0.0)
	}
}

// note reports whether an update told of spending. A usage_update's "used" is
// how full the context is, and not that.
func (m *meter) note(u, meta gjson.Result) (spent bool) {
	// Qwen Code reports each call of the model in this way.
	if call := meta.Get("usage"); call.Get("inputTokens").Exists() {
		input, output := max(call.Get("inputTokens").Int(), 0), max(call.Get("outputTokens").Int(), 0)
		sum := cmp.Or(m.tokens, &tokens{})
		m.tokens = &tokens{sum.input + input, sum.output + output, sum.total + max(call.Get("totalTokens").Int(), input+output)}
		spent = true
	}
	if cost := costIn(u); cost != nil && m.costBefore != nil && *cost >= *m.costBefore {
		m.cost, spent = new(*cost-*m.costBefore), true
	}
	return spent
}

// settle takes the figures in a prompt's response, unless the calls have been counted one by one.
func (m *meter) settle(u *sdk.Usage) (spent bool) {
	if u == nil || m.tokens != nil {
		return false
	}
	m.tokens = &tokens{u.InputTokens, u.OutputTokens, max(u.TotalTokens, u.InputTokens+u.OutputTokens)}
	return true
}

func (m *meter) usage() agora.Usage {
	u := agora.Usage{ToolCalls: new(m.toolCalls), CostUSD: m.cost}
	if t := m.tokens; t != nil {
		u.InputTokens, u.OutputTokens, u.TotalTokens = &t.input, &t.output, &t.total
	}
	return u
}
