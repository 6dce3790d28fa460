package coord_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// scoredRun starts a run on agents of the node "n".
func scoredRun(t *testing.T, s *testkit.Store, mode agora.RunMode, taskType string, agents ...string) (agora.Run, error) {
	request := agora.RunRequest{Prompt: "measure", Mode: mode, TaskType: taskType}
	for _, agent := range agents {
		request.Candidates = append(request.Candidates, agora.Candidate{RuntimeTargetRef: "dsh:n:" + agent})
	}
	return s.Admin().RunCreate(t.Context(), agora.RunCreateParams{RunRequest: request})
}

func TestScorecardList(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n", "a", "b", "c")
		check.Must(scoredRun(t, s, agora.ModeFanout, "general", "c", "b"))
		check.Must(scoredRun(t, s, agora.ModeSingle, "审查", "a"))
		for range 3 {
			w.Complete(w.Claim(), "done")
		}
		check.Must(scoredRun(t, s, agora.ModeSingle, "general", "a"))
		w.Finish(w.Claim(), agora.Outcome{Status: agora.Failed, Error: "too slow", Failure: agora.FailTimeLimit.Failure()})

		slow := check.Must(s.Admin().ScorecardList(t.Context(), agora.ScorecardListParams{TaskType: "general", RuntimeTargetRef: "dsh:n:a"}))
		check.Contains(t, string(agora.ObjectOf(slow)), `"observations":1,"success_rate":0,"failure_rate":1,"timeout_rate":1`, `"total_tokens":null`)
		chosen := check.Must(scoredRun(t, s, agora.ModeSingle, "general", "a", "b")).Members[0]
		check.Contains(t, chosen.RuntimeTargetRef+" "+chosen.SelectionReason[0], "dsh:n:b +67.5 its scorecard")

		limited := s.Client("limited", "dsh:n:c", "dsh:n:a")
		for _, tc := range []struct {
			who  agora.Service
			p    agora.ScorecardListParams
			want []string
		}{
			{s.Admin(), agora.ScorecardListParams{}, []string{"a 审查", "b general", "c general", "a general"}},
			{s.Admin(), agora.ScorecardListParams{TaskType: "general"}, []string{"b general", "c general", "a general"}},
			{s.Admin(), agora.ScorecardListParams{RuntimeTargetRef: "dsh:n:a"}, []string{"a 审查", "a general"}},
			{limited, agora.ScorecardListParams{}, []string{"a 审查", "c general", "a general"}},
			{limited, agora.ScorecardListParams{RuntimeTargetRef: "dsh:n:b"}, nil},
		} {
			var got []string
			for tc.p.Limit = 1; len(got) < 10; {
				page := check.Must(tc.who.ScorecardList(t.Context(), tc.p))
				for _, card := range page.Scorecards {
					got = append(got, card.RuntimeTargetRef[len("dsh:n:"):]+" "+card.TaskType)
				}
				if tc.p.Cursor = string(page.NextCursor); tc.p.Cursor == "" {
					break
				}
			}
			if !slices.Equal(got, tc.want) {
				t.Errorf("%+v lists %q, want %q", tc.p, got, tc.want)
			}
		}
		check.Fails(t, check.Err(limited.ScorecardList(t.Context(), agora.ScorecardListParams{Page: agora.Page{Cursor: "7"}})), agora.ErrInvalid, "cursor")
		check.Fails(t, check.Err(s.Node("n").ScorecardList(t.Context(), agora.ScorecardListParams{})), agora.ErrForbidden)
	})
}

func TestTwoServersLoseNoObservation(t *testing.T) {
	const runs = 10
	first := testkit.StartStore(t, testkit.OnPostgres(t))
	first.Worker("n", "a", "b")
	var servers sync.WaitGroup
	for _, s := range []*testkit.Store{first, first.Replica()} {
		servers.Go(func() {
			for range runs {
				run, err := scoredRun(t, s, agora.ModeFanout, "general", "a", "b")
				if err == nil {
					_, err = s.Admin().RunCancel(t.Context(), agora.RunCancelParams{ID: run.ID})
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	servers.Wait()
	cards := check.Must(first.Admin().ScorecardList(t.Context(), agora.ScorecardListParams{})).Scorecards
	if len(cards) != 2 || cards[0].Observations != 2*runs || cards[1].Observations != 2*runs {
		t.Errorf("scorecards = %+v", cards)
	}
}
