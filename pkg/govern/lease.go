package govern

import (
	"context"
	"fmt"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/scope"
	"github.com/agora/agora/pkg/store"
)

const unexpired = `(expires_at = 0 OR expires_at > ?)`

// A lease's key is its operation and its step, which is empty for a direct edit. A
// task has an operation to itself.
var (
	selectOtherLeases = store.SQL(`SELECT body FROM leases WHERE node_id = ? AND root = ?
		AND NOT (operation_id = ? AND step_id = ?) AND ` + unexpired + ` ORDER BY seq`)
	upsertLease = store.SQL(`INSERT INTO leases (operation_id, step_id, owner, node_id, root, expires_at, body) VALUES (?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (operation_id, step_id) DO UPDATE SET expires_at = excluded.expires_at, body = excluded.body`)
	deleteLease  = store.SQL(`DELETE FROM leases WHERE operation_id = ? AND step_id = ?`)
	deleteLeases = store.SQL(`DELETE FROM leases WHERE operation_id = ?`)
)

// acquireLease takes want, in place of what its holder had. If another's lease is in
// the way, it changes nothing, and busy says whose and why.
func acquireLease(tx *hub.Tx, want agora.Lease) (busy string, err error) {
	if len(want.Paths)+len(want.Resources) == 0 {
		return "", nil
	}
	if busy, err = leaseInTheWay(tx, want); busy == "" && err == nil {
		tx.Exec(upsertLease, want.OperationID, want.StepID, want.Owner, want.NodeID, want.Root, int64(want.ExpiresAt), rows.Body(want))
	}
	return busy, err
}

// releaseLease frees a step's lease, if it has one. Once its own task is saved, the
// caller lets others go on with leasesFreed.
func releaseLease(tx *hub.Tx, operationID, stepID string) { tx.Exec(deleteLease, operationID, stepID) }

func leaseInTheWay(tx *hub.Tx, want agora.Lease) (busy string, err error) {
	var held []agora.Lease
	if err := tx.Query(selectOtherLeases, rows.Append(&held), want.NodeID, want.Root, want.OperationID, want.StepID, int64(tx.Now())); err != nil {
		return "", err
	}
	return leaseConflict(want, held)
}

// leaseConflict describes the first of held that want cannot stand beside.
func leaseConflict(want agora.Lease, held []agora.Lease) (string, error) {
	wanted, err := scope.Parse(want.Paths)
	if err != nil {
		return "", err
	}
	resources := agora.SetOf(want.Resources)
	for _, h := range held {
		if i := slices.IndexFunc(h.Resources, func(name string) bool { return resources[name] }); i >= 0 {
			return fmt.Sprintf("the resource %q is held by %s", h.Resources[i], leaseHolder(h)), nil
		}
		theirs, err := scope.Parse(h.Paths)
		if err != nil {
			return "", err
		}
		if ours, other, found := wanted.Overlap(theirs); found {
			return fmt.Sprintf("%q overlaps %q, held by %s", ours, other, leaseHolder(h)), nil
		}
	}
	return "", nil
}

func leaseHolder(l agora.Lease) string {
	if l.StepID != "" {
		return fmt.Sprintf("step %s of task %s (%s)", l.StepID, l.TaskID, l.Owner)
	}
	return fmt.Sprintf("the direct edit %s (%s) until %s", l.OperationID, l.Owner, l.ExpiresAt.Std().Format("15:04:05 MST"))
}

// LeaseList returns a page of the caller's leases.
func (s *Service) LeaseList(ctx context.Context, p agora.LeaseListParams) (agora.LeaseList, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.LeaseList{}, err
	}
	listing := rows.OldestFirst(`SELECT seq, body FROM leases`).VisibleTo(s.caller.Principal()).
		Match("node_id", p.NodeID).Match("root", p.Root).Where(unexpired, int64(s.db.Now()))
	page, err := rows.List[agora.Lease](s.db.Reader(ctx), listing, p.Page, nil)
	return agora.LeaseList{Leases: page.Items, NextCursor: page.Next}, err
}
