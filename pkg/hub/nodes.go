package hub

import (
	"context"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

func presence(expiresAt, now agora.Time) agora.Presence {
	if expiresAt > now {
		return agora.Online
	}
	return agora.Stale
}

const selectNodes = `SELECT n.id, n.registered_at, n.last_seen_at, n.expires_at, n.profile,
	(SELECT count(*) FROM dispatches WHERE node_id = n.id AND status = 'claimed') FROM nodes n`

var selectNodePage = store.SQL(selectNodes + ` WHERE n.id > ? ORDER BY n.id`)

func scanNode(row store.Row, now agora.Time) (node *agora.Node, size int, err error) {
	node = &agora.Node{}
	var profile []byte
	var active int
	err = row.Scan(&node.NodeID, (*int64)(&node.RegisteredAt), (*int64)(&node.LastSeenAt), (*int64)(&node.ExpiresAt), &profile, &active)
	if err != nil {
		return nil, 0, err
	}
	if err := agora.DecodeJSON(profile, &node.Profile); err != nil {
		return nil, 0, Damaged("node "+node.NodeID, err)
	}
	node.Presence, node.Capacity.Active = presence(node.ExpiresAt, now), active
	return node, len(profile), nil
}

// visibleTo returns the node without the agents that who may not use, or their
// bots and workspaces, and whether who may see it at all.
func visibleTo(who agora.Principal, node agora.Node) (agora.Node, bool) {
	node.Agents = slices.DeleteFunc(slices.Clone(node.Agents), func(a agora.Agent) bool {
		return !who.MayUse(agora.TargetRef(node.NodeID, a.AgentRef))
	})
	node.Bots = slices.DeleteFunc(slices.Clone(node.Bots), func(b agora.Bot) bool {
		return b.AgentRef != "" && !who.MayUse(agora.TargetRef(node.NodeID, string(b.AgentRef)))
	})
	if len(who.Targets) > 0 {
		node.Workspaces, node.ExclusiveWorkspaces = ownWorkspaces(&node, node.Workspaces), ownWorkspaces(&node, node.ExclusiveWorkspaces)
		node.SameFolder = nil
	}
	return node, len(node.Agents) > 0 || len(who.Targets) == 0
}

func (c *Caller) visibleNode(d *directory, id string) (agora.Node, error) {
	node, err := d.node(id)
	if err != nil {
		return agora.Node{}, err
	}
	if node != nil {
		if visible, ok := visibleTo(c.who, *node); ok {
			return visible, nil
		}
	}
	return agora.Node{}, agora.Errorf(agora.ErrNotFound, "there is no node %s", id)
}

// NodeGet returns one node.
func (c *Caller) NodeGet(ctx context.Context, p agora.NodeParams) (agora.Node, error) {
	if err := admit(c, agora.ScopeClient, "", p); err != nil {
		return agora.Node{}, err
	}
	return c.visibleNode(c.hub.readDirectory(ctx), p.NodeID)
}

// NodeList returns a page of nodes. Pages are long because dsh-agora clients read only the first.
func (c *Caller) NodeList(ctx context.Context, p agora.Page) (agora.NodeList, error) {
	if err := c.Allow(agora.ScopeClient, ""); err != nil {
		return agora.NodeList{}, err
	}
	if p.Cursor != "" && agora.CheckName("cursor", p.Cursor) != nil {
		return agora.NodeList{}, ErrBadCursor
	}
	page := Pager[agora.Node]{Limit: p.Size(1000, 1000)}
	err := c.hub.eachNode(c.hub.db.Reader(ctx), c.who, p.Cursor, func(node agora.Node, size int) error {
		return page.Add(node, node.NodeID, size)
	})
	return agora.NodeList{Nodes: page.Items, NextCursor: page.Next}, err
}

// eachNode calls f with the nodes that who can see, from the one after an id.
func (h *Hub) eachNode(q store.Querier, who agora.Principal, after string, f func(node agora.Node, size int) error) error {
	now := h.db.Now()
	return q.Query(selectNodePage, func(row store.Row) error {
		node, size, err := scanNode(row, now)
		if err != nil {
			return err
		}
		if visible, ok := visibleTo(who, *node); ok {
			return f(visible, size)
		}
		return nil
	}, after)
}

// TargetList returns the targets of a page of nodes.
func (c *Caller) TargetList(ctx context.Context, p agora.Page) (agora.TargetList, error) {
	nodes, err := c.NodeList(ctx, p)
	if err != nil {
		return agora.TargetList{}, err
	}
	defaultRef, _, _ := c.hub.readDirectory(ctx).resolve(c.who, "") // there may be no default
	capability, pooled := agora.SplitPool(defaultRef)
	list := agora.TargetList{NextCursor: nodes.NextCursor}
	repeated := 0
	for i, node := range nodes.Nodes {
		if repeated > maxPageBytes {
			list.NextCursor = agora.Optional(nodes.Nodes[i-1].NodeID)
			break
		}
		repeated += node.RepeatedBytes()
		for _, a := range node.Agents {
			t := node.Target(a)
			t.Default = t.RuntimeTargetRef == defaultRef
			if pooled && slices.Contains(a.Pools(), capability) {
				t.DefaultPool = defaultRef
			}
			list.Targets = append(list.Targets, t)
		}
	}
	return list, nil
}
