package hub

import (
	"bytes"
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// Handshake tells a worker whether it speaks this server's protocol.
func (c *Caller) Handshake(_ context.Context, p agora.HandshakeParams) (agora.Handshake, error) {
	if err := c.Allow(agora.ScopeHeartbeat, ""); err != nil {
		return agora.Handshake{}, err
	}
	answer := agora.Handshake{Compatible: true, Protocol: agora.NodeProtocol, CoreVersion: agora.Version(), MinPluginVersion: "0.4.0"}
	if p.Protocol != agora.NodeProtocol {
		answer.Compatible, answer.Reason = false, "protocol must be "+agora.NodeProtocol
	}
	return answer, nil
}

var (
	// The row is made first, so that two first heartbeats have one row to lock.
	insertBlankNode = store.SQL(`INSERT INTO nodes (id, instance_id, boot, max_concurrent, registered_at, last_seen_at, expires_at, profile)
		VALUES (?, '', 0, 0, ?, 0, 0, ?) ON CONFLICT DO NOTHING`)
	lockNode   = store.SQL(`SELECT instance_id, boot, registered_at, expires_at, profile FROM nodes WHERE id = ? FOR UPDATE`)
	updateNode = store.SQL(`UPDATE nodes SET instance_id = ?, boot = ?, max_concurrent = ?, last_seen_at = ?, expires_at = ?, profile = ? WHERE id = ?`)

	deleteAgents = store.SQL(`DELETE FROM agents WHERE node_id = ?`)
	insertAgent  = store.SQL(`INSERT INTO agents (node_id, agent_ref, diagnostic) VALUES (?, ?, ?)`)

	deleteCapabilities = store.SQL(`DELETE FROM capabilities WHERE node_id = ?`)
	insertCapability   = store.SQL(`INSERT INTO capabilities (capability, node_id) VALUES (?, ?)`)
	reviseNode         = store.SQL(`UPDATE nodes SET revision = ? WHERE id = ?`)

	lockNodeClaimed = store.SQL(selectRecords + ` WHERE d.node_id = ? AND d.status = 'claimed' ORDER BY d.id FOR UPDATE`)
)

// nodeRow is what a heartbeat is judged against.
type nodeRow struct {
	instanceID              string
	boot                    int64
	registeredAt, expiresAt agora.Time
	profile                 []byte
}

func (n *nodeRow) scan(row store.Row) error {
	return row.Scan(&n.instanceID, &n.boot, (*int64)(&n.registeredAt), (*int64)(&n.expiresAt), &n.profile)
}

// succession says why a heartbeat ends the node's claims, if it does, or refuses it.
func (n *nodeRow) succession(now agora.Time, p agora.NodeHeartbeatParams) (reason string, err error) {
	// An earlier start is a copy of the node's state, or a restored backup of it.
	other := n.instanceID != "" && (n.instanceID != p.InstanceID || p.Boot < n.boot)
	switch {
	case other && (n.expiresAt > now || p.Leaving):
		return "", &agora.Error{Code: agora.ErrConflict, Field: "instance_id", Message: "another instance is online as node " + p.NodeID +
			"; give this one its own id, or stop the other and wait " + max(n.expiresAt.Sub(now), time.Second).Round(time.Second).String()}
	case other:
		return "another instance took over its node", nil
	case p.Leaving:
		return "its node shut down", nil
	case p.Boot > n.boot:
		return "its node restarted", nil
	}
	return "", nil
}

// NodeHeartbeat registers a node or keeps it online.
func (c *Caller) NodeHeartbeat(_ context.Context, p agora.NodeHeartbeatParams) (agora.Node, error) {
	if err := admit(c, agora.ScopeHeartbeat, p.NodeID, p); err != nil {
		return agora.Node{}, err
	}
	p.LeaseSeconds = cmp.Or(p.LeaseSeconds, 90)
	stored := p.Profile
	stored.Capacity.Active = 0 // counted from claims when read
	profile := []byte(agora.ObjectOf(stored))
	node := agora.Node{NodeID: p.NodeID, Profile: p.Profile}
	err := c.hub.db.Write(store.Cost{Urgent: true, Bytes: len(profile)}, func(tx *store.Tx) error {
		now := tx.Now()
		var before nodeRow
		tx.Exec(insertBlankNode, p.NodeID, int64(now), []byte{})
		if err := tx.Query(lockNode, before.scan, p.NodeID); err != nil {
			return err
		}
		if before.instanceID == "" {
			if err := c.checkJoining(tx, p.NodeID, before); err != nil {
				return err
			}
		}
		reason, err := before.succession(now, p)
		if err == nil && reason != "" {
			_, err = c.hub.changeAll(tx, func(r *record) { r.release(now, reason) }, lockNodeClaimed, p.NodeID)
		}
		if err != nil {
			return err
		}
		node.RegisteredAt, node.LastSeenAt, node.ExpiresAt = before.registeredAt, now, now.AddSeconds(p.LeaseSeconds)
		slots := p.Capacity.MaxConcurrent
		if p.Leaving {
			node.ExpiresAt, slots = now, 0 // a held claim can outlive its node, in a proxy
		}
		node.Presence = presence(node.ExpiresAt, now)
		tx.Exec(updateNode, p.InstanceID, p.Boot, slots, int64(now), int64(node.ExpiresAt), profile, p.NodeID)
		if !bytes.Equal(profile, before.profile) {
			indexAgents(tx, p.NodeID, p.Agents)
		}
		if reason != "" || before.expiresAt <= now || !bytes.Equal(profile, before.profile) {
			tx.Publish(nodeTopic(p.NodeID), nil, 0) // what it may claim has changed
		}
		return nil
	})
	return node, err
}

var selectRevoked = store.SQL(`SELECT revoked_at <> 0 FROM credentials WHERE seq = ?`)

// checkJoining keeps a heartbeat from undoing its node's removal. Its token may have
// been admitted just before that, or by a server that has yet to hear of it.
func (c *Caller) checkJoining(tx *store.Tx, nodeID string, row nodeRow) error {
	var revoked bool
	if c.grant != nil {
		tx.Fetch(selectRevoked, store.Into(&revoked), c.grant.seq)
	}
	switch err := tx.Sync(); {
	case err != nil:
		return err
	case revoked:
		return errBadToken
	case row.registeredAt == 0:
		return agora.Errorf(agora.ErrUnavailable, "node %s was removed during this heartbeat; try again", nodeID)
	}
	return nil
}

func indexAgents(tx *store.Tx, nodeID string, agents []agora.Agent) {
	tx.Exec(reviseNode, rand.Int64(), nodeID) // a count would start again when a node is removed
	tx.Exec(deleteAgents, nodeID)
	tx.Exec(deleteCapabilities, nodeID)
	indexed := map[string]bool{}
	for _, a := range agents {
		for _, capability := range a.Pools() {
			if !indexed[capability] && agora.IsCapability(capability) {
				indexed[capability] = true
				tx.Exec(insertCapability, capability, nodeID)
			}
		}
		diagnostic := 0
		if a.Diagnostic {
			diagnostic = 1
		}
		tx.Exec(insertAgent, nodeID, a.AgentRef, diagnostic)
	}
}
