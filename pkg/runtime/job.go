package runtime

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// Job is one attempt at a dispatch.
type Job struct {
	// Request is what the caller asked for. RuntimeTargetRef is the full address.
	agora.Request
	DispatchID string
	NodeID     string
	AgentRef   string
	// Owner is the principal that created the dispatch.
	Owner string
	// Attempt counts from 1. Above that, an earlier try may have left changes behind.
	Attempt int
	// SessionID is the session to resume, if any.
	SessionID string
	// Workspace is the name of Dir, the folder to work in.
	Workspace, Dir string
	// Env is what the operator adds to the agent's environment. See [Job.Environ].
	Env map[string]string `json:"-"`
	// ProcessDir is the folder to give proctree.Start, so that the next node
	// process can end what this one leaves running if it crashes.
	ProcessDir string
}

// ContextKey is the [agora.ContextKey] of the job.
func (j Job) ContextKey() string { return agora.ContextKey(j.Owner, j.Request) }

// RetryNotice tells the agent that it is not the first to try, or is empty.
func (j Job) RetryNotice() string {
	if j.Attempt <= 1 || j.Step != nil { // a step starts from a fresh checkout
		return ""
	}
	return "This is attempt " + strconv.Itoa(j.Attempt) + ". An earlier one was cut short and may have left changes behind: look before you repeat a step.\n"
}

// AGORA_DB is among them because it may hold the password of the store.
var tokenVariables = []string{"AGORA_DB", "AGORA_API_TOKEN", "AGORA_NODE_API_TOKEN", "DSH_AGORA_API_TOKEN", "A2A_SERVER_TOKEN", "AGORA_KEY_PASSPHRASE"}

// Environ returns the environment for the job's processes: inherited, without
// Agora's tokens, and with j.Env and the job's ids. An id that the job lacks is
// unset. Env may hand the agent a token of its own, but cannot change an id.
func (j Job) Environ(inherited []string) []string {
	ids := map[string]string{
		"AGORA_DISPATCH_ID": j.DispatchID,
		"AGORA_NODE_ID":     j.NodeID,
		"AGORA_TARGET":      j.RuntimeTargetRef,
		"AGORA_ATTEMPT":     strconv.Itoa(j.Attempt),
		"AGORA_WORKSPACE":   j.Workspace,
		"AGORA_SESSION_ID":  j.SessionID,
		"AGORA_CONTEXT_KEY": j.ContextKey(),
	}
	env := slices.DeleteFunc(slices.Clone(inherited), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, isSet := j.Env[name]
		name = strings.ToUpper(name) // Windows ignores case
		_, isID := ids[name]
		return isID || isSet || slices.Contains(tokenVariables, name)
	})
	for name, value := range j.Env {
		if _, isID := ids[strings.ToUpper(name)]; !isID {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range ids {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// RouteSource names, for messages, where a step's model is chosen.
const RouteSource = "execution.role_routes of the project file"

// Route returns the model that the job's step asks for. It is zero if it asks for none.
func (j Job) Route() agora.ModelRoute {
	if j.Step == nil {
		return agora.ModelRoute{}
	}
	return j.Step.Route
}

// RefuseRoute returns the error of a runtime that cannot honour [Job.Route].
func RefuseRoute(why string) error {
	return Fail(agora.FailAgentStart, fmt.Errorf("GAC_ROUTE_UNSUPPORTED: %s; use another agent for this role, or change %s", why, RouteSource))
}
