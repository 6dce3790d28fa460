package hub

import (
	"fmt"
	"slices"

	"github.com/agora/agora/pkg/agora"
)

// A token that is limited to targets gets those agents as their operator set them up.
// It cannot give one more tools, another folder, or a chat to post to.

// checkLimited refuses what such a token may ask of no agent.
func checkLimited(q *agora.Request) error {
	switch {
	case q.AgentPreset != "":
		return errLimited("agent_preset", "cannot be chosen", "leave it out")
	case asksToPost(q.Metadata):
		return errLimited("metadata", "cannot have the node's bot post the answer", "use the presentation mode source_bot or silent")
	}
	return nil
}

// asksToPost reads only the mode, since a worker may overlook faults in the rest.
func asksToPost(metadata agora.Object) bool {
	var origin struct {
		Target struct {
			Mode string `json:"mode"`
		} `json:"presentation_target"`
	}
	return agora.DecodeJSON(metadata, &origin) == nil && origin.Target.Mode == agora.PresentAtDestination
}

// ownWorkspace returns the one workspace in which such a token may use an agent.
func ownWorkspace(node *agora.Node, a *agora.Agent) string {
	return workspaceOf(node, a, agora.Request{})
}

// checkOwnWorkspace lets any name pass on a node without workspaces, where it is a label.
func checkOwnWorkspace(node *agora.Node, q *agora.Request) error {
	own := ownWorkspace(node, agentOf(node, q.RuntimeTargetRef))
	if name := string(q.WorkspaceAlias); name == "" || name == own || len(node.Workspaces) == 0 {
		return nil
	}
	return errLimited("workspace_alias", fmt.Sprintf("can only be the agent's own, %q,", own), "ask the operator for an agent in the other")
}

// ownWorkspaces returns those of names that are the own workspace of one of node's agents.
func ownWorkspaces(node *agora.Node, names []string) []string {
	own := map[string]bool{}
	for i := range node.Agents {
		own[ownWorkspace(node, &node.Agents[i])] = true
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !own[name] })
}

func errLimited(field, refusal, remedy string) error {
	return &agora.Error{Code: agora.ErrForbidden, Field: field, Message: field + " " + refusal + " with a token that is limited to targets; " + remedy}
}
