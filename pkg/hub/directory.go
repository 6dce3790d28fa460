package hub

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// directory finds nodes and targets. It remembers its answers, so it serves one
// commit or one request.
type directory struct {
	hub     *Hub
	q       store.Querier
	now     agora.Time
	nodes   map[string]*agora.Node
	choices map[choiceKey][]string
	pools   map[string][]string
}

type choiceKey struct{ agentRef, limitedTo string }

func (h *Hub) directory(q store.Querier, now agora.Time) *directory {
	return &directory{
		hub: h, q: q, now: now,
		nodes: map[string]*agora.Node{}, choices: map[choiceKey][]string{}, pools: map[string][]string{},
	}
}

var selectNode = store.SQL(selectNodes + ` WHERE n.id = ?`)

// node returns nil if there is no such node.
func (d *directory) node(id string) (*agora.Node, error) {
	node, known := d.nodes[id]
	if known {
		return node, nil
	}
	err := d.q.Query(selectNode, func(row store.Row) (err error) {
		node, _, err = scanNode(row, d.now)
		return err
	}, id)
	if err == nil {
		d.nodes[id] = node
	}
	return node, err
}

const targetField = "runtime_target_ref"

// resolve returns the full ref, and the node, of the target that a caller means.
// A pool has no node.
func (d *directory) resolve(who agora.Principal, ref string) (string, *agora.Node, error) {
	if ref == "" && d.hub.defaultTarget != "" {
		full, node, err := d.resolve(who, d.hub.defaultTarget)
		refusal, refused := errors.AsType[*agora.Error](err)
		if !refused || refusal.Field != targetField {
			return full, node, err
		}
		// A client that is limited to other targets goes on to choose among its own.
		if len(who.Targets) == 0 {
			return "", nil, agora.Invalidf(targetField, "is required, as the server's --default-target%s", strings.TrimPrefix(refusal.Message, targetField))
		}
	}
	if _, ok := agora.SplitPool(ref); ok {
		return ref, nil, d.checkPool(&job{record: &record{pool: ref}, within: who.Targets})
	}
	if !strings.Contains(ref, ":") {
		var err error
		if ref, err = d.only(who, ref); err != nil {
			return "", nil, err
		}
	}
	nodeID, agentRef, ok := agora.SplitTargetRef(ref)
	if !ok {
		return "", nil, agora.Invalidf(targetField, "must be dsh:<node>:<agent>, any:<capability> or the name of an agent, not %q", ref)
	}
	if !who.MayUse(ref) {
		return "", nil, &agora.Error{Code: agora.ErrForbidden, Field: targetField,
			Message: targetField + " must be one that this token may use: " + listSome(who.Targets)}
	}
	node, err := d.node(nodeID)
	if err != nil {
		return "", nil, err
	}
	if node == nil {
		return "", nil, &agora.Error{Code: agora.ErrNotFound, Field: targetField,
			Message: targetField + " names node " + nodeID + ", which has never connected; `agora agents` lists the targets"}
	}
	if agentOf(node, ref) == nil {
		var others []string
		visible, _ := visibleTo(who, *node)
		for _, a := range visible.Agents {
			others = append(others, a.AgentRef)
		}
		return "", nil, agora.Invalidf(targetField, "names agent %q, but node %s has: %s", agentRef, nodeID, listSome(others))
	}
	return ref, node, nil
}

// only returns the one target whose agent has this name, or with no name, the
// one real agent that there is.
func (d *directory) only(who agora.Principal, agentRef string) (string, error) {
	choices, err := d.candidates(who, agentRef)
	switch {
	case err != nil:
		return "", err
	case len(choices) == 1:
		return choices[0], nil
	case len(choices) > 1 && agentRef == "":
		return "", agora.Invalidf(targetField, "is required, as there are several agents and the server has no --default-target: %s", listSome(choices))
	case len(choices) > 1:
		return "", agora.Invalidf(targetField, "%q is on several nodes; use any:%s for the first that is free, or name one of: %s", agentRef, agentRef, listSome(choices))
	}
	if choices, err = d.candidates(who, ""); err != nil {
		return "", err
	} else if len(choices) > 0 {
		return "", agora.Invalidf(targetField, "%q is not an agent; there are: %s", agentRef, listSome(choices))
	}
	return "", agora.Invalidf(targetField, "has nothing to name: no agent has connected yet; `agora node --help` shows how to start one")
}

var (
	selectAgentsByKind = store.SQL(`SELECT node_id, agent_ref, diagnostic FROM agents ORDER BY diagnostic, node_id, agent_ref`)
	selectAgentsByName = store.SQL(`SELECT node_id, agent_ref, 0 FROM agents WHERE agent_ref = ? ORDER BY node_id`)
)

// candidates returns the first few targets that a name, or no name, could mean.
func (d *directory) candidates(who agora.Principal, agentRef string) ([]string, error) {
	key := choiceKey{agentRef, strings.Join(who.Targets, " ")}
	choices, known := d.choices[key]
	if known {
		return choices, nil
	}
	query, args := selectAgentsByKind, []any{}
	if agentRef != "" {
		query, args = selectAgentsByName, []any{agentRef}
	}
	var sawReal bool
	err := d.q.Query(query, func(row store.Row) error {
		var nodeID, name string
		var diagnostic int64
		if err := row.Scan(&nodeID, &name, &diagnostic); err != nil {
			return err
		}
		if (diagnostic != 0 && sawReal) || len(choices) > mostListed {
			return store.ErrEnough
		}
		if ref := agora.TargetRef(nodeID, name); who.MayUse(ref) {
			choices, sawReal = append(choices, ref), diagnostic == 0
		}
		return nil
	}, args...)
	if err == nil {
		d.choices[key] = choices
	}
	return choices, err
}

// mostListed is how many choices an error message spells out.
const mostListed = 10

func listSome(names []string) string {
	if len(names) > mostListed {
		return strings.Join(names[:mostListed], ", ") + " and more"
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

func checkWorkspace(node *agora.Node, name string) error {
	if name == "" || len(node.Workspaces) == 0 || slices.Contains(node.Workspaces, name) {
		return nil
	}
	return agora.Invalidf("workspace_alias", "%q is not a workspace of node %s, which has: %s", name, node.NodeID, listSome(node.Workspaces))
}

// couldMean reports whether a caller's name for a target, which may be empty, fits a full ref.
func couldMean(name, targetRef string) bool {
	_, agentRef, _ := agora.SplitTargetRef(targetRef)
	return name == "" || name == agentRef || name == targetRef
}

// agentOf returns nil if the node has no such agent.
func agentOf(node *agora.Node, targetRef string) *agora.Agent {
	_, agentRef, _ := agora.SplitTargetRef(targetRef)
	if i := slices.IndexFunc(node.Agents, func(a agora.Agent) bool { return a.AgentRef == agentRef }); i >= 0 {
		return &node.Agents[i]
	}
	return nil
}
