package hub_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func sampledOverview(t *testing.T, s *testkit.Store, who agora.Service) agora.Overview {
	t.Helper()
	check.OK(t, s.Server.Sample(t.Context()))
	return check.Must(who.Overview(t.Context(), agora.OverviewParams{StepMinutes: 1}))
}

func outcomes(o agora.Overview) string {
	var sum agora.Point
	for _, p := range o.Series {
		sum.Completed, sum.Failed, sum.Cancelled = sum.Completed+p.Completed, sum.Failed+p.Failed, sum.Cancelled+p.Cancelled
	}
	return fmt.Sprint(sum.Completed, sum.Failed, sum.Cancelled)
}

func TestOverviewOutlivesRestartsAndPrunes(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *testkit.Store) {
		w, a, b := s.Worker("n"), s.Client("a"), s.Client("b")
		for range 3 {
			send(t, a, "p")
		}
		w.Complete(w.Claim(), "done")
		w.Fail(w.Claim(), "no")
		running := w.Claim()
		w.Ask(running, testkit.Question("which?"), "")
		w.Ask(running, testkit.Permission("bash", "{}"), agora.PolicyHuman)
		waiting := []agora.Dispatch{send(t, b, "p"), send(t, b, "p")}
		check.Must(b.TaskCreate(t.Context(), agora.TaskCreateParams{Title: "t"}))
		s.Stop()
		s.Start()

		o := sampledOverview(t, s, s.Admin())
		check.Equal(t, "counts", o.Counts, agora.Counts{Pending: 2, Claimed: 1, Tasks: 1})
		check.Equal(t, "needs", o.Needs, agora.Needs{Questions: 1, Permissions: 1})
		check.Equal(t, "another's needs", sampledOverview(t, s, b).Needs, agora.Needs{})
		check.Equal(t, "capacity", o.Fleet, agora.Fleet{NodesOnline: 1, Agents: 1, Slots: 1000, Busy: 1})
		check.Equal(t, "outcomes", outcomes(o), "1 1 0")
		o = sampledOverview(t, s, a)
		check.Equal(t, "a client's counts", o.Counts, agora.Counts{Claimed: 1})
		check.Equal(t, "another's outcomes", outcomes(sampledOverview(t, s, b)), "0 0 0")

		w.Complete(running, "done")
		s.Advance(10 * time.Minute)
		for _, d := range waiting {
			check.Must(b.DispatchCancel(t.Context(), agora.DispatchCancelParams{ID: d.ID}))
		}
		o = sampledOverview(t, s, b)
		check.Equal(t, "the depth in a quiet minute", o.Series[agora.SeriesPoints-5].Pending, 2)
		check.Equal(t, "the depth before any work", o.Series[0].Pending, 0)
		check.Equal(t, "stale nodes", o.Fleet, agora.Fleet{NodesStale: 1})

		// After a prune of everything, SQLite numbers dispatches from 1 again.
		s.Advance(5 * time.Minute)
		check.Must(s.Admin().Prune(t.Context(), agora.PruneParams{OlderThanSeconds: 1}))
		check.Must(a.DispatchCancel(t.Context(), agora.DispatchCancelParams{ID: send(t, a, "p").ID}))
		s.Stop()
		s.Start()
		o = sampledOverview(t, s, s.Admin())
		check.Equal(t, "outcomes after a prune", outcomes(o), "2 1 3")
		check.Equal(t, "the depth once the queue has emptied", o.Series[agora.SeriesPoints-3].Pending, 0)
	})
}

func TestALongQueue(t *testing.T) {
	const long = 1024
	eachDatabase(t, func(t *testing.T, s *testkit.Store) {
		s.Worker("n")
		busy, quiet := s.Client("busy"), s.Client("quiet")
		oldest := send(t, quiet, "a needle")
		var senders sync.WaitGroup
		for range 64 {
			senders.Go(func() {
				for range long / 64 {
					send(t, busy, "hay")
				}
			})
		}
		senders.Wait()
		check.Equal(t, "pending", sampledOverview(t, s, s.Admin()).Counts.Pending, long+1)
		check.Equal(t, "a quiet client's pending", sampledOverview(t, s, quiet).Counts.Pending, 1)
		check.Equal(t, "the oldest", check.Must(s.Admin().Stats(t.Context(), agora.None{})).OldestPendingAt, oldest.CreatedAt)

		all := listAll(t.Context(), s.Admin(), agora.DispatchListParams{})
		for _, p := range []agora.DispatchListParams{{Status: agora.Pending}, {Status: agora.Pending, NodeID: "n"}, {Query: "a"}} {
			check.Equal(t, fmt.Sprintf("%+v lists all", p), slices.Equal(listAll(t.Context(), s.Admin(), p), all), true)
		}
		found := listAll(t.Context(), s.Admin(), agora.DispatchListParams{Query: "needle", Status: agora.Pending})
		check.Equal(t, "found", strings.Join(found, " "), oldest.ID)
	})
}

func listAll(ctx context.Context, s agora.Service, p agora.DispatchListParams) (all []string) {
	for p.Brief = true; ; {
		page := check.Must(s.DispatchList(ctx, p))
		if all, p.Cursor = append(all, ids(page.Dispatches)...), string(page.NextCursor); p.Cursor == "" {
			return all
		}
	}
}

func TestTextSearch(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *testkit.Store) {
		s.Worker("n", "coder", "reviewer")
		a, b := s.Client("alpha"), s.Client("beta")
		sent := func(who agora.Service, target, prompt string) string {
			return check.Must(create(t, who, agora.Request{RuntimeTargetRef: target, Prompt: prompt})).ID
		}
		percent := sent(a, "coder", "Cover 100% of the ÉTÉ tests")
		chinese := sent(a, "any:reviewer", strings.Repeat("x", 1000)+"请修复登录页面")
		others := sent(b, "coder", `Cover 100 tests in C:\my_dir`)
		for _, c := range []struct {
			who  agora.Service
			p    agora.DispatchListParams
			want []string
		}{
			{s.Admin(), agora.DispatchListParams{Query: " TESTS  cover"}, []string{others, percent}},
			{s.Admin(), agora.DispatchListParams{Query: "100%"}, []string{percent}},
			{s.Admin(), agora.DispatchListParams{Query: "_"}, []string{others}},
			{s.Admin(), agora.DispatchListParams{Query: `\`}, []string{others}},
			{s.Admin(), agora.DispatchListParams{Query: "été"}, []string{percent}},
			{s.Admin(), agora.DispatchListParams{Query: "登录"}, []string{chinese}},
			{s.Admin(), agora.DispatchListParams{Query: "' OR 1=1 \x00"}, nil},
			{s.Admin(), agora.DispatchListParams{Query: chinese[9:22]}, []string{chinese}},
			{s.Admin(), agora.DispatchListParams{Query: "beta n:coder"}, []string{others}},
			{s.Admin(), agora.DispatchListParams{Query: "cover", Status: agora.Failed}, nil},
			{s.Admin(), agora.DispatchListParams{Target: "any:reviewer"}, []string{chinese}},
			{s.Admin(), agora.DispatchListParams{Target: "dsh:n:coder", Owner: "client:alpha"}, []string{percent}},
			{a, agora.DispatchListParams{Query: "cover"}, []string{percent}},
			{a, agora.DispatchListParams{Owner: "client:beta"}, nil},
		} {
			c.p.Limit = 1
			check.Equal(t, fmt.Sprintf("%+v", c.p), fmt.Sprint(listAll(t.Context(), c.who, c.p)), fmt.Sprint(c.want))
		}
	})
}
