package extensions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agora/agora/manifest/conformance"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/node"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/runtime/extension"
)

// Agents returns the built-in agents and those of the admitted extensions, and
// a channel that is closed when that may have changed.
func (r *Registry) Agents() ([]node.Agent, <-chan struct{}) {
	s := r.state.Load()
	return r.agents(s), s.outdated
}

// agents lists each name once, as whoever had it first describes it.
func (r *Registry) agents(s *state) []node.Agent {
	var all []node.Agent
	seen := map[string]bool{}
	add := func(a node.Agent) {
		if !seen[a.AgentRef] {
			seen[a.AgentRef] = true
			a.Runtime = runtime.Func(r.run)
			all = append(all, a)
		}
	}
	for _, a := range r.opts.BuiltIn {
		if slices.ContainsFunc(s.entries, func(e *entry) bool { return slices.Contains(e.claims, a.AgentRef) }) {
			a.Features = nil // an extension takes no steers, and reports nothing that a limit could count
		}
		add(a)
	}
	for _, e := range s.admitted() {
		for _, a := range e.agents {
			add(node.Agent{Agent: extension.Published(a), Permit: func() error { return r.permit(s, a.AgentRef) }})
		}
	}
	return all
}

// permit returns nil if one of the extensions that have an agent may run it now.
func (r *Registry) permit(s *state, agentRef string) (refusal error) {
	for _, e := range s.admitted() {
		if e.has(agentRef) {
			if refusal = e.permit(agora.TargetRef(r.opts.NodeID, agentRef)); refusal == nil {
				break
			}
		}
	}
	return refusal
}

func (e *entry) has(agentRef string) bool {
	return slices.ContainsFunc(e.agents, func(a conformance.Agent) bool { return a.AgentRef == agentRef })
}

func (r *Registry) run(ctx context.Context, job runtime.Job, sink runtime.Sink) (runtime.Result, error) {
	untouched := runtime.Result{SessionID: job.SessionID} // naming none would end the conversation
	chosen, err := r.choose(ctx, job)
	if err != nil {
		return untouched, err
	}
	var ours string // how the chosen runtime's session ids start
	if e, isExtension := chosen.(*entry); isExtension {
		if job.Limits.MaxTokens > 0 || job.Limits.MaxToolCalls > 0 { // its supportsTarget has changed its mind
			return untouched, fmt.Errorf("extension %s now runs %s, and cannot keep limits on tokens or tool calls; send the work without them", e.shape.ID, job.RuntimeTargetRef)
		}
		ours = sessionMark + e.shape.ID + ":"
	}
	if id, own := strings.CutPrefix(job.SessionID, ours); own && (ours != "" || !strings.HasPrefix(id, sessionMark)) {
		job.SessionID = id
	} else if job.ContextID != "" {
		job.SessionID = "" // another runtime held the conversation, so it starts afresh
	}
	result, err := chosen.Run(ctx, job, sink)
	if result.SessionID != "" {
		result.SessionID = ours + result.SessionID
	}
	return result, err
}

// sessionMark starts the id of a session that an extension made.
const sessionMark = "extension:"

// choose returns the first extension that claims the job's target, else the
// built-in runtime, else the first without supportsTarget that has the agent.
// An extension is not even asked about a target that it may not run.
func (r *Registry) choose(ctx context.Context, job runtime.Job) (runtime.Runtime, error) {
	var fallback runtime.Runtime
	var obstacle error
	for _, e := range r.state.Load().admitted() {
		if !e.shape.Executes() {
			continue
		}
		has := e.has(job.AgentRef)
		switch err := e.permit(job.RuntimeTargetRef); {
		case err != nil && has:
			obstacle = err
		case err != nil:
		case e.Selective:
			if claimed, err := e.supports(ctx, job.RuntimeTargetRef); claimed {
				return e, nil
			} else if err != nil {
				r.opts.Logger.Warn("passed over an extension", "reason", err)
				obstacle = err
			}
		case has && fallback == nil:
			fallback = e
		}
	}
	if i := slices.IndexFunc(r.opts.BuiltIn, func(a node.Agent) bool { return a.AgentRef == job.AgentRef }); i >= 0 {
		return r.opts.BuiltIn[i].Runtime, nil
	}
	if fallback == nil {
		return nil, cmp.Or(obstacle, fmt.Errorf("no extension supports %s now", job.RuntimeTargetRef))
	}
	return fallback, nil
}
