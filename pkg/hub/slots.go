package hub

import (
	"cmp"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// slots is what a node has room for.
type slots struct {
	free int // may be negative, while children run in their parents' slots
	// yielded counts the running dispatches that wait for children. Only a child
	// may use such a slot, so work that is waited for can always start.
	yielded int
	// taken has the exclusive workspaces that are in use, and says for each
	// whether all of its users have yielded it.
	taken map[string]bool
}

// occupantColumns says where a dispatch runs, and whether it has unfinished children.
const occupantColumns = `SELECT r.target, r.workspace_alias, EXISTS (SELECT 1 FROM dispatches c
	WHERE c.parent_id = d.id AND c.parent_id <> '' AND (c.status = 'pending' OR c.status = 'claimed'))` + withRequests

var (
	selectOccupants = store.SQL(occupantColumns + ` WHERE d.node_id = ? AND d.status = 'claimed'`)
	// An attempt whose lease ran out may still be at work in its folder.
	selectLapsedOccupant = store.SQL(occupantColumns + ` WHERE d.id = ? AND d.status || '' = 'pending'`)
)

// survey fills in yielded and taken, which only children and exclusive workspaces need.
func (s *slots) survey(q store.Querier, node *agora.Node, lapsed map[string]bool) error {
	s.taken = map[string]bool{}
	note := func(row store.Row) error {
		var request agora.Request
		var yields bool
		if err := row.Scan(&request.RuntimeTargetRef, (*string)(&request.WorkspaceAlias), &yields); err != nil {
			return err
		}
		if yields {
			s.yielded++
		}
		if name := exclusiveWorkspace(node, agentOf(node, request.RuntimeTargetRef), request); name != "" {
			others, inUse := s.taken[name]
			s.taken[name] = yields && (others || !inUse)
		}
		return nil
	}
	err := q.Query(selectOccupants, note, node.NodeID)
	for id := range lapsed {
		if err == nil {
			err = q.Query(selectLapsedOccupant, note, id)
		}
	}
	return err
}

// room returns how many more dispatches like q may start.
func (s *slots) room(q *agora.Request) int {
	if q.ParentID != "" {
		return s.free + s.yielded
	}
	return s.free
}

// mayEnter reports whether q may start in a workspace that is exclusive, or "" for any other.
func (s *slots) mayEnter(q *agora.Request, exclusive string) bool {
	yielded, inUse := s.taken[exclusive]
	return !inUse || yielded && q.ParentID != ""
}

func (s *slots) take(exclusive string) {
	s.free--
	if exclusive != "" {
		s.taken[exclusive] = false
	}
}

// workspaceOf returns the workspace that an agent, which may be nil, runs q in.
func workspaceOf(node *agora.Node, agent *agora.Agent, q agora.Request) string {
	name := string(q.WorkspaceAlias)
	if name == "" && agent != nil {
		name = string(agent.WorkspaceAlias)
	}
	if name == "" && len(node.Workspaces) > 0 {
		name = node.Workspaces[0]
	}
	return name
}

// exclusiveWorkspace is workspaceOf, by its folder's first name, if that takes one job
// at a time, and else "".
func exclusiveWorkspace(node *agora.Node, agent *agora.Agent, q agora.Request) string {
	if name := workspaceOf(node, agent, q); slices.Contains(node.ExclusiveWorkspaces, name) {
		return cmp.Or(node.SameFolder[name], name)
	}
	return ""
}
