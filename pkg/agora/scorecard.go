package agora

import "context"

// Scorecard is how one agent has done in runs of one task type. Rates are from 0
// to 1, and nil while there is nothing to compute them from.
type Scorecard struct {
	RuntimeTargetRef string `json:"runtime_target_ref"`
	TaskType         string `json:"task_type"`
	Observations     int64  `json:"observations"`
	// SuccessRate and FailureRate leave out members that were stopped through no
	// fault of their own. The next three are shares of all observations.
	SuccessRate      *float64 `json:"success_rate"`
	FailureRate      *float64 `json:"failure_rate"`
	TimeoutRate      *float64 `json:"timeout_rate"`
	CancellationRate *float64 `json:"cancellation_rate"`
	RetryRate        *float64 `json:"retry_rate"`
	// The durations are those of its latest completed members.
	MedianDurationMS *int64 `json:"median_duration_ms"`
	P95DurationMS    *int64 `json:"p95_duration_ms"`
	// EvidenceYield is the mean number of pieces of evidence in a result.
	EvidenceYield          *float64 `json:"evidence_yield"`
	VerifierAcceptanceRate *float64 `json:"verifier_acceptance_rate"`
	AgreementRate          *float64 `json:"agreement_rate"`
	UniqueInformationRate  *float64 `json:"unique_information_rate"`
	EnvironmentDriftRate   *float64 `json:"environment_drift_rate"`
	// The totals add up what was reported.
	TotalTokens  *int64   `json:"total_tokens"`
	TotalCostUSD *float64 `json:"total_cost_usd"`
	// Score is from 0 to 100, and is the sum of ScoreParts.
	Score      float64     `json:"score"`
	ScoreParts []ScorePart `json:"score_parts"`
	UpdatedAt  Time        `json:"updated_at"`
}

// ScorePart is what one field of a [Scorecard] adds to its score.
type ScorePart struct {
	Field     string  `json:"field"`
	Points    float64 `json:"points"`
	MaxPoints float64 `json:"max_points"`
}

// ScorecardListParams lists the scorecards of the targets that the caller may
// use, best score first, then by target. Both filters are optional.
type ScorecardListParams struct {
	TaskType         string `json:"-" query:"task_type"`
	RuntimeTargetRef string `json:"-" query:"runtime_target_ref"`
	Page
}

// Validate reports the first bad field.
func (p ScorecardListParams) Validate() error {
	var c checker
	c.optionalID("task_type", p.TaskType)
	c.targetRef(p.RuntimeTargetRef)
	return c.err
}

// ScorecardList is one page of scorecards.
type ScorecardList struct {
	Scorecards []Scorecard `json:"scorecards"`
	NextCursor Optional    `json:"next_cursor"`
}

// ScorecardService is the part of [Service] that shows how agents have done in runs.
type ScorecardService interface {
	ScorecardList(context.Context, ScorecardListParams) (ScorecardList, error)
}
