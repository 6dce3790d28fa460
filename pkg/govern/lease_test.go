package govern_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func conflictingEditIsRefused(t *testing.T, s *testkit.Store, c *chat, _ agora.Service) {
	ctx, other := t.Context(), newChat(t, s.Client("other"), "main")
	holder, mine := other.assess(agora.DirectEdit, "lib/"), c.assess(agora.DirectEdit, "lib2/")
	wanted := assessedAs(agora.DirectEdit, "LIB/a.go")
	check.Fails(t, check.Err(c.tryAssess(wanted)), agora.ErrConflict, "GAC_DIRECT_CLAIM_CONFLICT", `"LIB/a.go" overlaps "lib/"`, holder.ID, "client:other")
	if after := c.current(); after.Version != mine.Version {
		t.Errorf("the refusal changed the operation to %+v", after)
	}
	elsewhere := newChat(t, c.Service, "main")
	elsewhere.agent.Root += "-copy"
	check.Must(elsewhere.tryAssess(wanted))

	check.Must(other.OperationLease(ctx, agora.OperationLeaseParams{ID: holder.ID, Resources: []string{"db"}}))
	check.Fails(t, check.Err(c.OperationLease(ctx, agora.OperationLeaseParams{ID: mine.ID, Resources: []string{"db"}})), agora.ErrConflict, `resource "db"`)

	check.Must(other.OperationLease(ctx, agora.OperationLeaseParams{ID: holder.ID, Release: true}))
	check.Must(c.tryAssess(wanted))
	check.Fails(t, check.Err(other.lease(holder.ID)), agora.ErrConflict, mine.ID)
	check.Must(s.Admin().OperationEnd(ctx, agora.OperationEndParams{ID: mine.ID}))
	check.Must(other.lease(holder.ID))

	check.Fails(t, check.Err(c.lease(c.begin().ID)), agora.ErrConflict, "no assessment")
}

func quietEditLosesItsLease(t *testing.T, s *testkit.Store, c *chat, _ agora.Service) {
	o, other, wanted := c.assess(agora.DirectEdit, "a"), newChat(t, c.Service, "other"), assessedAs(agora.DirectEdit, "a")
	s.Advance(agora.DirectLease - time.Minute)
	check.Must(c.lease(o.ID))
	s.Advance(2 * time.Minute)
	check.Fails(t, check.Err(other.tryAssess(wanted)), agora.ErrConflict)
	s.Advance(agora.DirectLease)
	check.Must(other.tryAssess(wanted))
	check.Eventually(t, "the lease is swept", func() bool { return c.current().Lease == nil })
	check.Fails(t, check.Err(c.lease(o.ID)), agora.ErrConflict, "GAC_DIRECT_CLAIM_CONFLICT")
}

func TestTwoServersGiveALeaseToOne(t *testing.T) {
	t.Parallel()
	a := testkit.StartStore(t, testkit.OnPostgres(t))
	servers := []agora.Service{a.Client("a"), a.Replica().Client("b")}
	for round := range 15 {
		const racers = 4
		results, start := make(chan error), make(chan struct{})
		for i := range racers {
			c := newChat(t, servers[i%2], fmt.Sprint(round, "-", i))
			go func() {
				<-start
				results <- check.Err(c.tryAssess(assessedAs(agora.DirectEdit, fmt.Sprintf("dir%d/*.%d", round, i))))
			}()
		}
		close(start)
		won := 0
		for range racers {
			if err := <-results; err == nil {
				won++
			} else {
				check.Fails(t, err, agora.ErrConflict, "GAC_DIRECT_CLAIM_CONFLICT")
			}
		}
		if won != 1 {
			t.Fatalf("in round %d, %d took the lease", round, won)
		}
	}
}
