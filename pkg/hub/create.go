package hub

import (
	"cmp"
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// DispatchCreate queues work, or returns the dispatch that its idempotency key already has.
func (c *Caller) DispatchCreate(ctx context.Context, p agora.DispatchCreateParams) (agora.Dispatch, error) {
	if err := admit(c, agora.ScopeClient, "", p); err != nil {
		return agora.Dispatch{}, err
	}
	return c.create(ctx, c.who.Name, p)
}

func (c *Caller) create(ctx context.Context, owner string, p agora.DispatchCreateParams) (agora.Dispatch, error) {
	made := &creation{who: c.who, owner: owner, params: p, id: agora.DispatchIDPrefix + uuid.NewString()}
	var watch *store.Watch
	if p.WaitMS > 0 {
		// Watching from before the commit, quick work needs no read at all.
		watch = c.hub.db.Watch(made.id)
		defer watch.Close()
	}
	if err := c.hub.creates.Do(made, store.Cost{Bytes: len(p.Prompt) + len(p.Metadata)}); err != nil {
		return agora.Dispatch{}, err
	}
	if made.job.seq == 0 {
		return c.replay(ctx, made)
	}
	if watch != nil {
		// The work is stored, so the caller gets its id however the wait ends.
		if ended, _ := c.await(ctx, watch, made.job, p.WaitMS, 0); ended {
			return made.job.dispatch()
		}
		if d, err := c.describe(ctx, made.job); err == nil {
			return d, nil
		}
	}
	d, err := made.job.dispatch()
	if d.Status == agora.Pending {
		d.Waiting = made.waiting
	}
	return d, err
}

var selectByKey = store.SQL(selectDispatches + ` WHERE d.owner = ? AND d.idempotency_key = ? AND d.idempotency_key <> ''`)

// replay answers a creation that added no row. A key that is taken comes before
// any refusal, so that a retry still works after its agent has gone.
func (c *Caller) replay(ctx context.Context, made *creation) (agora.Dispatch, error) {
	p, first := made.params, newJob()
	if err := c.hub.db.Reader(ctx).Query(selectByKey, first.scan, made.owner, string(p.IdempotencyKey)); err != nil {
		return agora.Dispatch{}, err
	}
	if first.seq == 0 {
		return agora.Dispatch{}, cmp.Or(made.refusal, errors.New("the dispatch that holds the idempotency key has gone"))
	}
	if field := differingField(first.request, p.Request); field != "" {
		return agora.Dispatch{}, &agora.Error{Code: agora.ErrConflict, Field: "idempotency_key",
			Message: "idempotency_key already belongs to " + first.id + ", which has another " + field}
	}
	if p.WaitMS > 0 {
		if d, err := c.DispatchGet(ctx, agora.DispatchGetParams{ID: first.id, WaitMS: p.WaitMS}); err == nil {
			return d, nil
		}
	}
	return c.describe(ctx, first)
}

// differingField leaves out the metadata, whose reply route may change between
// retries, and the session, which completion overwrites.
func differingField(first, again agora.Request) string {
	switch {
	case !couldMean(again.RuntimeTargetRef, first.RuntimeTargetRef):
		return "runtime_target_ref"
	case again.Prompt != first.Prompt:
		return "prompt"
	case again.WorkspaceAlias != first.WorkspaceAlias:
		return "workspace_alias"
	case again.ContextID != first.ContextID:
		return "context_id"
	}
	return ""
}

// creation is one DispatchCreate in a commit.
type creation struct {
	who    agora.Principal
	owner  string
	params agora.DispatchCreateParams
	id     string

	job     *job // whose seq is 0 unless a row was added
	waiting agora.WaitReason
	refusal error

	contextWorkspace string
}

var (
	insertDispatch = store.SQL(`INSERT INTO dispatches (id, owner, node_id, idempotency_key, context_key, created_at, max_attempts, session_id, updated_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`)
	insertRequest = store.SQL(`INSERT INTO requests (dispatch, target, task_id, participant_binding_id, workspace_alias,
		agent_preset, context_id, context_workspace, session_id, prompt, metadata) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`)
)

func (h *Hub) applyCreations(tx *store.Tx, all []*creation) error {
	directory := h.directory(tx, tx.Now())
	for _, c := range all {
		c.job = newJob()
		if c.refusal = c.plan(tx, directory); c.refusal == nil {
			c.refusal = h.backlogs.admit(tx, c.owner)
		}
		if c.refusal == nil {
			j := c.job
			tx.Insert(insertDispatch, &j.seq, j.id, j.owner, j.nodeID, j.key, j.contextKey, int64(j.createdAt), int64(j.maxAttempts), j.sessionID, int64(j.updatedAt))
		}
	}
	if err := tx.Sync(); err != nil {
		return err
	}
	for _, c := range all {
		if j, q := c.job, &c.job.request; j.seq != 0 {
			tx.Exec(insertRequest, j.seq, q.RuntimeTargetRef, string(q.TaskID), string(q.ParticipantBindingID), string(q.WorkspaceAlias),
				string(q.AgentPreset), string(q.ContextID), c.contextWorkspace, j.sessionID, []byte(q.Prompt), []byte(q.Metadata))
			tx.Publish(nodeTopic(j.nodeID), nil, 0)
		}
	}
	return nil
}

// plan fills c.job, or says why the caller may not have it.
func (c *creation) plan(tx *store.Tx, directory *directory) error {
	p := c.params
	ref, node, err := directory.resolve(c.who, p.RuntimeTargetRef)
	if err != nil {
		return err
	}
	if p.AgentPreset != "" && len(c.who.Targets) > 0 {
		// Another preset could give the agent more tools than the operator meant to share.
		return &agora.Error{Code: agora.ErrForbidden, Field: "agent_preset", Message: "agent_preset cannot be chosen with a token that is limited to targets"}
	}
	if err := checkWorkspace(node, string(p.WorkspaceAlias)); err != nil {
		return err
	}
	if err := checkSession(tx, c.who, node.NodeID, string(p.SessionID)); err != nil {
		return err
	}
	*c.job.record = record{
		id: c.id, owner: c.owner, nodeID: node.NodeID, key: string(p.IdempotencyKey), createdAt: tx.Now(), updatedAt: tx.Now(),
		maxAttempts: cmp.Or(p.MaxAttempts, agora.DefaultMaxAttempts), status: agora.Pending, sessionID: string(p.SessionID),
	}
	c.job.request, c.waiting = p.Request, waitReason(node, ref)
	c.job.request.RuntimeTargetRef = ref
	c.job.contextKey, c.contextWorkspace = contextKey(c.owner, c.job.request), contextWorkspace(node, c.job.request)
	return nil
}

var selectSessionOwner = store.SQL(`SELECT owner FROM sessions WHERE node_id = ? AND session_id = ?`)

// checkSession keeps a client out of conversations that are not its own, which
// includes those that the node's user started by hand.
func checkSession(q store.Querier, who agora.Principal, nodeID, sessionID string) error {
	if sessionID == "" || who.IsAdmin() {
		return nil
	}
	var owner string
	if err := q.Query(selectSessionOwner, store.Into(&owner), nodeID, sessionID); err != nil {
		return err
	}
	if !who.Owns(owner) {
		return &agora.Error{Code: agora.ErrForbidden, Field: "session_id",
			Message: "session_id is not a session that one of your own dispatches started on node " + nodeID}
	}
	return nil
}
