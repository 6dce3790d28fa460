package tasks

import (
	"cmp"
	"context"
	"math"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/store"
)

// MergePropose stores a proposal for one of the caller's tasks.
func (s *Service) MergePropose(ctx context.Context, p agora.MergeRequest) (m agora.Merge, err error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return m, err
	}
	who := s.caller.Principal()
	pins, err := pinArtifacts(s.db.Reader(ctx), who, p) // hashing would hold up a commit
	if err != nil {
		return m, err
	}
	err = s.caller.Hub().Write(store.Cost{Bytes: len(p.DiffSummary) + len(p.Metadata)}, func(tx *hub.Tx) error {
		task, err := Get(tx, who, p.TaskID)
		if err != nil {
			return err
		}
		if err := s.caller.CheckOwner(task.ID, task.Owner); err != nil {
			return err
		}
		m, err = proposeMerge(tx, who, task, p, pins)
		return err
	})
	return m, err
}

func proposeMerge(tx *hub.Tx, who agora.Principal, task agora.Task, p agora.MergeRequest, pins []agora.PinnedArtifact) (agora.Merge, error) {
	if err := bindArtifacts(tx, pins, p.HeadRevision); err != nil {
		return agora.Merge{}, err
	}
	p.ProjectID = cmp.Or(p.ProjectID, string(task.ProjectID))
	return addMerge(tx, agora.Merge{Owner: who.Name, MergeRequest: p, ValidationArtifacts: pins}), nil
}

func addMerge(tx *hub.Tx, m agora.Merge) agora.Merge {
	m.ID, m.Status, m.CreatedAt, m.UpdatedAt = uuid.NewString(), agora.MergeProposed, tx.Now(), tx.Now()
	m.RequestedBy = cmp.Or(m.RequestedBy, m.Owner)
	tx.Exec(insertMerge, m.ID, m.Owner, m.TaskID, m.ProjectID, string(m.Status), []byte(agora.ObjectOf(m)))
	return m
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
	before, err := hub.NumericCursor(p.Page, math.MaxInt64)
	if err != nil {
		return agora.MergeList{}, err
	}
	var owner string
	if who := s.caller.Principal(); !who.SeesAll() {
		owner = who.Name
	}
	query, args := selectMerges+` WHERE seq < ?`, []any{before}
	for _, filter := range [][2]string{{"owner", owner}, {"task_id", p.TaskID}, {"project_id", p.ProjectID}, {"status", string(p.Status)}} {
		if column, value := filter[0], filter[1]; value != "" {
			query, args = query+` AND `+column+` = ?`, append(args, value)
		}
	}
	page := hub.Pager[agora.Merge]{Limit: p.Size(100, 200)}
	err = s.db.Reader(ctx).Query(store.SQL(query+` ORDER BY seq DESC LIMIT ?`), func(row store.Row) error {
		var r mergeRow
		if err := r.scan(row); err != nil {
			return err
		}
		return page.Add(r.Merge, hub.FormatCursor(r.seq), len(r.DiffSummary)+len(r.Metadata))
	}, append(args, page.Limit+1)...)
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
