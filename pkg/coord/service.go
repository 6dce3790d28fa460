// Package coord puts one question to several agents, compares their answers, and
// keeps score of how each agent does.
//
// Its decisions are pure functions. A run is stepped by [Hooks], inside the
// transaction that stores a member's result or usage.
package coord

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/tasks"
)

// Service is runs and scorecards as one caller may use them.
type Service struct {
	caller *hub.Caller
	db     *store.DB
}

// New returns the service for a caller.
func New(caller *hub.Caller, db *store.DB) *Service { return &Service{caller, db} }

var selectByKey = store.SQL(selectRecords + ` WHERE owner = ? AND idempotency_key = ? AND idempotency_key <> ''`)

// RunCreate stores a run together with all of its first round, or returns the run
// that its idempotency key already has.
func (s *Service) RunCreate(ctx context.Context, p agora.RunCreateParams) (agora.Run, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.Run{}, err
	}
	who := s.caller.Principal()
	request := p.WithDefaults()
	var r *record
	var replay bool
	cost := store.Cost{Bytes: len(p.Metadata) + len(p.Prompt)*(1+min(len(p.Candidates), request.Budget.MaxAgents))}
	err := s.caller.Hub().Write(cost, func(tx *hub.Tx) error {
		r = &record{}
		// The key comes before the names, so that a retry works whatever they mean by now.
		err := tx.Query(selectByKey, r.scan, who.Name, string(p.IdempotencyKey))
		if replay = r.seq != 0; replay || err != nil {
			return err
		}
		full, err := withFullRefs(tx, who, p)
		if err != nil {
			return err
		}
		*r = record{Who: who, ParentID: p.ParentID, Run: agora.Run{RunRequest: full.WithDefaults()}}
		return r.create(tx)
	})
	switch {
	case err != nil:
		return agora.Run{}, err
	case !replay:
		return r.Run, nil
	}
	if _, err := s.describe(ctx, r, false); err != nil {
		return agora.Run{}, err
	}
	if !bytes.Equal(agora.ObjectOf(r.RunRequest), agora.ObjectOf(withRefsOf(r.RunRequest, request))) {
		return agora.Run{}, rows.ErrKeyTaken(r.ID)
	}
	return r.Run, nil
}

func (r *record) create(tx *hub.Tx) error {
	if err := r.checkRights(tx); err != nil {
		return err
	}
	// Nobody can stand in for a named verifier, so round one would be spent for nothing.
	if ref := string(r.VerifierTargetRef); ref != "" {
		if _, err := resolve(tx, r.Who, verifierField, ref); err != nil {
			return err
		}
	}
	r.ID, r.Owner, r.Status = agora.RunIDPrefix+uuid.NewString(), r.Who.Name, agora.RunRunning
	r.CreatedAt, r.DeadlineAt = tx.Now(), tx.Now().AddSeconds(r.Budget.MaxWallClockSeconds)
	if err := r.insert(tx.Tx); err != nil {
		return err
	}
	if err := r.startFirstRound(tx); err != nil {
		return err
	}
	r.save(tx.Tx)
	return nil
}

func (r *record) checkRights(q store.Querier) error {
	for i, c := range r.Candidates {
		if !r.Who.MayUse(c.RuntimeTargetRef) {
			return &agora.Error{Code: agora.ErrForbidden, Field: fmt.Sprintf("candidates.%d.runtime_target_ref", i),
				Message: c.RuntimeTargetRef + " is not among this token's targets, which are " + strings.Join(r.Who.Targets, ", ")}
		}
	}
	if r.TaskID == "" {
		return nil
	}
	err := tasks.Visible(q, r.Who, string(r.TaskID))
	if errors.Is(err, agora.ErrNotFound) {
		return agora.Invalidf("task_id", "is not a task that you can see; `agora list` shows those")
	}
	return err
}

// RunReconcile takes any step that is due.
func (s *Service) RunReconcile(ctx context.Context, p agora.IDParams) (agora.Run, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.Run{}, err
	}
	r, err := s.find(ctx, p.ID)
	if err == nil && !r.Status.Terminal() {
		err = reconcile(s.caller.Hub(), r.ID)
	}
	if err != nil {
		return agora.Run{}, err
	}
	return s.RunGet(ctx, agora.RunGetParams{ID: r.ID})
}

// RunCancel ends a run, and keeps the answers that it has.
func (s *Service) RunCancel(ctx context.Context, p agora.RunCancelParams) (agora.Run, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.Run{}, err
	}
	found, err := s.find(ctx, p.ID)
	if err != nil {
		return agora.Run{}, err
	}
	if err := s.caller.CheckOwner(found.ID, found.Owner); err != nil {
		return agora.Run{}, err
	}
	end := stop{agora.RunCancelled, agora.StopCancelled, cmp.Or(strings.TrimSpace(p.Reason), "cancelled by caller")}
	err = s.caller.Hub().Write(store.Cost{Urgent: true}, func(tx *hub.Tx) error {
		r, err := readRecord(tx, found.ID)
		switch {
		case err != nil:
			return err
		case r.seq == 0:
			return errNoRun(found.ID)
		case r.Status.Terminal():
			return agora.Errorf(agora.ErrConflict, "%s has already ended as %s", r.ID, r.Status)
		}
		if err := r.interrupt(tx, end); err != nil {
			return err
		}
		r.save(tx.Tx)
		return nil
	})
	if err != nil {
		return agora.Run{}, err
	}
	return s.RunGet(ctx, agora.RunGetParams{ID: found.ID})
}
