package hub

import (
	"errors"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// Pooled work waits in the queue of anyNode, and a claim assigns it to an agent.
// A lost attempt leaves that assignment, and so the fence, in place until the
// next claim. Work that must continue a session is pinned instead: it is
// assigned beforehand, and waits in that node's own queue.

// agentOn returns the agent of node that may run j, or nil.
func (j *job) agentOn(node *agora.Node) *agora.Agent {
	if j.queue != anyNode {
		if a := agentOf(node, j.request.RuntimeTargetRef); a != nil && lacking(a, &j.request) == "" {
			return a
		}
		return nil
	}
	for i := range node.Agents {
		if a := &node.Agents[i]; j.fits(node, a) {
			return a
		}
	}
	return nil
}

// fits reports whether pooled work may go to an agent.
func (j *job) fits(node *agora.Node, a *agora.Agent) bool {
	return j.isMember(node, a) && j.hasWorkspace(node, a) && lacking(a, &j.request) == ""
}

func (j *job) isMember(node *agora.Node, a *agora.Agent) bool {
	capability, _ := agora.SplitPool(j.pool)
	return slices.Contains(a.Pools(), capability) && agora.Principal{Targets: j.within}.MayUse(agora.TargetRef(node.NodeID, a.AgentRef))
}

// hasWorkspace counts an agent's own alias, since dsh-agora workers list no workspaces.
func (j *job) hasWorkspace(node *agora.Node, a *agora.Agent) bool {
	name := string(j.request.WorkspaceAlias)
	return name == "" || name == ownWorkspace(node, a) || len(j.within) == 0 && slices.Contains(node.Workspaces, name)
}

// lacking returns a feature that a would need to be given q, or "".
func lacking(a *agora.Agent, q *agora.Request) agora.Feature {
	for _, feature := range q.Needs() {
		if !slices.Contains(a.Features, feature) {
			return feature
		}
	}
	return ""
}

var selectPoolNodes = store.SQL(`SELECT node_id FROM capabilities WHERE capability = ? ORDER BY node_id`)

// poolNodes returns the ids of the nodes that have an agent in a pool.
func (d *directory) poolNodes(pool string) ([]string, error) {
	ids, known := d.pools[pool]
	if known {
		return ids, nil
	}
	capability, _ := agora.SplitPool(pool)
	if err := d.q.Query(selectPoolNodes, store.Append(&ids), capability); err != nil {
		return nil, err
	}
	d.pools[pool] = ids
	return ids, nil
}

// takers returns the nodes to wake for j.
func (d *directory) takers(j *job) ([]string, error) {
	if j.queue == anyNode {
		return d.poolNodes(j.pool)
	}
	return []string{j.queue}, nil
}

// eachMember visits the agents of j's pool that its caller may use, until visit returns false.
func (d *directory) eachMember(j *job, visit func(*agora.Node, *agora.Agent) bool) error {
	ids, err := d.poolNodes(j.pool)
	for _, id := range ids {
		node, err := d.node(id)
		if err != nil {
			return err
		}
		for i := 0; node != nil && i < len(node.Agents); i++ {
			if a := &node.Agents[i]; j.isMember(node, a) && !visit(node, a) {
				return nil
			}
		}
	}
	return err
}

// checkPool refuses work that no known agent could take, online or not.
func (d *directory) checkPool(j *job) error {
	var member, inWorkspace, fits bool
	workspace := string(j.request.WorkspaceAlias)
	err := d.eachMember(j, func(node *agora.Node, a *agora.Agent) bool {
		member, inWorkspace, fits = true, inWorkspace || j.hasWorkspace(node, a), j.fits(node, a)
		return !fits
	})
	switch {
	case err != nil || fits:
		return err
	case inWorkspace:
		return agora.Invalidf("limits", "cannot be kept by any agent of %s, as that takes the features %v; leave a limit out, or name another target",
			j.pool, j.request.Limits.Needs())
	case member:
		return agora.Invalidf("workspace_alias", "%q is not a workspace that you may use on any node in %s; `agora agents` lists the workspaces", workspace, j.pool)
	}
	return d.errNoPool(j)
}

var selectPools = store.SQL(`SELECT DISTINCT capability FROM capabilities ORDER BY capability LIMIT ?`)

func (d *directory) errNoPool(j *job) error {
	if len(j.within) > 0 {
		return agora.Invalidf(targetField, "%q matches no agent that this token may use: %s", j.pool, listSome(j.within))
	}
	var known []string
	if err := d.q.Query(selectPools, store.Append(&known), mostListed+1); err != nil {
		return err
	}
	return agora.Invalidf(targetField, "%q matches no agent; the capabilities are: %s", j.pool, listSome(known))
}

// assign makes an agent the one that runs pooled work.
func (j *job) assign(node *agora.Node, a *agora.Agent) {
	j.nodeID, j.agentRef = node.NodeID, a.AgentRef
	j.request.RuntimeTargetRef = agora.TargetRef(node.NodeID, a.AgentRef)
	j.contextWorkspace = contextWorkspace(node, j.request)
}

// assignment returns the node and the target that callers see for pooled work.
func (r *record) assignment() (nodeID, targetRef string) {
	if r.queue == anyNode && (r.status == agora.Pending || r.attempt == 0) {
		return "", r.pool
	}
	return r.nodeID, agora.TargetRef(r.nodeID, r.agentRef)
}

func (j *job) pin(node *agora.Node, a *agora.Agent) {
	j.assign(node, a)
	j.queue = node.NodeID
}

var (
	updateAssignment = store.SQL(`UPDATE dispatches SET node_id = ?, agent_ref = ?, queue = ?, lane = ? WHERE seq = ?`)
	updateTarget     = store.SQL(`UPDATE requests SET target = ?, context_workspace = ? WHERE dispatch = ?`)
)

func (j *job) saveAssignment(tx *store.Tx) {
	tx.Exec(updateAssignment, j.nodeID, j.agentRef, j.queue, j.laneName(), j.seq)
	tx.Exec(updateTarget, j.request.RuntimeTargetRef, j.contextWorkspace, j.seq)
}

// pinToSession pins j to the agent that has the session which it names.
func (d *directory) pinToSession(who agora.Principal, j *job) error {
	var refs []string
	var failure error
	err := d.eachMember(j, func(node *agora.Node, a *agora.Agent) bool {
		var owner string
		failure = d.q.Query(selectSessionOwner, store.Into(&owner), node.NodeID, j.sessionID)
		if owner != "" && mayResume(who, owner) && j.fits(node, a) {
			j.pin(node, a)
			refs = append(refs, j.request.RuntimeTargetRef)
		}
		return failure == nil
	})
	switch err := errors.Join(err, failure); {
	case err != nil || len(refs) == 1:
		return err
	case len(refs) == 0:
		return &agora.Error{Code: agora.ErrForbidden, Field: "session_id",
			Message: "session_id is not a session that one of your own dispatches started on a node in " + j.pool}
	}
	return agora.Invalidf("session_id", "could be with several agents of %s; name its own: %s", j.pool, listSome(refs))
}

var selectContextTargets = store.SQL(`SELECT target FROM contexts WHERE key = ? AND session_id <> '' AND last_used_at > ? ORDER BY last_used_at DESC`)

// pinToContext pins j to the agent that has its context's session, if one can still take it.
func (d *directory) pinToContext(j *job, cutoff int64) error {
	var refs []string
	if err := d.q.Query(selectContextTargets, store.Append(&refs), j.contextKey, cutoff); err != nil {
		return err
	}
	for _, ref := range refs {
		nodeID, _, _ := agora.SplitTargetRef(ref)
		node, err := d.node(nodeID)
		if err != nil {
			return err
		} else if node == nil {
			continue
		}
		if a := agentOf(node, ref); a != nil && j.fits(node, a) {
			j.pin(node, a)
			break
		}
	}
	return nil
}

// Work that names a session has nowhere else to go.
const movable = `pool <> '' AND (SELECT session_id FROM requests WHERE dispatch = dispatches.seq) = ''`

var (
	unpinFromNode    = store.SQL(`UPDATE dispatches SET queue = '` + anyNode + `' WHERE status = 'pending' AND queue = ? AND ` + opaque(movable))
	unpinClaimed     = store.SQL(`UPDATE dispatches SET queue = '` + anyNode + `' WHERE status = 'claimed' AND node_id = ? AND ` + opaque(movable))
	unpinFromContext = store.SQL(`UPDATE dispatches SET queue = '` + anyNode + `' WHERE ` + unfinishedIn + ` AND ` + opaque(movable))
	selectOnline     = store.SQL(`SELECT id FROM nodes WHERE expires_at > ?`)
)

// wakeNodes has every node claim again, for work that has gone back to the pools.
func (h *Hub) wakeNodes(tx *store.Tx) {
	if h.wokeNodesIn == tx {
		return
	}
	h.wokeNodesIn = tx
	var ids []string
	_ = tx.Query(selectOnline, store.Append(&ids), int64(tx.Now())) // a failure fails the commit
	for _, id := range ids {
		tx.Publish(nodeTopic(id), nil, 0)
	}
}
