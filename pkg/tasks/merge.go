package tasks

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

// MergePropose stores a proposal for one of the caller's tasks.
func (s *Service) MergePropose(ctx context.Context, p agora.MergeRequest) (agora.Merge, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.Merge{}, err
	}
	who := s.caller.Principal()
	pins, err := pinArtifacts(s.db.Reader(ctx), who, p) // hashing would hold up a commit
	if err != nil {
		return agora.Merge{}, err
	}
	return rows.Write(s.caller, store.Cost{Bytes: len(p.DiffSummary) + len(p.Metadata)}, func(tx *hub.Tx) (agora.Merge, error) {
		task, err := Get(tx, who, p.TaskID)
		if err = cmp.Or(err, s.caller.CheckOwner(task.ID, task.Owner)); err != nil {
			return agora.Merge{}, err
		}
		p.ProjectID = cmp.Or(p.ProjectID, string(task.ProjectID))
		return addMerge(tx, agora.Merge{Owner: who.Name, MergeRequest: p, ValidationArtifacts: pins})
	})
}

// ProposeBranch stores a proposal for the branch that a governed task has published.
// It has no worktree, and belongs to the author of its validation. p.TaskID is the
// governed task's, and p.RepositoryPath the project's root.
func ProposeBranch(tx *hub.Tx, branch string, validation agora.Artifact, p agora.MergeRequest) (agora.Merge, error) {
	p.ValidationArtifactIDs, p.DiffSummary = []string{validation.ID}, agora.Clip(p.DiffSummary, agora.MaxMergeSummaryChars)
	pins := []agora.PinnedArtifact{{ID: validation.ID, SHA256: validation.SHA256}}
	return addMerge(tx, agora.Merge{Owner: validation.Author, MergeRequest: p, HeadBranch: branch, ValidationArtifacts: pins})
}

func addMerge(tx *hub.Tx, m agora.Merge) (agora.Merge, error) {
	if err := bindArtifacts(tx, m.ValidationArtifacts, m.HeadRevision); err != nil {
		return agora.Merge{}, err
	}
	m.ID, m.Status, m.CreatedAt, m.UpdatedAt = uuid.NewString(), agora.MergeProposed, tx.Now(), tx.Now()
	m.RequestedBy = cmp.Or(m.RequestedBy, m.Owner)
	tx.Exec(insertMerge, m.ID, m.Owner, m.TaskID, m.ProjectID, string(m.Status), rows.Body(m))
	return m, nil
}

// MergeGet returns one of the caller's proposals.
func (s *Service) MergeGet(ctx context.Context, p agora.IDParams) (agora.Merge, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.Merge{}, err
	}
	r, err := visibleMerge(s.db.Reader(ctx), s.caller.Principal(), p.ID)
	return r.Merge, err
}

// MergeList returns a page of the caller's proposals.
func (s *Service) MergeList(ctx context.Context, p agora.MergeListParams) (agora.MergeList, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.MergeList{}, err
	}
	listing := rows.NewestFirst(`SELECT seq, body FROM merges`).VisibleTo(s.caller.Principal()).
		Match("task_id", p.TaskID).Match("project_id", p.ProjectID).Match("status", string(p.Status))
	if p.Decided {
		listing = listing.Where(`status <> 'proposed'`)
	}
	page, err := rows.List[agora.Merge](s.db.Reader(ctx), listing, p.Page, nil)
	return agora.MergeList{Proposals: page.Items, NextCursor: page.Next}, err
}

// MergeDecide approves or rejects a proposal on a signed-in admin's word. A rejection
// also withdraws an approval, unless the merge is under way.
func (s *Service) MergeDecide(_ context.Context, p agora.MergeDecideParams) (agora.Merge, error) {
	if err := s.caller.Admit(agora.ScopeHuman, p); err != nil {
		return agora.Merge{}, err
	}
	who := s.caller.Principal()
	if !who.IsAdmin() {
		return agora.Merge{}, agora.Errorf(agora.ErrForbidden, "only an admin decides a merge, and %s is a member; ask an admin to sign in", who.Name)
	}
	r, err := s.changeMerge(p.ID, func(tx *store.Tx, r *mergeRow) error {
		if withdraws := r.Status == agora.MergeApproved && p.Decision == agora.RejectMerge; r.Status != agora.MergeProposed && !withdraws {
			return agora.Errorf(agora.ErrConflict, "%s has decided proposal %s, and it is now %s; another decision needs a new proposal", r.ApprovedBy, r.ID, r.Status)
		}
		r.Status = agora.MergeRejected
		if p.Decision == agora.ApproveMerge {
			r.Status = agora.MergeApproved
		}
		r.ApprovedBy, r.DecisionReason, r.DecidedAt = agora.Optional(who.Name), agora.Optional(p.Reason), tx.Now()
		s.caller.Audit(tx, "merge."+string(p.Decision), r.ID, map[string]any{"base": r.BaseRevision, "head": r.HeadRevision, "reason": p.Reason})
		r.save(tx)
		return nil
	})
	return r.Merge, err
}
