package coord

import (
	"math"
	"slices"

	"github.com/agora/agora/pkg/agora"
)

// durationWindow is how many of the latest durations a tally keeps.
const durationWindow = 256

// mean is a running mean, unknown until it has a sample.
type mean struct {
	Sum float64 `json:"sum"`
	N   int64   `json:"n"`
}

func (m *mean) add(sample float64) { m.Sum, m.N = m.Sum+sample, m.N+1 }

func (m *mean) count(happened bool) {
	if m.N++; happened {
		m.Sum++
	}
}

func (m *mean) value() *float64 {
	if m.N == 0 {
		return nil
	}
	return new(rounded(m.Sum/float64(m.N), 4))
}

func (m *mean) or(unknown float64) float64 {
	if m.N == 0 {
		return unknown
	}
	return m.Sum / float64(m.N)
}

// tally is all that is stored of a scorecard. Its size does not grow with history.
type tally struct {
	Success      mean       `json:"success"`
	Failure      mean       `json:"failure"`
	Cancellation mean       `json:"cancellation"`
	Retry        mean       `json:"retry"`
	Timeout      mean       `json:"timeout"`
	Evidence     mean       `json:"evidence"`
	Acceptance   mean       `json:"acceptance"`
	Agreement    mean       `json:"agreement"`
	Unique       mean       `json:"unique"`
	Drift        mean       `json:"drift"`
	Durations    []int64    `json:"durations"`
	Tokens       *int64     `json:"tokens"`
	CostUSD      *float64   `json:"cost_usd"`
	UpdatedAt    agora.Time `json:"updated_at"`
}

// endedRun is what the members of a run are measured against.
type endedRun struct {
	agora.Run
	findings
	agreed    map[string]string
	seen      map[string]int  // round one's evidence, by fingerprint
	confirmed map[string]bool // the verifier's
	// drifted has each member whose revision could be compared with another's.
	drifted map[string]bool
}

func examine(run agora.Run) endedRun {
	r := endedRun{Run: run, findings: gather(run.Members), confirmed: map[string]bool{}, drifted: map[string]bool{}}
	r.agreed = r.agreements()
	r.seen, _ = r.sightings()
	if r.verifier != nil {
		for _, e := range r.verifier.ResultEnvelope.Evidence {
			r.confirmed[fingerprint(e)] = true
		}
	}
	for _, sides := range r.revisionsByWorkspace(r.canonicalRevisions()) {
		if len(sides) < 2 {
			continue
		}
		drifted := disputed(sides)
		for _, side := range sides {
			r.drifted[side.member] = drifted
		}
	}
	return r
}

func (r endedRun) timedOut(m agora.Member) bool {
	switch m.FailureReason {
	case agora.FailTimeLimit, agora.FailAgentHung, agora.FailQueueDeadline:
		return true
	default:
		return r.StopCode == agora.StopDeadline && (!m.Status.Terminal() || m.CompletedAt >= r.DeadlineAt)
	}
}

// answerable reports whether the way that m ended says something about its agent.
// Being stopped does only if it had worked for half of the run's time.
func (r endedRun) answerable(m agora.Member) bool {
	switch m.Status {
	case agora.Completed:
		return true
	case agora.Failed:
		return m.FailureReason != agora.FailQueueDeadline
	default:
		return r.timedOut(m) && m.StartedAt != 0 && m.StartedAt-r.CreatedAt <= r.DeadlineAt-m.StartedAt
	}
}

