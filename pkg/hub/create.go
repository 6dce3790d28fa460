package hub

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// DispatchCreate queues work, or returns the dispatch that its idempotency key already has.
func (c *Caller) DispatchCreate(ctx context.Context, p agora.DispatchCreateParams) (agora.Dispatch, error) {
	if err := admit(c, agora.ScopeClient, "", p); err != nil {
		return agora.Dispatch{}, err
	}
	return c.create(ctx, c.who.Name, c.who.Targets, p)
}

// create keeps pooled work within the given targets, if there are any.
func (c *Caller) create(ctx context.Context, owner string, within []string, p agora.DispatchCreateParams) (agora.Dispatch, error) {
	if p.Step != nil {
		return agora.Dispatch{}, agora.Invalidf("step", "is set only by a governed task; to have a step done again, reopen it there")
	}
	made := &creation{who: c.who, owner: owner, within: within, params: p, id: newDispatchID()}
	var watch *store.Watch
	if p.WaitMS > 0 {
		// Watching from before the commit, quick work needs no read at all.
		watch = c.hub.db.Watch(made.id)
		defer watch.Close()
	}
	commit := c.hub.creates.Do
	if p.ContextID == "" && p.TaskID == "" && p.ParentID == "" { // each of them takes a lock
		commit = c.hub.creates.DoIndependent
	}
	if err := commit(made, store.Cost{Bytes: len(p.Prompt) + len(p.Metadata)}); err != nil {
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
		if d, err := c.hub.readDirectory(ctx).describe(made.job); err == nil {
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
	if field := differingField(first.asked(), p.Request); field != "" {
		return agora.Dispatch{}, &agora.Error{Code: agora.ErrConflict, Field: "idempotency_key",
			Message: "idempotency_key already belongs to " + first.id + ", which has another " + field}
	}
	if p.WaitMS > 0 {
		if d, err := c.DispatchGet(ctx, agora.DispatchGetParams{ID: first.id, WaitMS: p.WaitMS}); err == nil {
			return d, nil
		}
	}
	return c.hub.readDirectory(ctx).describe(first)
}

// asked returns the request with the target that its caller named.
func (j *job) asked() agora.Request {
	q := j.request
	q.RuntimeTargetRef = cmp.Or(j.pool, q.RuntimeTargetRef)
	return q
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
	within []string
	holder Holder
	params agora.DispatchCreateParams
	id     string

	job     *job // whose seq is 0 unless a row was added
	waiting agora.WaitReason
	refusal error

	takers     []string // the nodes that could claim it
	parentNode string   // where a slot is yielded for it
}

func insertDispatchWith(behind string) *store.Statement {
	return store.SQL(`INSERT INTO dispatches (id, owner, node_id, idempotency_key, context_key, created_at, max_attempts, session_id, updated_at,
		pool, agent_ref, queue, lane, priority, start_by, parent_id, task_id, holder, behind)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ` + behind + `) ON CONFLICT DO NOTHING`)
}

var (
	insertDispatch = insertDispatchWith("0").Bulk()
	insertTurn     = insertDispatchWith(isBehind)
	insertRequest  = store.SQL(`INSERT INTO requests (dispatch, target, participant_binding_id, workspace_alias,
		agent_preset, context_id, context_workspace, session_id, terms, prompt, metadata) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`).Bulk()
)

func (h *Hub) applyCreations(tx *store.Tx, all []*creation) error {
	if !slices.ContainsFunc(all, func(c *creation) bool { return c.params.TaskID != "" }) {
		return h.insertCreations(tx, nil, all)
	}
	held := h.lockHolders(tx)
	if err := h.insertCreations(tx, held, all); err != nil {
		return err
	}
	return held.step()
}

// insertCreations needs held only if one of them has a task or a holder.
func (h *Hub) insertCreations(tx *store.Tx, held *Tx, all []*creation) error {
	directory := h.directory(tx, tx.Now())
	for _, c := range all {
		c.job = newJob()
		if c.refusal = c.plan(tx, directory, h.contextCutoff(tx.Now())); c.refusal == nil {
			c.refusal = h.backlogs.admit(tx, c.owner)
		}
		if c.refusal == nil {
			c.job.insert(tx)
		}
	}
	if err := tx.Sync(); err != nil {
		return err
	}
	woken := map[string]bool{"": true}
	wake := func(nodeID string) {
		if !woken[nodeID] {
			woken[nodeID] = true
			tx.Publish(nodeTopic(nodeID), nil, 0)
		}
	}
	for _, c := range all {
		if j, q := c.job, &c.job.request; j.seq != 0 {
			tx.Exec(insertRequest, j.seq, q.RuntimeTargetRef, string(q.ParticipantBindingID), string(q.WorkspaceAlias),
				string(q.AgentPreset), string(q.ContextID), j.contextWorkspace, j.sessionID, j.encodeTerms(), []byte(q.Prompt), []byte(q.Metadata))
			if j.isHeld() {
				held.notices = append(held.notices, notice{j.record, func(h Hooks) Hook { return h.Created }})
			}
			wake(c.parentNode)
			for _, id := range c.takers {
				wake(id)
			}
		}
	}
	return nil
}

func (j *job) insert(tx *store.Tx) {
	var startBy agora.Time
	if j.request.QueueSeconds > 0 {
		startBy = j.createdAt.AddSeconds(j.request.QueueSeconds)
	}
	statement, args := insertDispatch, []any{
		j.id, j.owner, j.nodeID, j.key, j.contextKey, int64(j.createdAt), int64(j.maxAttempts), j.sessionID, int64(j.updatedAt),
		j.pool, j.agentRef, j.queue, j.laneName(), int64(j.request.Priority), int64(startBy), j.request.ParentID, j.taskID, j.holder,
	}
	if j.contextKey != "" {
		statement, args = insertTurn, append(args, j.contextKey)
	}
	tx.Insert(statement, &j.seq, args...)
}

// plan fills c.job, or says why the caller may not have it.
func (c *creation) plan(tx *store.Tx, directory *directory, contextCutoff int64) error {
	p, j := c.params, c.job
	ref, node, err := directory.resolve(c.who, p.RuntimeTargetRef)
	if err != nil {
		return err
	}
	if len(c.who.Targets) > 0 {
		if err := checkLimited(&c.params.Request); err != nil {
			return err
		}
	}
	if err := directory.hub.admitToTask(tx, c.who, p.Request, c.holder); err != nil {
		return err
	}
	*j.record = record{
		taskID: string(p.TaskID), holder: c.holder.encode(),
		id: c.id, owner: c.owner, key: string(p.IdempotencyKey), createdAt: tx.Now(), updatedAt: tx.Now(),
		maxAttempts: cmp.Or(p.MaxAttempts, agora.DefaultMaxAttempts), status: agora.Pending, sessionID: string(p.SessionID),
	}
	j.request = p.Request
	j.request.RuntimeTargetRef = ref
	if j.contextKey = agora.ContextKey(c.owner, j.request); j.contextKey != "" {
		lockContext(tx, j.contextKey)
	}
	if c.parentNode, err = checkParent(tx, j); err != nil {
		return err
	}
	if node != nil {
		err = c.planOnNode(tx, node)
	} else {
		err = c.planInPool(directory, contextCutoff)
	}
	if err != nil {
		return err
	}
	if c.takers, err = directory.takers(j); err != nil {
		return err
	}
	if c.waiting, err = directory.waitReason(j); c.waiting == agora.WaitNodeFull && c.parentNode == j.queue {
		c.waiting = agora.WaitQueued // its parent has yet to yield
	}
	return err
}

func (c *creation) planOnNode(tx *store.Tx, node *agora.Node) error {
	j := c.job
	j.nodeID, j.queue, j.contextWorkspace = node.NodeID, node.NodeID, contextWorkspace(node, j.request)
	j.aliasIsLabel = len(node.Workspaces) == 0
	if len(c.who.Targets) > 0 {
		if err := checkOwnWorkspace(node, &j.request); err != nil {
			return err
		}
	}
	if err := checkWorkspace(node, string(j.request.WorkspaceAlias)); err != nil {
		return err
	}
	if feature := lacking(agentOf(node, j.request.RuntimeTargetRef), &j.request); feature != "" && j.request.Step != nil {
		return agora.Invalidf("step", "cannot be taken by %s, which lacks the feature %s", j.request.RuntimeTargetRef, feature)
	} else if feature != "" {
		return agora.Invalidf("limits", "cannot be kept by %s, which lacks the feature %s; leave that limit out, or name another target",
			j.request.RuntimeTargetRef, feature)
	}
	return checkSession(tx, c.who, node.NodeID, j.sessionID)
}

func (c *creation) planInPool(directory *directory, contextCutoff int64) error {
	j := c.job
	j.pool, j.within, j.nodeID, j.queue = j.request.RuntimeTargetRef, c.within, anyNode, anyNode
	err := directory.checkPool(j)
	if err == nil && j.contextKey != "" {
		err = directory.q.Query(selectIsBehind, store.Into(&j.behind), j.contextKey)
	}
	switch {
	case err != nil:
		return err
	case j.sessionID != "":
		return directory.pinToSession(c.who, j)
	case j.contextKey != "" && j.behind == 0:
		return directory.pinToContext(j, contextCutoff)
	}
	return nil
}
