package action

import (
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// The tool has one schema for all its actions, so a model can mistake one's
// parameter for another's. This file refuses the mix-ups that would mislead it.

// refuseOtherTarget keeps work from going to the default agent when the caller
// has named an agent or a node under a key that e ignores.
func (e entry) refuseOtherTarget(args map[string]any) error {
	const target = "runtime_target_ref"
	if _, takes := e.input.Properties.Get(target); !takes || args[target] != nil {
		return nil
	}
	for _, key := range []string{"agents", "node_id"} {
		if args[key] != nil {
			return agora.Invalidf(key, "does not choose the agent for action %q; name it in %s", e.name, target)
		}
	}
	return nil
}

var idKinds = []struct{ key, prefix string }{
	{"dispatch_id", agora.DispatchIDPrefix}, {"task_id", agora.TaskIDPrefix}, {"run_id", agora.RunIDPrefix},
}

// refuseOtherID names the actions for an id of another kind than e needs.
func (e entry) refuseOtherID(args map[string]any) error {
	for _, needed := range idKinds {
		if !slices.Contains(e.input.Required, needed.key) {
			continue
		}
		id, _ := args[needed.key].(string)
		for _, other := range idKinds {
			if other != needed && (strings.HasPrefix(id, other.prefix) || (args[needed.key] == nil && args[other.key] != nil)) {
				return agora.Invalidf(needed.key, "is required for action %q; a %s goes with these actions: %s",
					e.name, other.key, strings.Join(actionsRequiring(other.key), ", "))
			}
		}
	}
	return nil
}

func actionsRequiring(key string) (names []string) {
	for _, e := range inTool.entries() {
		if slices.Contains(e.input.Required, key) {
			names = append(names, e.name)
		}
	}
	return names
}
