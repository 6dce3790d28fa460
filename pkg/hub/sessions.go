package hub

import (
	"context"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// This file keeps who may resume each agent session. A row counts the results that
// name its session, so that a prune needs no index of dispatches by session.

// One status at a time, each has an index.
const sessionsOfWork = `SELECT session_id FROM dispatches WHERE status = `

var (
	insertSession = store.SQL(`INSERT INTO sessions (node_id, session_id, owner) VALUES (?, ?, ?)
		ON CONFLICT (node_id, session_id) DO UPDATE SET results = sessions.results + 1`)
	// Of the dispatches that have ended, only those that a worker ended have a claimed_by.
	leaveItsSession = store.SQL(`UPDATE sessions SET results = results - 1
		WHERE (node_id, session_id) = (SELECT node_id, session_id FROM dispatches WHERE seq = ? AND claimed_by <> '')`)
	selectUnusedSessions = store.SQL(`SELECT session_id FROM sessions WHERE results = 0
		EXCEPT SELECT session_id FROM contexts
		EXCEPT ` + sessionsOfWork + `'pending' EXCEPT ` + sessionsOfWork + `'claimed'`)
	deleteUnusedSession = store.SQL(`DELETE FROM sessions WHERE session_id = ? AND results = 0`)
)

// pruneSessions forgets the sessions that no dispatch and no context names, until ctx ends.
func (h *Hub) pruneSessions(ctx context.Context) (more bool, err error) {
	var unused []string
	if err := h.db.Reader(ctx).Query(selectUnusedSessions, store.Append(&unused)); err != nil {
		return false, err
	}
	for step := range slices.Chunk(unused, pruneStepRows) {
		err := h.db.Write(store.Cost{}, func(tx *store.Tx) error {
			for _, id := range step {
				tx.Exec(deleteUnusedSession, id)
			}
			return nil
		})
		if err != nil || ctx.Err() != nil {
			return true, err
		}
	}
	return false, nil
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
	if !mayResume(who, owner) {
		return &agora.Error{Code: agora.ErrForbidden, Field: "session_id",
			Message: "session_id is not a session that one of your own dispatches started on node " + nodeID}
	}
	return nil
}

// mayResume is stricter than [agora.Principal.Owns]: seeing everyone's work is no
// leave to continue it.
func mayResume(who agora.Principal, owner string) bool { return who.Name == owner || who.IsAdmin() }

// The nodes lead to the key of sessions, which needs no second index.
var selectSessionOwners = store.SQL(`SELECT owner FROM sessions WHERE node_id IN (SELECT id FROM nodes WHERE ? IN ('', id)) AND session_id = ?`)

// MayResume reports whether the caller may continue a session on a node, or without
// nodeID on some node.
func (c *Caller) MayResume(q store.Querier, nodeID, sessionID string) (bool, error) {
	var owners []string
	err := q.Query(selectSessionOwners, store.Append(&owners), nodeID, sessionID)
	return c.who.IsAdmin() || slices.Contains(owners, c.who.Name), err
}
