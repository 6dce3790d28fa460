package extensions

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/agora/agora/manifest/conformance"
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
		add(a)
	}
	for _, e := range s.admitted() {
		for _, a := range e.agents {
			add(node.Agent{Agent: extension.Published(a)})
		}
	}
	return all
}

func (r *Registry) run(ctx context.Context, job runtime.Job, sink runtime.Sink) (runtime.Result, error) {
	chosen, err := r.choose(ctx, job)
	if err != nil {
		return runtime.Result{}, err
	}
	return chosen.Run(ctx, job, sink)
}

// choose returns the first extension that claims the job's target, else the
// built-in runtime, else the first without supportsTarget that has the agent.
// An extension is not even asked about a target that it may not run.
func (r *Registry) choose(ctx context.Context, job runtime.Job) (runtime.Runtime, error) {
	var fallback runtime.Runtime
	var distrust error
	for _, e := range r.state.Load().admitted() {
		if !e.executes() {
			continue
		}
		has := slices.ContainsFunc(e.agents, func(a conformance.Agent) bool { return a.AgentRef == job.AgentRef })
		switch err := e.permit(job.RuntimeTargetRef); {
		case err != nil && has:
			distrust = err
		case err != nil:
		case e.Selective:
			if claimed, err := e.supports(ctx, job.RuntimeTargetRef); claimed || err != nil {
				return e, err
			}
		case has && fallback == nil:
			fallback = e
		}
	}
	if i := slices.IndexFunc(r.opts.BuiltIn, func(a node.Agent) bool { return a.AgentRef == job.AgentRef }); i >= 0 {
		return r.opts.BuiltIn[i].Runtime, nil
	}
	if fallback == nil {
		return nil, cmp.Or(distrust, fmt.Errorf("no extension supports %s now", job.RuntimeTargetRef))
	}
	return fallback, nil
}
