package coord

import (
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/fit"
	"github.com/agora/agora/pkg/testkit/check"
)

func cardOfFirst(run agora.Run) string {
	var t tally
	t.add(examine(run), run.Members[0], 1)
	return fit.JSON(t.scorecard("ref", "general"))
}

func TestScorecardOfAResult(t *testing.T) {
	a := atRevision(claiming("a", "it builds", "latency is 12ms"), "", "abc1234")
	a.Attempt, a.Usage = 2, &agora.Usage{TotalTokens: new(int64(70)), DurationMS: new(int64(900))}
	b, v := atRevision(claiming("b", "it builds"), "", "def5678"), arbitrating("latency is 12ms")
	b.ResultEnvelope.Evidence[0].URI, v.ResultEnvelope.Evidence[0].URI = "a0", "a1"
	check.Contains(t, cardOfFirst(agora.Run{Members: []agora.Member{a, b, v}}),
		`"observations":1,"success_rate":1,"failure_rate":0,"timeout_rate":0,"cancellation_rate":0,"retry_rate":1,`,
		`"median_duration_ms":900,"p95_duration_ms":900,"evidence_yield":2,"verifier_acceptance_rate":1,"agreement_rate":0.5,`,
		`"unique_information_rate":0.5,"environment_drift_rate":1,"total_tokens":70,"total_cost_usd":null,"score":76.5,`,
		`{"field":"evidence_yield","points":4,"max_points":10},{"field":"environment_drift_rate","points":0,"max_points":5}]`)
	check.Contains(t, cardOfFirst(agora.Run{Members: []agora.Member{claiming("a")}}),
		`"verifier_acceptance_rate":null,"agreement_rate":null,"unique_information_rate":null,"environment_drift_rate":null,"total_tokens":null`)
}

func TestScorecardBlamesOnlyWhatIsTheAgentsFault(t *testing.T) {
	const blameless, timeout, noTimeout = `"success_rate":null,"failure_rate":null`, `"timeout_rate":1`, `"timeout_rate":0`
	for name, tc := range map[string]struct {
		code   agora.StopCode
		member agora.Member
		want   []string
	}{
		"CallerCancels":    {agora.StopCancelled, agora.Member{Status: agora.Cancelled, StartedAt: 1}, []string{blameless, noTimeout, `"cancellation_rate":1`, `"score":50,`}},
		"BudgetTrips":      {agora.StopMaxTokens, agora.Member{Status: agora.Cancelled, StartedAt: 1}, []string{blameless, noTimeout}},
		"TooSlow":          {agora.StopDeadline, agora.Member{Status: agora.Cancelled, StartedAt: 1, CompletedAt: 100}, []string{`"success_rate":0`, timeout, `"median_duration_ms":null`}},
		"NeverStarted":     {agora.StopDeadline, agora.Member{Status: agora.Cancelled, CompletedAt: 100}, []string{blameless, timeout}},
		"StartedLate":      {agora.StopDeadline, agora.Member{Status: agora.Cancelled, StartedAt: 90, CompletedAt: 100}, []string{blameless, timeout}},
		"AnotherIsTooSlow": {agora.StopDeadline, agora.Member{Status: agora.Completed, StartedAt: 10, CompletedAt: 40}, []string{`"success_rate":1`, noTimeout, `"median_duration_ms":30`}},
		"NodesTimeLimit":   {agora.StopAllFailed, agora.Member{Status: agora.Failed, FailureReason: agora.FailTimeLimit}, []string{`"failure_rate":1`, timeout}},
		"Fails":            {agora.StopAllFailed, agora.Member{Status: agora.Failed, FailureReason: agora.FailAgentError}, []string{`"failure_rate":1`, noTimeout}},
	} {
		t.Run(name, func(t *testing.T) {
			check.Contains(t, cardOfFirst(agora.Run{StopCode: tc.code, DeadlineAt: 100, Members: []agora.Member{tc.member}}), tc.want...)
		})
	}
}

func TestScorecardKeepsOnlyTheLatestDurations(t *testing.T) {
	var kept tally
	for ms := range agora.Time(1000) {
		kept.add(endedRun{}, agora.Member{Status: agora.Completed, CompletedAt: ms + 1}, 1)
	}
	check.Contains(t, fit.JSON(kept.scorecard("ref", "general")), `"observations":1000`, `"median_duration_ms":872,"p95_duration_ms":988`)
}