func (t *tally) add(r endedRun, m agora.Member, now agora.Time) {
	t.UpdatedAt = now
	t.Cancellation.count(m.Status != agora.Completed && m.Status != agora.Failed)
	t.Retry.count(m.Attempt > 1)
	t.Timeout.count(r.timedOut(m))
	if r.answerable(m) {
		t.Success.count(m.Status == agora.Completed)
		t.Failure.count(m.Status == agora.Failed)
	}
	sum := knownUsage([]agora.Member{{Usage: &agora.Usage{TotalTokens: t.Tokens, CostUSD: t.CostUSD}}, m})
	t.Tokens, t.CostUSD = sum.TotalTokens, sum.CostUSD
	if m.Status != agora.Completed {
		return
	}
	took := int64(m.CompletedAt - max(m.StartedAt, m.CreatedAt))
	if sum.DurationMS != nil {
		took = *sum.DurationMS
	}
	t.Durations = append(t.Durations[max(0, len(t.Durations)-durationWindow+1):], max(took, 0))
	if m.ResultEnvelope == nil {
		return
	}
	t.Evidence.add(float64(len(m.ResultEnvelope.Evidence)))
	if m.Round != 2 {
		t.compare(r, m)
	}
}

// compare adds how a result of round one stands beside the others.
func (t *tally) compare(r endedRun, m agora.Member) {
	if drifted, compared := r.drifted[m.ID]; compared {
		t.Drift.count(drifted)
	}
	var agreed, unique mean
	for _, claim := range r.of[m.ID] {
		agreed.count(r.agreed[claim.identity()] != "")
	}
	if agreed.N > 0 && len(r.workers) > 1 {
		t.Agreement.add(agreed.or(0))
	}
	accepted := false
	for _, e := range m.ResultEnvelope.Evidence {
		key := fingerprint(e)
		unique.count(r.seen[key] == 1)
		accepted = accepted || r.confirmed[key]
	}
	if unique.N > 0 {
		t.Unique.add(unique.or(0))
		if r.verifier != nil {
			t.Acceptance.count(accepted)
		}
	}
}

// scoreParts counts what is unknown as half.
func (t *tally) scoreParts() []agora.ScorePart {
	const half, ampleEvidence = 0.5, 5
	part := func(field string, most, share float64) agora.ScorePart {
		return agora.ScorePart{Field: field, Points: rounded(most*share, 2), MaxPoints: most}
	}
	return []agora.ScorePart{
		part("success_rate", 45, t.Success.or(half)),
		part("verifier_acceptance_rate", 15, t.Acceptance.or(half)),
		part("unique_information_rate", 15, t.Unique.or(half)),
		part("agreement_rate", 10, t.Agreement.or(half)),
		part("evidence_yield", 10, min(t.Evidence.or(half*ampleEvidence)/ampleEvidence, 1)),
		part("environment_drift_rate", 5, 1-t.Drift.or(half)),
	}
}

func (t *tally) score() (sum float64) {
	for _, part := range t.scoreParts() {
		sum += part.Points
	}
	return rounded(sum, 2)
}

func (t *tally) scorecard(ref, taskType string) agora.Scorecard {
	sorted := slices.Sorted(slices.Values(t.Durations))
	return agora.Scorecard{
		RuntimeTargetRef: ref, TaskType: taskType, Observations: t.Retry.N, Score: t.score(), ScoreParts: t.scoreParts(), UpdatedAt: t.UpdatedAt,
		SuccessRate: t.Success.value(), FailureRate: t.Failure.value(), CancellationRate: t.Cancellation.value(),
		RetryRate: t.Retry.value(), TimeoutRate: t.Timeout.value(),
		MedianDurationMS: nearestRank(sorted, 50), P95DurationMS: nearestRank(sorted, 95),
		EvidenceYield: t.Evidence.value(), VerifierAcceptanceRate: t.Acceptance.value(), AgreementRate: t.Agreement.value(),
		UniqueInformationRate: t.Unique.value(), EnvironmentDriftRate: t.Drift.value(),
		TotalTokens: t.Tokens, TotalCostUSD: t.CostUSD,
	}
}

func nearestRank(sorted []int64, percent int) *int64 {
	if len(sorted) == 0 {
		return nil
	}
	return &sorted[int(math.Ceil(float64(len(sorted)*percent)/100))-1]
}
