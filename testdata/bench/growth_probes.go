package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/store"
)

// probe makes some requests, checks their answers, and returns the time of each.
type probe struct {
	names []string
	run   func(*site, context.Context) ([]time.Duration, error)
}

func single(name string, run func(*site, context.Context) (time.Duration, error)) probe {
	return probe{[]string{name}, func(s *site, ctx context.Context) ([]time.Duration, error) {
		took, err := run(s, ctx)
		return []time.Duration{took}, err
	}}
}

// shortPage is a page that both histories can fill, so that both do equal work.
const shortPage = 20

var cycleProbe = probe{[]string{"Create", "Claim", "Complete", "Status of new work"}, (*site).cycle}

var probes = []probe{
	cycleProbe,
	oldWork("Status of old work", (*site).statusOfFinished),
	single("Claim with no work", (*site).idleClaim),
	fullPage("admin", ""),
	fullPage("a", ""),
	fullPage("a", "brief=true"),
	list("admin", "", shortPage),
	list("admin", "status=pending", shortPage),
	list("admin", "status=claimed", shortPage),
	list("admin", "status=completed", shortPage),
	list("admin", "status=failed", shortPage),
	list("admin", "status=cancelled", shortPage),
	list("admin", "node=n2", shortPage),
	list("admin", "node=quiet", shortPage),
	list("admin", "node=slow&status=pending", shortPage),
	list("admin", "node=quiet&status=completed", shortPage),
	list("admin", "node=n2&status=failed", shortPage),
	list("a", "status=pending", shortPage),
	list("a", "status=claimed", shortPage),
	list("a", "status=completed", shortPage),
	list("a", "status=failed", shortPage),
	list("a", "status=cancelled", 0),
	list("c", "status=failed", shortPage),
	list("a", "node=n2", shortPage),
	list("a", "node=n3", shortPage),
	list("a", "node=quiet", shortPage),
	list("a", "node=n3&status=failed", 0),
	list("quiet", "", shortPage),
	list("quiet", "status=completed", shortPage),
	list("quiet", "status=failed", 0),
	list("quiet", "node=n1", shortPage),
	list("admin", "id_prefix=dispatch-", shortPage),
	list("admin", "id_prefix=z", 0),
	list("a", "id_prefix=dispatch-&status=claimed", shortPage),
	byPrefix(1), byPrefix(2), byPrefix(3), byPrefix(4), byPrefix(8),
	outbox("", shortPage),
	outbox("status=failed", 0),
	single("Stats", (*site).stats),
}

// cycle creates a dispatch, and runs the node's oldest.
func (s *site) cycle(ctx context.Context) (times []time.Duration, err error) {
	times = make([]time.Duration, 4)
	var d agora.Dispatch
	if times[0], err = s.create(ctx, "a", timedNode); err != nil {
		return nil, err
	}
	if d, times[1], err = s.claim(ctx, timedNode); err != nil {
		return nil, err
	}
	if times[2], err = s.complete(ctx, d, agora.Completed, nil); err != nil {
		return nil, err
	}
	times[3], err = s.statusOfFinished(ctx, d.ID)
	return times, err
}

// oldWork asks twice about a random dispatch of the history. The first answer
// may have to come from the disk, and the second comes from memory.
func oldWork(name string, ask func(s *site, ctx context.Context, id string) (time.Duration, error)) probe {
	return probe{[]string{name, name + ", again"}, func(s *site, ctx context.Context) ([]time.Duration, error) {
		id := s.finished[rand.N(len(s.finished))]
		first, err := ask(s, ctx, id)
		if err != nil {
			return nil, err
		}
		again, err := ask(s, ctx, id)
		return []time.Duration{first, again}, err
	}}
}

func (s *site) statusOfFinished(ctx context.Context, id string) (time.Duration, error) {
	var d agora.Dispatch
	took, err := s.get(ctx, "admin", "/api/runtime-dispatches/"+id, &d)
	if err == nil && (d.ID != id || !d.Status.Terminal()) {
		err = fmt.Errorf("asked for the finished %s, but got %s, which is %s", id, d.ID, d.Status)
	}
	return took, err
}

func (s *site) idleClaim(ctx context.Context) (time.Duration, error) {
	var claims agora.Claims
	took, err := s.post(ctx, "admin", nodePath("n2", "dispatches", "claim"), agora.DispatchClaimParams{InstanceID: instanceID, Max: 1}, &claims)
	return took, wantCount(err, len(claims.Dispatches), 0)
}

func (s *site) stats(ctx context.Context) (time.Duration, error) {
	var stats agora.Stats
	took, err := s.get(ctx, "admin", "/api/stats", &stats)
	return took, wantCount(err, int(stats.DispatchesClaimed), len(s.running))
}

func wantCount(err error, got, want int) error {
	if err == nil && got != want {
		return fmt.Errorf("the answer has %d items, not %d", got, want)
	}
	return err
}

func (s *site) list(ctx context.Context, caller, query string, want int) (time.Duration, error) {
	var page agora.DispatchList
	took, err := s.get(ctx, caller, "/api/runtime-dispatches?"+query, &page)
	return took, wantCount(err, len(page.Dispatches), want)
}

// fullPage asks for the default page of 100.
func fullPage(caller, query string) probe {
	return single(strings.TrimSpace("List 100 as "+caller+" "+query), func(s *site, ctx context.Context) (time.Duration, error) {
		return s.list(ctx, caller, query, 100)
	})
}

// list asks for a short, brief page, in which finding the rows weighs the most.
func list(caller, query string, want int) probe {
	return single(strings.TrimSpace("List as "+caller+" "+query), func(s *site, ctx context.Context) (time.Duration, error) {
		return s.list(ctx, caller, fmt.Sprintf("brief=true&limit=%d&%s", shortPage, query), want)
	})
}

// byPrefix asks for one dispatch, since that is all that the short history is sure to have.
func byPrefix(digits int) probe {
	return oldWork(fmt.Sprintf("List by %d digits of an id", digits), func(s *site, ctx context.Context, id string) (time.Duration, error) {
		return s.list(ctx, "admin", "brief=true&limit=1&id_prefix="+id[:len(agora.DispatchIDPrefix)+digits], 1)
	})
}

func outbox(query string, want int) probe {
	return single(strings.TrimSpace("List the outbox "+query), func(s *site, ctx context.Context) (time.Duration, error) {
		var page agora.DeliveryList
		took, err := s.get(ctx, "admin", fmt.Sprintf("/api/runtime-deliveries?limit=%d&%s", shortPage, query), &page)
		return took, wantCount(err, len(page.Deliveries), want)
	})
}

// compareSweeps opens the stores in this process, because a sweep has no route.
func compareSweeps(ctx context.Context, sites [2]*site, samples int) (rows []comparisonRow, err error) {
	hubs := map[*site]*hub.Hub{}
	withHub := func(s *site, f func() error) error {
		return s.stopped(ctx, func() error {
			db, err := store.Open(ctx, s.location, nil)
			if err != nil {
				return err
			}
			defer db.Close()
			hubs[s] = hub.New(db, hub.Options{})
			return f()
		})
	}
	sweep := single("Sweep, in process", func(s *site, ctx context.Context) (time.Duration, error) {
		begin := time.Now()
		_, err := hubs[s].Sweep(ctx)
		return time.Since(begin), err
	})
	err = withHub(sites[0], func() error {
		return withHub(sites[1], func() error {
			rows, err = compare(ctx, sites, samples, sweep)
			return err
		})
	})
	return rows, err
}
