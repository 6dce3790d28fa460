package action

import (
	"context"
	"fmt"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// ScorecardsInput is the input of [Scorecards].
type ScorecardsInput struct {
	TaskType         string `json:"task_type,omitzero" flag:"-" jsonschema_description:"Show only runs of this task type."`
	RuntimeTargetRef string `json:"runtime_target_ref,omitzero" flag:"target" jsonschema_description:"Show only this agent, as dsh:<node>:<agent>."`
}

// Scorecards lists how each agent has done in runs, best first.
var Scorecards = &Action[ScorecardsInput, []agora.Scorecard]{
	Name:        "scorecards",
	Only:        On{Verb: "scorecards", Endpoint: "scorecards"},
	Description: "Show how each agent has done in runs, best first.",
	run: func(ctx context.Context, env Env, in ScorecardsInput) (Result[[]agora.Scorecard], error) {
		cards, err := agora.AllPages(func(page agora.Page) ([]agora.Scorecard, agora.Optional, error) {
			list, err := env.Store.ScorecardList(ctx, agora.ScorecardListParams{TaskType: in.TaskType, RuntimeTargetRef: in.RuntimeTargetRef, Page: page})
			return list.Scorecards, list.NextCursor, err
		})
		switch {
		case len(cards) > 0:
			return result(cards, scorecardTable(cards), ""), err
		case in != ScorecardsInput{}:
			return result(cards, "", "No scorecards match. List them without a filter to see them all."), err
		default:
			return result(cards, "", "No scorecards yet. An agent gets one when a run that it took part in ends."), err
		}
	},
}

// scorecardTable leaves a cell empty where there is nothing to compute it from.
func scorecardTable(cards []agora.Scorecard) string {
	percent := func(rate float64) string { return fmt.Sprintf("%.0f%%", 100*rate) }
	rows := [][]string{{"AGENT", "TASK TYPE", "SCORE", "JOBS", "SUCCESS", "ACCEPTED", "AGREED", "EVIDENCE", "MEDIAN", "TOKENS"}}
	for _, c := range cards {
		rows = append(rows, []string{
			c.RuntimeTargetRef, c.TaskType, fmt.Sprintf("%.1f", c.Score), fmt.Sprint(c.Observations),
			ifKnown(c.SuccessRate, percent), ifKnown(c.VerifierAcceptanceRate, percent), ifKnown(c.AgreementRate, percent),
			ifKnown(c.EvidenceYield, func(n float64) string { return fmt.Sprintf("%.1f", n) }),
			ifKnown(c.MedianDurationMS, func(ms int64) string { return (time.Duration(ms) * time.Millisecond).String() }),
			ifKnown(c.TotalTokens, func(n int64) string { return fmt.Sprint(n) }),
		})
	}
	return Table(rows)
}

func ifKnown[T any](value *T, text func(T) string) string {
	if value == nil {
		return ""
	}
	return text(*value)
}
