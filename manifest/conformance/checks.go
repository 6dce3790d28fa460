package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/agora/agora/manifest"
	"github.com/agora/agora/pkg/agora"
)

// The prompts of the two executions.
const (
	ExecutionPrompt = "This is a conformance check. Reply with one word, and change nothing."
	CancelPrompt    = "This is a conformance check. Wait, doing nothing, until you are cancelled."
)

// cancelAfter lets a run get under way before it is cancelled.
const cancelAfter = time.Second

// maxDescriptionBytes leaves room in the heartbeats that carry the agents.
const maxDescriptionBytes = 64 << 10

type subject struct {
	Extension
	Options
	description Description
	described   bool
}

func newSubject(e Extension, opts *Options) *subject {
	s := &subject{Extension: e, Options: *cmp.Or(opts, &Options{})}
	s.Timeout = cmp.Or(s.Timeout, DefaultTimeout)
	return s
}

const errNoRuntime = skip("the extension has no runtime")

func (s *subject) ifDescribed(check func() error) error {
	switch {
	case s.Runtime == nil:
		return errNoRuntime
	case !s.described:
		return skip("an earlier check failed")
	}
	return check()
}

// within calls the extension under the timeout.
func within[T any](ctx context.Context, timeout time.Duration, call func(context.Context) (T, error)) (T, error) {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	v, err := call(limited)
	if ctx.Err() == nil && limited.Err() != nil {
		err = fmt.Errorf("it did not answer within %s", timeout)
	}
	return v, err
}

func (s *subject) checkShape() error {
	switch err := s.Check(); {
	case err != nil:
		return err
	case s.Version != "" && !manifest.ValidVersion(s.Version):
		return errors.New("version " + manifest.VersionRule)
	case s.Runtime == nil && (s.Kind == manifest.KindRuntime || slices.Contains(manifest.CapabilitySet(s.Capabilities), manifest.Execute)):
		return errors.New("it is meant to run agents, but has no runtime")
	}
	return nil
}

func (s *subject) checkCapabilities() error {
	switch set := manifest.CapabilitySet(s.Capabilities); {
	case slices.Contains(set, ""):
		return errors.New("a capability is blank")
	case len(set) < len(s.Capabilities):
		return errors.New("a capability is listed twice")
	}
	return nil
}

func (s *subject) checkProtocol(ctx context.Context) (err error) {
	if s.Runtime == nil {
		return errNoRuntime
	}
	if s.description, err = within(ctx, s.Timeout, s.Runtime.Describe); err != nil {
		return fmt.Errorf("describing its agents failed: %w", err)
	}
	if s.description.Protocol != RuntimeProtocol {
		return fmt.Errorf("the runtime's protocol must be %s, not %.80q", RuntimeProtocol, s.description.Protocol)
	}
	s.described = true
	return nil
}

func (s *subject) checkDeterministic(ctx context.Context) error {
	again, err := within(ctx, s.Timeout, s.Runtime.Describe)
	if err == nil && !reflect.DeepEqual(again, s.description) {
		err = errors.New("asked twice for its agents, it gave two different answers")
	}
	return err
}

func (s *subject) checkAgents() error {
	if len(s.description.Agents) == 0 {
		return errors.New("it has no agents")
	}
	if len(agora.ObjectOf(s.description)) > maxDescriptionBytes {
		return fmt.Errorf("the description of its agents is larger than %d KiB", maxDescriptionBytes>>10)
	}
	seen := map[string]bool{}
	for _, a := range s.description.Agents {
		if err := agora.CheckAgentRef(fmt.Sprintf("agent_ref %.130q", a.AgentRef), a.AgentRef); err != nil {
			return err
		}
		if seen[a.AgentRef] {
			return fmt.Errorf("agent %s is listed twice", a.AgentRef)
		}
		seen[a.AgentRef] = true
	}
	return nil
}

func (s *subject) checkManifest() error {
	if s.Manifest == nil {
		return skip("no manifest was given")
	}
	if err := errors.Join(s.Manifest.Check(), s.Matches(s.Manifest)); err != nil {
		return err
	}
	agents, resources := s.description.Agents, s.Manifest.Resources(manifest.Execute)
	permitted := func(a Agent) bool { return permittedSomewhere(resources, a) }
	if s.Executes() && len(agents) > 0 && !slices.ContainsFunc(agents, permitted) {
		return fmt.Errorf("no node may run its agent %.130q, or any other: its manifest permits only %.500s",
			agents[0].AgentRef, strings.Join(resources, ", "))
	}
	return nil
}

// permittedSomewhere tries the agent on each node that a part of a resource could name.
func permittedSomewhere(resources []string, a Agent) bool {
	for _, resource := range resources {
		for _, nodeID := range strings.SplitN(strings.ReplaceAll(resource, "*", "n"), ":", 3) {
			if manifest.Match(resource, agora.TargetRef(nodeID, a.AgentRef)) {
				return true
			}
		}
	}
	return false
}

func (s *subject) execute(prompt string) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		return s.Runtime.Execute(ctx, s.description.Agents[0].AgentRef, prompt)
	}
}

func (s *subject) checkExecution(ctx context.Context) error {
	answer, err := within(ctx, s.Timeout, s.execute(ExecutionPrompt))
	if err == nil && strings.TrimSpace(answer) == "" {
		err = errors.New("the answer is empty")
	}
	return err
}

func (s *subject) checkCancel(ctx context.Context) error {
	if !s.description.Cancel {
		return skip("the runtime does not offer to cancel")
	}
	running, cancel := context.WithTimeout(ctx, cancelAfter)
	defer cancel()
	switch _, err := s.execute(CancelPrompt)(running); {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, ErrForced), err != nil && running.Err() == nil:
		return err
	case running.Err() == nil:
		return skip("the run ended before it could be cancelled")
	}
	return nil
}
