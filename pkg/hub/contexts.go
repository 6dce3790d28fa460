package hub

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// A context is one caller's conversation with one target or pool. Its dispatches
// run one at a time, in order, and each continues the session of the one before in its
// workspace: a session works in one folder.

// contextWorkspace returns the workspace that a request with a context will run
// in, so that naming the default one and naming none are one conversation.
func contextWorkspace(node *agora.Node, q agora.Request) string {
	if q.ContextID == "" {
		return ""
	}
	return workspaceOf(node, agentOf(node, q.RuntimeTargetRef), q)
}

// bindingOfDispatch picks a row of contexts by a dispatch's context key and seq.
const bindingOfDispatch = `key = ? AND workspace = (SELECT context_workspace FROM requests WHERE dispatch = ?)`

var (
	// In a pool, the session may be with an agent that can no longer take the work.
	selectContextSession = store.SQL(`SELECT session_id FROM contexts WHERE ` + bindingOfDispatch + ` AND last_used_at > ? AND target = ?`).Bulk()
	// The conditions keep work that began before a reset from undoing it: the first
	// in a workspace that is new to the context, the second if the two commit at once.
	bindContext = store.SQL(`INSERT INTO contexts (key, owner, context_id, target, workspace, session_id, last_used_at)
		SELECT d.context_key, d.owner, r.context_id, r.target, r.context_workspace, ?, ?` + withRequests + ` WHERE d.seq = ?
		AND NOT EXISTS (SELECT 1 FROM contexts c WHERE c.key = d.context_key AND c.session_id = '' AND c.last_used_at > ?)
		ON CONFLICT (key, workspace) DO UPDATE SET session_id = excluded.session_id, target = excluded.target,
		last_used_at = excluded.last_used_at WHERE contexts.last_used_at <= ?`)
	forgetContextSession = store.SQL(`DELETE FROM contexts WHERE ` + bindingOfDispatch + ` AND session_id = ?`)

	lockContexts = store.SQL(`SELECT key, owner, target FROM contexts WHERE context_id = ? AND session_id <> '' ORDER BY key, workspace FOR UPDATE`)
	resetContext = store.SQL(`UPDATE contexts SET session_id = '', last_used_at = ? WHERE key = ?`)

	selectAnyIdleContext = store.SQL(`SELECT EXISTS (SELECT 1 FROM contexts WHERE last_used_at <= ?)`)
	deleteIdleContexts   = store.SQL(`DELETE FROM contexts WHERE (key, workspace) IN
		(SELECT key, workspace FROM contexts WHERE last_used_at <= ? LIMIT 1000 FOR UPDATE SKIP LOCKED)`)
)

// SetContextTTL sets how long an idle context keeps its session. Zero asks for
// [agora.DefaultContextTTL].
func (h *Hub) SetContextTTL(ttl time.Duration) {
	h.contextTTL.Store(int64(cmp.Or(ttl, agora.DefaultContextTTL)))
}

// contextCutoff returns the last use up to which a context has expired.
func (h *Hub) contextCutoff(now agora.Time) int64 {
	return int64(now.Add(-time.Duration(h.contextTTL.Load())))
}

// inheritSession queues giving j its context's session, unless it names its own.
func (h *Hub) inheritSession(tx *store.Tx, j *job) {
	if j.contextKey != "" && j.sessionID == "" {
		tx.Fetch(selectContextSession, store.Into(&j.sessionID), j.contextKey, j.seq, h.contextCutoff(tx.Now()), j.request.RuntimeTargetRef)
	}
}

// continueContext records which session follows a dispatch that a worker has just ended.
func continueContext(tx *store.Tx, r *record, reported agora.Outcome) {
	switch {
	case r.contextKey == "" || r.sessionID == "":
	case reported.Status == agora.Failed && reported.SessionID == "" && !r.reachedSession():
		// The session may be past resuming, and must not wedge the conversation.
		tx.Exec(forgetContextSession, r.contextKey, r.seq, r.sessionID)
	default:
		tx.Exec(bindContext, r.sessionID, int64(tx.Now()), r.seq, int64(r.claimedAt), int64(r.claimedAt))
	}
}

// reachedSession reports whether the attempt's progress shows that it had its
// session. That is all there is to go on, as dsh-agora workers name none when they fail.
func (r *record) reachedSession() bool {
	p := r.progress()
	return p != nil && p.Phase != "claimed"
}

// ContextReset makes the matching contexts start afresh, in every workspace.
func (c *Caller) ContextReset(_ context.Context, p agora.ContextResetParams) (agora.ContextsReset, error) {
	if err := admit(c, agora.ScopeClient, "", p); err != nil {
		return agora.ContextsReset{}, err
	}
	var keys []string
	err := c.hub.db.Write(store.Cost{}, func(tx *store.Tx) error {
		keys = nil
		err := tx.Query(lockContexts, func(row store.Row) error {
			var key, owner, target string
			err := row.Scan(&key, &owner, &target)
			named := couldMean(p.RuntimeTargetRef, target) ||
				key == agora.ContextKey(owner, agora.Request{RuntimeTargetRef: p.RuntimeTargetRef, ContextID: agora.Optional(p.ContextID)})
			if c.CheckOwner(p.ContextID, owner) == nil && cmp.Or(p.Owner, owner) == owner && named {
				keys = append(keys, key)
			}
			return err
		}, p.ContextID)
		keys = slices.Compact(keys)
		for _, key := range keys {
			tx.Exec(resetContext, int64(tx.Now()), key)
			tx.Exec(unpinFromContext, key)
			c.hub.wakeNodes(tx)
		}
		return err
	})
	return agora.ContextsReset{Count: len(keys)}, err
}

// sweepContexts deletes some of the contexts that have expired.
func (h *Hub) sweepContexts(ctx context.Context) error {
	cutoff := h.contextCutoff(h.db.Now())
	var idle bool
	if err := h.db.Reader(ctx).Query(selectAnyIdleContext, store.Into(&idle), cutoff); err != nil || !idle {
		return err
	}
	return h.db.Write(store.Cost{}, func(tx *store.Tx) error {
		tx.Exec(deleteIdleContexts, cutoff)
		return nil
	})
}
