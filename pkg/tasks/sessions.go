package tasks

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

const (
	presenceActive = "active"
	presenceClosed = "closed"
)

var (
	selectBindings = store.SQL(`SELECT body FROM session_bindings WHERE task = ? ORDER BY participant`)
	selectBinding  = store.SQL(`SELECT body FROM session_bindings WHERE task = ? AND participant = ?`)
	upsertBinding  = store.SQL(`INSERT INTO session_bindings (task, participant, body) VALUES (?, ?, ?)
		ON CONFLICT (task, participant) DO UPDATE SET body = excluded.body`)
	// A worker binds as it finishes, so its dispatch is among the newest.
	selectParticipantWork = store.SQL(`SELECT dispatch_id FROM subtasks WHERE participant = ? AND participant <> '' ORDER BY seq DESC LIMIT 1000`)
)

func hasParticipant(t agora.Task, id string) bool {
	return slices.ContainsFunc(t.Team.Members, func(m agora.TeamMember) bool { return m.ParticipantID == id })
}

func errNoParticipant(taskID, id string) error {
	return agora.Errorf(agora.ErrNotFound, "%s has no participant %s; the task's status lists them", taskID, id)
}

func participants(t agora.Task, bindings []agora.SessionBinding) (all []agora.Participant) {
	for _, m := range t.Team.Members {
		if m.ParticipantID == "" {
			continue
		}
		p := agora.Participant{ID: m.ParticipantID, TaskID: t.ID, AgentRef: m.AgentID, TaskRole: m.Role, Source: "template", JoinStatus: "pending", CreatedAt: t.CreatedAt}
		if i := slices.IndexFunc(bindings, func(b agora.SessionBinding) bool { return b.ParticipantID == p.ID }); i >= 0 {
			b := bindings[i]
			p.RuntimeProvider, p.JoinStatus, p.JoinedAt, p.LeftAt = agora.Optional(b.RuntimeProvider), "joined", b.CreatedAt, b.ClosedAt
			if b.ClosedAt != 0 {
				p.JoinStatus = "left"
			}
		}
		all = append(all, p)
	}
	return all
}

func readBindings(q store.Querier, r taskRow) (all []agora.SessionBinding, err error) {
	err = q.Query(selectBindings, rows.Append(&all), r.seq)
	return all, err
}

// ParticipantList returns a task's participants.
func (s *Service) ParticipantList(ctx context.Context, p agora.IDParams) ([]agora.Participant, error) {
	r, err := s.readTask(ctx, p)
	if err != nil {
		return nil, err
	}
	bindings, err := readBindings(s.db.Reader(ctx), r)
	return participants(r.Task, bindings), err
}

// SessionBindingList returns the sessions of a task's participants.
func (s *Service) SessionBindingList(ctx context.Context, p agora.IDParams) ([]agora.SessionBinding, error) {
	r, err := s.readTask(ctx, p)
	if err != nil {
		return nil, err
	}
	return readBindings(s.db.Reader(ctx), r)
}

// SessionBind sets a participant's session.
func (s *Service) SessionBind(_ context.Context, p agora.SessionBindParams) (agora.SessionBinding, error) {
	scope, check := agora.ScopeClient, s.checkOwnSession
	if slices.Contains(s.caller.Principal().Scopes, agora.ScopeDispatch) {
		scope, check = agora.ScopeDispatch, s.checkNodeRanIt
	}
	if err := s.caller.Admit(scope, p); err != nil {
		return agora.SessionBinding{}, err
	}
	return rows.Write(s.caller, store.Cost{}, func(tx *hub.Tx) (agora.SessionBinding, error) {
		r, err := check(tx, &p)
		if err != nil {
			return agora.SessionBinding{}, err
		}
		return bind(tx, r, p.ParticipantID, p.BoundSession)
	})
}

func (s *Service) checkOwnSession(tx *hub.Tx, p *agora.SessionBindParams) (taskRow, error) {
	r, err := visibleTask(tx, s.caller.Principal(), p.TaskID)
	if err = cmp.Or(err, s.caller.CheckOwner(r.ID, r.Owner)); err != nil {
		return r, err
	}
	nodeID, _, _ := agora.SplitTargetRef(string(p.RuntimeActorRef))
	own, err := s.caller.MayResume(tx, nodeID, p.RuntimeSessionRef)
	if err == nil && !own {
		err = agora.Errorf(agora.ErrForbidden, "none of your own dispatches started session %s there; bind the session_id of one that did, or use the admin's token",
			p.RuntimeSessionRef)
	}
	return r, err
}

// checkNodeRanIt tells a node nothing of a task that it did no work for. It sets p's
// actor to the target that did the work.
func (s *Service) checkNodeRanIt(tx *hub.Tx, p *agora.SessionBindParams) (taskRow, error) {
	var ids []string
	if err := tx.Query(selectParticipantWork, store.Append(&ids), p.ParticipantID); err != nil {
		return taskRow{}, err
	}
	for _, id := range ids {
		found, err := tx.Hub.Dispatches(tx, true, id)
		if err != nil {
			return taskRow{}, err
		}
		if len(found) == 1 && ranOn(found[0], s.caller.Name(), *p) {
			p.RuntimeActorRef = agora.Optional(found[0].RuntimeTargetRef)
			return visibleTask(tx, agora.Admin(), p.TaskID)
		}
	}
	return taskRow{}, agora.Errorf(agora.ErrForbidden, "a node may bind only the session of a dispatch that it ran for this participant")
}

// ranOn accepts any session while the dispatch runs, since only its result names one.
func ranOn(d agora.Dispatch, node string, p agora.SessionBindParams) bool {
	return string(d.TaskID) == p.TaskID && agora.NodeName(d.NodeID) == node && d.Attempt > 0 &&
		(d.Status == agora.Claimed || string(d.SessionID) == p.RuntimeSessionRef)
}

// bindResult binds the session that completed a participant's dispatch.
func bindResult(tx *hub.Tx, r taskRow, d agora.Dispatch) error {
	if d.ParticipantBindingID == "" || d.SessionID == "" {
		return nil
	}
	_, err := bind(tx, r, string(d.ParticipantBindingID), agora.BoundSession{
		RuntimeProvider: agora.RuntimeProvider, RuntimeSessionRef: string(d.SessionID), RuntimeActorRef: agora.Optional(d.RuntimeTargetRef),
		ContinuityRef: agora.RuntimeProvider + ":" + d.SessionID, BindingReason: "runtime_node_dispatch",
	})
	return err
}

func bind(tx *hub.Tx, r taskRow, participantID string, session agora.BoundSession) (agora.SessionBinding, error) {
	if !hasParticipant(r.Task, participantID) {
		return agora.SessionBinding{}, errNoParticipant(r.ID, participantID)
	}
	b := agora.SessionBinding{ID: "runtime-session-" + uuid.NewString(), ParticipantID: participantID, CreatedAt: tx.Now()}
	err := tx.Query(selectBinding, rows.Into(&b), r.seq, participantID)
	b.BoundSession, b.UpdatedAt, b.ClosedAt = session, tx.Now(), 0
	b.PresenceState, b.BindingReason = cmp.Or(b.PresenceState, presenceActive), cmp.Or(b.BindingReason, "runtime_node_attach")
	b.LastSeenAt = cmp.Or(b.LastSeenAt, tx.Now())
	if b.PresenceState == presenceClosed {
		b.ClosedAt = tx.Now()
	}
	tx.Exec(upsertBinding, r.seq, participantID, rows.Body(b))
	return b, err
}
