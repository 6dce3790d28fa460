package hub_test

import (
	"iter"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func twoServers(t *testing.T) (a, b *testkit.Store) {
	a = testkit.StartStore(t, testkit.OnPostgres(t))
	return a, a.Replica()
}

func TestServersWakeEachOthersCallers(t *testing.T) {
	a, b := twoServers(t)
	w := b.Worker("n")
	claimed := async(func() (agora.Dispatch, error) { return w.Claim(), nil })
	sent := send(t, a.Admin(), "p")
	logs := []func() ([]agora.Event, error){
		async(func() ([]agora.Event, error) { return logOf(t, a.Admin(), sent.ID, 0), nil }),
		async(func() ([]agora.Event, error) { return logOf(t, b.Admin(), sent.ID, 0), nil }),
	}
	d := check.Must(claimed())
	renew := async(func() (agora.Dispatch, error) {
		return w.Service.DispatchRenew(t.Context(), agora.DispatchRenewParams{Fence: d.Fence(), WaitMS: longWait})
	})
	// Each server's reader gets half of these handed over, and must read the rest.
	through := []agora.Service{a.Admin(), b.Admin()}
	want := "<started>"
	for i := range int64(100) {
		letter := string(rune('a' + i%26))
		check.Must(through[i%2].DispatchReport(t.Context(), agora.DispatchReportParams{Fence: d.Fence(), Report: agora.Report{Offset: i, Events: []agora.Event{text(letter)}}}))
		want += letter
	}
	check.Must(a.Admin().DispatchCancel(t.Context(), agora.DispatchCancelParams{ID: d.ID}))
	check.Fails(t, check.Err(renew()), agora.ErrFenced)
	for _, log := range logs {
		check.Equal(t, "log", story(check.Must(log())), want+"<finished>")
	}
}

func TestServersRacingForTheSameRows(t *testing.T) {
	a, b := twoServers(t)
	w := a.Worker("n")
	w.Beat.Capacity.MaxConcurrent = 7
	w.Heartbeat()
	race := func(f func(agora.Service, int) ([]agora.Dispatch, error)) (all []string) {
		var racers []func() ([]agora.Dispatch, error)
		for i := range 40 {
			racers = append(racers, async(func() ([]agora.Dispatch, error) { return f([]*testkit.Store{a, b}[i%2].Admin(), i/2) }))
		}
		for _, racer := range racers {
			all = append(all, ids(check.Must(racer()))...)
		}
		return all
	}
	created := race(func(s agora.Service, i int) ([]agora.Dispatch, error) {
		d, err := create(t, s, agora.Request{Prompt: "p", IdempotencyKey: agora.Optional(rune('a' + i))})
		return []agora.Dispatch{d}, err
	})
	check.Equal(t, "dispatches for 20 keys", len(agora.SortedSet(created)), 20)

	claimed := race(func(s agora.Service, _ int) ([]agora.Dispatch, error) {
		claims, err := s.DispatchClaim(t.Context(), claimOf(w, 0))
		if claims.Dispatch == nil {
			return nil, err
		}
		return []agora.Dispatch{*claims.Dispatch}, err
	})
	check.Equal(t, "claims, and distinct ones, for 7 slots", []int{len(claimed), len(agora.SortedSet(claimed))}, []int{7, 7})

	swept := async(func() (any, error) { b.Advance(pastLease); return nil, nil })
	a.Advance(pastLease)
	check.Must(swept())
	for _, id := range claimed {
		check.Must(b.Admin().DispatchCancel(t.Context(), agora.DispatchCancelParams{ID: id}))
		check.Equal(t, "log", story(logOf(t, a.Admin(), id, 0)), "<started><requeued><finished>")
	}
}

func TestARevocationReachesOtherServers(t *testing.T) {
	a, b := twoServers(t)
	a.Worker("n")
	issued := check.Must(a.Admin().CredentialIssue(t.Context(), agora.CredentialIssueParams{Client: "c"}))
	client := b.Connect(issued.Token)
	next, stop := iter.Pull2(client.DispatchFollow(t.Context(), agora.DispatchFollowParams{ID: send(t, client, "p").ID}))
	defer stop()
	check.Must(a.Admin().CredentialRevoke(t.Context(), agora.CredentialParams{ID: issued.Credential.ID}))
	_, err, _ := next()
	check.Fails(t, err, agora.ErrBadToken)
}
