package hub_test

import (
	"math"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func tokens(n int64) *agora.Usage { return &agora.Usage{TotalTokens: &n} }

func used(u *agora.Usage) agora.Event { return agora.Event{Type: agora.EventUsage, Usage: u} }

func TestSpendingOutlivesItsAttempt(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, admin := s.Worker("n"), s.Admin()
		answer := testkit.Answer("done")
		answer.ResultEnvelope.Usage = tokens(7)
		for ending, c := range map[string]struct {
			end  func(agora.Dispatch)
			want int64
		}{
			"lost": {func(agora.Dispatch) { w.Restart() }, 35},
			"cancelled": {func(d agora.Dispatch) {
				check.Must(admin.DispatchCancel(t.Context(), agora.DispatchCancelParams{ID: d.ID}))
			}, 35},
			"failed":    {func(d agora.Dispatch) { w.Fail(d, "broke") }, 35},
			"completed": {func(d agora.Dispatch) { w.Finish(d, answer) }, 37},
		} {
			check.Must(create(t, admin, agora.Request{Prompt: "p", MaxAttempts: 2}))
			d := w.Claim()
			check.Equal(t, "before any report", get(t, admin, d.ID).Spent, nil)
			w.Report(d, used(tokens(10)), used(tokens(30)), used(&agora.Usage{ToolCalls: new(int64(-1))}))
			w.Restart()
			d = w.Claim()
			w.Report(d, used(tokens(5)))
			check.Equal(t, "while it runs", get(t, admin, d.ID).Spent, tokens(35))
			c.end(d)
			ended := get(t, admin, d.ID)
			check.Equal(t, ending, []*agora.Usage{ended.Spent, ended.ResultEnvelope.Usage}, []*agora.Usage{tokens(c.want), tokens(c.want)})
		}

		send(t, admin, "p")
		huge := &agora.Usage{TotalTokens: new(int64(math.MaxInt64)), CostUSD: new(math.MaxFloat64)}
		w.Report(w.Claim(), used(huge))
		w.Restart()
		d := w.Claim()
		w.Report(d, used(huge))
		check.Equal(t, "a sum that would overflow", get(t, admin, d.ID).Spent, huge)
	})
}

func TestEveryFailureHasAReason(t *testing.T) {
	s := testkit.StartStore(t)
	w, admin := s.Worker("n"), s.Admin()
	for _, c := range []struct {
		status     agora.Status
		sent, want *agora.Failure
	}{
		{agora.Failed, nil, agora.FailAgentError.Failure()},
		{agora.Failed, &agora.Failure{Reason: agora.FailAgentHung}, agora.FailAgentHung.Failure()},
		{agora.Failed, &agora.Failure{Reason: "<b>", Remedy: "r"}, agora.FailAgentError.Failure()},
		{agora.Failed, &agora.Failure{Reason: "newer", Remedy: "Do\x1b\n this."}, &agora.Failure{Reason: "newer", Remedy: "Do this."}},
		{agora.Failed, &agora.Failure{Reason: "long", Remedy: strings.Repeat("x", 5000)}, &agora.Failure{Reason: "long", Remedy: strings.Repeat("x", 1000)}},
		{agora.Completed, agora.FailAgentHung.Failure(), nil},
	} {
		id := send(t, admin, "p").ID
		w.Finish(w.Claim(), agora.Outcome{Status: c.status, Failure: c.sent})
		check.Equal(t, "failure", get(t, admin, id).Failure, c.want)
	}
	check.Must(create(t, admin, agora.Request{Prompt: "p", MaxAttempts: 1}))
	id := w.Claim().ID
	w.Restart()
	lost := get(t, admin, id)
	check.Equal(t, "a lost attempt's failure", lost.Failure, agora.FailAttemptsLost.Failure())
	check.Equal(t, "its unknown usage", lost.ResultEnvelope, nil)
}
