package coord

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/agora/agora/pkg/agora"
)

func TestDecide(t *testing.T) {
	const deadline = 100
	done, failed, busy := agora.Member{Status: agora.Completed, CompletedAt: 50}, agora.Member{Status: agora.Failed, CompletedAt: 50}, agora.Member{Status: agora.Claimed}
	spending := func(u agora.Usage) agora.Member { return agora.Member{Status: agora.Claimed, Usage: &u} }
	tokens, cost := func(n int64) agora.Member { return spending(agora.Usage{TotalTokens: &n}) }, func(n float64) agora.Member { return spending(agora.Usage{CostUSD: &n}) }
	conflict, fresh := agora.Synthesis{Conflicts: []agora.Conflict{{}}}, agora.Synthesis{InformationGain: 0.05}
	type members = []agora.Member
	for name, tc := range map[string]struct {
		mode      agora.RunMode
		members   members
		synthesis agora.Synthesis
		now       agora.Time
		want      string
	}{
		"Waits":                    {mode: agora.ModeFanout, members: members{done, busy}},
		"AllFailed":                {mode: agora.ModeCouncil, members: members{failed, failed}, want: "failed all_failed"},
		"OneFailed":                {mode: agora.ModeFanout, members: members{done, failed}, synthesis: conflict, want: "partial member_failed"},
		"ReviewDespiteLowGain":     {mode: agora.ModeReview, members: members{done}},
		"DebateWithoutConflict":    {mode: agora.ModeDebate, members: members{done, done}, synthesis: fresh, want: "completed completed"},
		"DebateDespiteLowGain":     {mode: agora.ModeDebate, members: members{done, done}, synthesis: conflict},
		"CouncilDespiteLowGain":    {mode: agora.ModeCouncil, members: members{done, done}, synthesis: conflict},
		"CouncilWithGain":          {mode: agora.ModeCouncil, members: members{done, done}, synthesis: fresh},
		"CouncilWithLowGain":       {mode: agora.ModeCouncil, members: members{done, failed}, want: "partial low_gain"},
		"Deadline":                 {mode: agora.ModeFanout, members: members{done, busy}, now: deadline, want: "budget_exhausted deadline"},
		"FinishedInTimeSeenLate":   {mode: agora.ModeSingle, members: members{done}, now: 999, want: "completed completed"},
		"FinishedLate":             {mode: agora.ModeSingle, members: members{{Status: agora.Completed, CompletedAt: 101}}, now: 101, want: "budget_exhausted deadline"},
		"NoTimeToVerify":           {mode: agora.ModeReview, members: members{done}, now: deadline, want: "budget_exhausted deadline"},
		"TokensReachedNotPassed":   {mode: agora.ModeFanout, members: members{tokens(4), tokens(6)}},
		"TokensBesideUnknownUsage": {mode: agora.ModeFanout, members: members{busy, tokens(5), tokens(6)}, want: "budget_exhausted max_tokens"},
		"TokensWithoutATotal":      {mode: agora.ModeSingle, members: members{spending(agora.Usage{InputTokens: new(int64(11))})}, want: "budget_exhausted max_tokens"},
		"TokensThatWouldOverflow":  {mode: agora.ModeFanout, members: members{tokens(math.MaxInt64), tokens(5)}, want: "budget_exhausted max_tokens"},
		"ToolCalls":                {mode: agora.ModeSingle, members: members{spending(agora.Usage{ToolCalls: new(int64(3))})}, want: "budget_exhausted max_tool_calls"},
		"CostReachedNotPassed":     {mode: agora.ModeFanout, members: members{cost(0.1), cost(0.2)}},
		"Cost":                     {mode: agora.ModeFanout, members: members{cost(0.1), cost(0.21)}, want: "budget_exhausted max_cost"},
	} {
		budget := agora.Budget{MaxTokens: new(int64(10)), MaxToolCalls: new(int64(2)), MaxCostUSD: new(0.3)}
		run := agora.Run{RunRequest: agora.RunRequest{Mode: tc.mode, Budget: budget}.WithDefaults(), Status: agora.RunRunning, Members: tc.members, DeadlineAt: deadline}
		var got string
		if end := decide(run, tc.synthesis, tc.now); end != nil {
			got = fmt.Sprint(end.status, " ", end.code)
		}
		if got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

// seatAll seats both rounds from agents named by letters, best first, all of whom answer.
func seatAll(q agora.RunRequest, agents string) (seats []seat) {
	var ranked []choice
	for _, name := range agents {
		ranked = append(ranked, choice{RuntimeTargetRef: string(name)})
	}
	run := agora.Run{RunRequest: q.WithDefaults()}
	seats = firstRound(run.RunRequest, ranked)
	for _, s := range seats {
		run.Members = append(run.Members, agora.Member{RuntimeTargetRef: s.RuntimeTargetRef, Status: agora.Completed})
	}
	if judge, found := secondRound(run, ranked); found && q.Mode.Verifies() {
		seats = append(seats, judge)
	}
	return seats
}

func TestSeats(t *testing.T) {
	for _, tc := range []struct {
		mode             agora.RunMode
		agents, verifier string
		maxAgents        int
		want             string
	}{
		{agora.ModeSingle, "abc", "", 0, "a:primary"},
		{agora.ModeFanout, "abc", "", 2, "a:investigator b:investigator"},
		{agora.ModeReview, "abc", "", 0, "a:primary b:reviewer"},
		{agora.ModeReview, "abc", "a", 0, "b:primary a:reviewer"},
		{agora.ModeReview, "abc", "b", 1, "b:primary b:reviewer!"},
		{agora.ModeDebate, "abc", "", 0, "a:investigator b:investigator c:verifier"},
		{agora.ModeCouncil, "ab", "", 2, "a:primary b:investigator a:arbitrator!"},
		{agora.ModeCouncil, "abc", "", 2, "a:primary b:investigator a:arbitrator!"},
		{agora.ModeCouncil, "abc", "c", 2, "a:primary c:investigator c:arbitrator!"},
		{agora.ModeCouncil, "abcde", "a", 0, "b:primary c:investigator d:investigator a:arbitrator"},
		{agora.ModeCouncil, "ab", "z", 0, "a:primary b:investigator"},
	} {
		var got []string
		for _, s := range seatAll(agora.RunRequest{Mode: tc.mode, VerifierTargetRef: agora.Optional(tc.verifier), Budget: agora.Budget{MaxAgents: tc.maxAgents}}, tc.agents) {
			got = append(got, s.RuntimeTargetRef+":"+string(s.role)+map[bool]string{true: "!"}[s.selfReview])
		}
		if strings.Join(got, " ") != tc.want {
			t.Errorf("%+v: got %s", tc, got)
		}
	}
}

func TestSeatsKeepEveryBudgetThatIsAccepted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		q := agora.RunRequest{
			Prompt: "p", Mode: rapid.SampledFrom(agora.RunModes()).Draw(t, "mode"), Candidates: []agora.Candidate{{RuntimeTargetRef: "dsh:n:a"}},
			Budget: agora.Budget{MaxAgents: rapid.IntRange(1, 5).Draw(t, "agents"), MaxDispatches: rapid.IntRange(1, 6).Draw(t, "dispatches")},
		}
		if (agora.RunCreateParams{RunRequest: q}).Validate() != nil {
			return
		}
		agents := "abcdef"[:rapid.IntRange(1, 6).Draw(t, "usable")]
		if i := rapid.IntRange(-1, len(agents)-1).Draw(t, "verifier"); i >= 0 {
			q.VerifierTargetRef = agora.Optional(agents[i : i+1])
		}
		seats, used := seatAll(q, agents), map[string]bool{}
		for _, s := range seats {
			used[s.RuntimeTargetRef] = true
		}
		if len(seats) == 0 || len(seats) > q.Budget.MaxDispatches || len(used) > q.Budget.MaxAgents || q.Mode.Verifies() != (seats[len(seats)-1].round == 2) {
			t.Fatalf("seats = %+v", seats)
		}
	})
}
