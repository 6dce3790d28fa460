package govern

import (
	"context"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

// OperationLease takes a direct edit's lease again, or gives it up.
func (s *Service) OperationLease(_ context.Context, p agora.OperationLeaseParams) (agora.Operation, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.Operation{}, err
	}
	return s.changeOperation(p.ID, func(tx *hub.Tx, o *operation) error {
		by := s.caller.Name()
		if p.Release {
			o.dropLease(tx, by)
			return nil
		}
		if o.Mode != agora.DirectEdit || o.Assessment == nil {
			return agora.Errorf(agora.ErrConflict, "GAC_COORDINATOR_WRITE_DENIED: %s allows no direct edit: %s", o.ID, o.nextStep())
		}
		return o.takeLease(tx, by, p.Resources)
	})
}

func (o *operation) directLease(now agora.Time, paths, resources []string) agora.Lease {
	return agora.Lease{Checkout: o.Checkout, Owner: o.Owner, OperationID: o.ID, Paths: paths, Resources: resources, ExpiresAt: now.Add(agora.DirectLease)}
}

// refuseIfBusy takes what [leaseInTheWay] or [acquireLease] returns for a direct edit.
func refuseIfBusy(busy string, err error) error {
	if busy == "" || err != nil {
		return err
	}
	return agora.Errorf(agora.ErrConflict, "GAC_DIRECT_CLAIM_CONFLICT: %s. Try again once that has ended, or change other paths", busy)
}

// takeLease leases the assessed paths, the resources that o has, and more of those.
func (o *operation) takeLease(tx *hub.Tx, by string, resources []string) error {
	if o.Lease != nil {
		resources = slices.Concat(resources, o.Lease.Resources)
	}
	paths := o.Assessment.TargetPaths
	if resources = agora.SortedSet(resources); len(resources) > agora.MaxTargetPaths {
		return agora.Invalidf("resources", "would bring the lease to more than %d; release it first", agora.MaxTargetPaths)
	}
	want := o.directLease(tx.Now(), paths, resources)
	if err := refuseIfBusy(acquireLease(tx, want)); err != nil {
		return err
	}
	if had := o.Lease; had == nil || !slices.Equal(had.Paths, paths) || !slices.Equal(had.Resources, resources) {
		o.audit(tx, by, "gac/scope-declared", details{"scope": paths, "resources": resources})
	}
	o.Lease, o.changed = &want, true
	return nil
}

func (o *operation) dropLease(tx *hub.Tx, by string) {
	if o.Lease != nil {
		releaseLease(tx, o.ID, "")
		o.audit(tx, by, "gac/scope-declared", details{"scope": o.Lease.Paths, "cleared": true})
		o.Lease, o.changed, o.freed = nil, true, true
	}
}

var selectLapsedLeases = store.SQL(`SELECT operation_id FROM leases WHERE expires_at > 0 AND expires_at <= ? ORDER BY expires_at DESC LIMIT ?`)

// sweepLeases frees the leases of direct edits that have gone quiet, so that the
// steps which wait for them start.
func sweepLeases(ctx context.Context, h *hub.Hub) error {
	return rows.Sweep(ctx, h, selectLapsedLeases, func(id string) error {
		return h.Write(store.Cost{}, func(tx *hub.Tx) error {
			o, err := readOperation(tx, id)
			if err != nil || o.Lease == nil || o.Lease.ExpiresAt > tx.Now() {
				return err
			}
			o.dropLease(tx, "")
			return o.settle(tx)
		})
	})
}
