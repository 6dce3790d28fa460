package coord

import (
	"fmt"
	"slices"

	"github.com/agora/agora/pkg/agora"
)

// This file decides what a run does next. It does no I/O.

// stop is how a run ends.
type stop struct {
	status agora.RunStatus
	code   agora.StopCode
	reason string
}

func exhausted(code agora.StopCode, reason string) *stop {
	return &stop{agora.RunBudgetExhausted, code, reason}
}

func unfinished(m agora.Member) bool { return !m.Status.Terminal() }

func completed(m agora.Member) bool { return m.Status == agora.Completed }

// working reports whether any member has yet to end.
func working(run agora.Run) bool { return slices.ContainsFunc(run.Members, unfinished) }

// decide returns how a run must end now, or nil if it goes on: with the members
// that are working, or if there are none, with round two. It reads no answer, and
// looks at the synthesis only once no member is working.
func decide(run agora.Run, s agora.Synthesis, now agora.Time) *stop {
	if late(run, now) {
		return pastDeadline()
	}
	if over := overBudget(run.Budget, knownUsage(run.Members)); over != nil {
		return over
	}
	gain, least := s.InformationGain, *run.Budget.MinInformationGain
	switch {
	case working(run):
		return nil
	case !slices.ContainsFunc(run.Members, completed):
		return &stop{agora.RunFailed, agora.StopAllFailed, "all initial dispatches failed or were cancelled"}
	case !run.Mode.Verifies() || run.Status == agora.RunVerifying:
		return finished(run)
	case run.Mode == agora.ModeReview || len(s.Conflicts) > 0:
		// However little was gained, an open conflict is looked into.
	case run.Mode == agora.ModeDebate:
		return finished(run)
	case gain < least:
		return &stop{finished(run).status, agora.StopLowGain, fmt.Sprintf("information gain %.4f below minimum %.4f", gain, least)}
	}
	// Round one left a dispatch for this, so only time can be lacking.
	if now >= run.DeadlineAt {
		return pastDeadline()
	}
	return nil
}

// late goes by when the members ended, so a step that is delayed blames nobody.
func late(run agora.Run, now agora.Time) bool {
	return slices.ContainsFunc(run.Members, func(m agora.Member) bool {
		return m.CompletedAt > run.DeadlineAt || unfinished(m) && now >= run.DeadlineAt
	})
}

func pastDeadline() *stop { return exhausted(agora.StopDeadline, "max_wall_clock_seconds reached") }

func finished(run agora.Run) *stop {
	if slices.ContainsFunc(run.Members, func(m agora.Member) bool { return m.Status != agora.Completed }) {
		return &stop{agora.RunPartial, agora.StopMemberFailed, "one or more member dispatches did not complete"}
	}
	return &stop{agora.RunCompleted, agora.StopCompleted, "coordination completed"}
}

// overBudget returns nil unless the least that was spent is past a limit.
func overBudget(b agora.Budget, known agora.Usage) *stop {
	switch {
	case above(known.TotalTokens, b.MaxTokens):
		return exhausted(agora.StopMaxTokens, "max_tokens reached")
	case above(known.ToolCalls, b.MaxToolCalls):
		return exhausted(agora.StopMaxToolCalls, "max_tool_calls reached")
	case above(known.CostUSD, b.MaxCostUSD):
		return exhausted(agora.StopMaxCost, "max_cost_usd reached")
	}
	return nil
}

func above[T figure](spent, limit *T) bool { return spent != nil && limit != nil && *spent > *limit }
