package tasks

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// MergeExecute says how a proposal gets merged, unless it has been.
func (s *Service) MergeExecute(ctx context.Context, p agora.IDParams) (agora.Merge, error) {
	m, err := s.MergeGet(ctx, p)
	if err != nil || m.Status == agora.MergeMerged {
		return m, err
	}
	return agora.Merge{}, cmp.Or[error](m.Executable(), agora.Errorf(agora.ErrConflict,
		"the server never runs git; run `agora merge execute %s` on the machine that has %s", m.ID, cmp.Or(string(m.RepositoryPath), m.WorktreePath)))
}

// MergeBegin gives a proposal to one executor.
func (s *Service) MergeBegin(ctx context.Context, p agora.MergeBeginParams) (agora.MergeClaim, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.MergeClaim{}, err
	}
	r, err := visibleMerge(s.db.Reader(ctx), s.caller.Principal(), p.ID)
	if err != nil {
		return agora.MergeClaim{}, err
	}
	if err := r.Executable(); err != nil {
		return agora.MergeClaim{}, err
	}
	if err := checkPins(s.db.Reader(ctx), r.Merge); err != nil {
		return agora.MergeClaim{}, err
	}
	r, err = s.changeMerge(p.ID, func(tx *store.Tx, r *mergeRow) error {
		if err := r.Executable(); err != nil {
			return err
		}
		if left := r.leaseUntil.Sub(tx.Now()); left > 0 && r.executor != p.Executor {
			return agora.Errorf(agora.ErrConflict, "proposal %s is being merged in another repository; if that has stopped, execute it there again, or here in %s", r.ID, left.Round(time.Second))
		}
		r.Status, r.Error = agora.MergeMerging, ""
		r.executor, r.claimToken, r.leaseUntil = p.Executor, uuid.NewString(), tx.Now().Add(agora.MergeLease)
		r.save(tx)
		return nil
	})
	return agora.MergeClaim{Proposal: r.Merge, ClaimToken: r.claimToken}, err
}

// MergeFinish stores what the latest executor did.
func (s *Service) MergeFinish(_ context.Context, p agora.MergeFinishParams) (agora.Merge, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.Merge{}, err
	}
	r, err := s.changeMerge(p.ID, func(tx *store.Tx, r *mergeRow) error {
		switch {
		case r.claimToken != p.ClaimToken:
			return agora.Errorf(agora.ErrFenced, "this is not the latest claim on proposal %s; `agora merge show %[1]s` says how it stands", r.ID)
		case r.Status.Terminal() && r.Status == p.Status:
			return nil
		case r.Status.Terminal():
			return r.Executable()
		}
		r.Status, r.MergeCommit, r.Error = p.Status, agora.Optional(p.MergeCommit), agora.Optional(agora.Clip(p.Error, agora.MaxMergeReasonChars))
		if r.Status == agora.MergeMerged {
			r.MergedAt = tx.Now()
		}
		s.caller.Audit(tx, "merge.execute", r.ID, map[string]any{"status": r.Status, "merge_commit": r.MergeCommit, "error": r.Error})
		r.save(tx)
		return nil
	})
	return r.Merge, err
}
