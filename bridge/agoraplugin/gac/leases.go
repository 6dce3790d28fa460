package gac

import (
	"context"
	"errors"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/agora"
)

// freeLeaseAfterTurns makes a turn's end free its direct edit's paths, however the
// turn ends. The guard takes the lease again with the next write.
func (p *plugin) freeLeaseAfterTurns(guard *bridge.Guard) {
	witness := guard.Turn
	guard.Turn = func(ctx context.Context, call bridge.Call, phase bridge.TurnPhase) string {
		findings := witness(ctx, call, phase)
		if phase == bridge.TurnEnded {
			if err := p.freeLease(context.WithoutCancel(ctx), call.SessionID); err != nil {
				p.logger.Warn("a direct edit keeps its paths until its lease expires", "session", call.SessionID, "error", err)
			}
		}
		return findings
	}
}

func (s *server) freeLease(ctx context.Context, sessionID string) error {
	op, err := s.store.OperationGet(ctx, agora.OperationGetParams{SessionID: sessionID})
	if errors.Is(err, agora.ErrNotFound) {
		return nil
	}
	if err == nil && op.Lease != nil {
		_, err = s.store.OperationLease(ctx, agora.OperationLeaseParams{ID: op.ID, Release: true})
	}
	return err
}

// freeLeftLeases frees those of the direct edits whose turns a kill cut short. One
// that goes on takes its lease again with its next write.
func (s *server) freeLeftLeases(ctx context.Context) error {
	leases, err := agora.AllPages(func(page agora.Page) ([]agora.Lease, agora.Optional, error) {
		list, err := s.store.LeaseList(ctx, agora.LeaseListParams{Page: page})
		return list.Leases, list.NextCursor, err
	})
	for _, lease := range leases {
		if lease.TaskID == "" && err == nil {
			_, err = s.store.OperationLease(ctx, agora.OperationLeaseParams{ID: lease.OperationID, Release: true})
		}
	}
	return err
}
