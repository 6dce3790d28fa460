package action

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// Health reports whether the server is up.
var Health = &Action[agora.None, agora.Health]{
	Name:        "health",
	Description: "Check that the Agora server is up.",
	run: func(ctx context.Context, env Env, in agora.None) (Result[agora.Health], error) {
		health, err := env.Store.Health(ctx, in)
		if err != nil {
			return Result[agora.Health]{}, err
		}
		return result(health, fmt.Sprintf("Agora %s: %s", cell(health.Version), cell(health.Status)), ""), nil
	},
}

// Nodes lists every node.
var Nodes = &Action[ReadOn, []agora.Node]{
	Name:        "nodes",
	Description: "List the machines that run agents, with their presence and load.",
	run: func(ctx context.Context, env Env, in ReadOn) (Result[[]agora.Node], error) {
		if err := in.check(); err != nil {
			return Result[[]agora.Node]{}, err
		}
		nodes, err := agora.AllPages(func(page agora.Page) ([]agora.Node, agora.Optional, error) {
			list, err := env.Store.NodeList(ctx, page)
			return list.Nodes, list.NextCursor, err
		})
		if err != nil {
			return Result[[]agora.Node]{}, err
		}
		if len(nodes) == 0 {
			return result(nodes, "", "No nodes yet. "+startNodeAdvice), nil
		}
		nodes, next := listWindow(env, nodes, in.Offset)
		rows := [][]string{{"NODE", "PRESENCE", "RUNNING", "AGENTS", "WORKSPACES", "LAST SEEN"}}
		for _, n := range nodes {
			agents := make([]string, len(n.Agents))
			for i, a := range n.Agents {
				agents[i] = a.AgentRef
			}
			load := fmt.Sprintf("%d/%d", n.Capacity.Active, n.Capacity.MaxConcurrent)
			rows = append(rows, []string{n.NodeID, string(n.Presence), load, agora.Some(agents), agora.Some(n.Workspaces), age(n.LastSeenAt)})
		}
		return result(nodes, Table(rows), next), nil
	},
}

// Agents lists every target that the caller may dispatch to.
var Agents = &Action[ReadOn, []agora.Target]{
	Name:        "agents",
	Description: "List the agents that can take work, each with its runtime_target_ref and workspaces.",
	run: func(ctx context.Context, env Env, in ReadOn) (Result[[]agora.Target], error) {
		if err := in.check(); err != nil {
			return Result[[]agora.Target]{}, err
		}
		targets, err := allTargets(ctx, env.Store)
		if err != nil {
			return Result[[]agora.Target]{}, err
		}
		if len(targets) == 0 {
			return result(targets, "", "No agents yet. "+startNodeAdvice), nil
		}
		targets, next := listWindow(env, targets, in.Offset)
		rows := [][]string{{"TARGET", "PRESENCE", "WORKSPACES", "CAPABILITIES", "NOTES"}}
		for _, t := range targets {
			rows = append(rows, []string{t.RuntimeTargetRef, string(t.Presence), agora.Some(t.Workspaces), agora.Some(t.Capabilities), notes(t)})
		}
		return result(targets, Table(rows), next), nil
	},
}

func allTargets(ctx context.Context, store Store) ([]agora.Target, error) {
	return agora.AllPages(func(page agora.Page) ([]agora.Target, agora.Optional, error) {
		list, err := store.TargetList(ctx, page)
		return list.Targets, list.NextCursor, err
	})
}

// AgentsOn returns the agents of one node that the caller may use.
func AgentsOn(ctx context.Context, store Store, nodeID string) ([]agora.Target, error) {
	targets, err := allTargets(ctx, store)
	return slices.DeleteFunc(targets, func(t agora.Target) bool { return t.NodeID != nodeID }), err
}

const startNodeAdvice = "Start one with `agora start --agent NAME=exec:COMMAND`, or on another machine with `agora node`."

func notes(t agora.Target) string {
	var notes []string
	if t.Default {
		notes = append(notes, "default")
	}
	if t.DefaultPool != "" {
		notes = append(notes, "in the default pool "+t.DefaultPool)
	}
	if t.Diagnostic {
		notes = append(notes, "diagnostic")
	}
	for _, note := range append([]string{string(t.DisplayName), string(t.PrimaryModel)}, t.Roles...) {
		if note != "" && note != t.AgentRef {
			notes = append(notes, note)
		}
	}
	return strings.Join(notes, ", ")
}
