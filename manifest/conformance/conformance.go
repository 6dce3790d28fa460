// Package conformance runs an extension, and checks that it behaves as the
// format and its manifest say. It verifies no signature, and it does run the
// extension's code, so verify first.
package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agora/agora/manifest"
)

// The protocols that an extension and its runtime declare.
const (
	ExtensionProtocol = "dsh-agora.extension/v1"
	RuntimeProtocol   = "dsh-agora.runtime/v1"
)

// Shape is what an extension says it is.
type Shape struct {
	Protocol     string   `json:"protocol"`
	ID           string   `json:"id"`
	Kind         string   `json:"kind"`
	Capabilities []string `json:"capabilities"`
}

// Check returns what is wrong with the protocol, the id or the kind.
func (s Shape) Check() error {
	switch {
	case s.Protocol != ExtensionProtocol:
		return fmt.Errorf("protocol must be %s, not %.80q", ExtensionProtocol, s.Protocol)
	case !manifest.ValidID(s.ID):
		return errors.New("id " + manifest.IDRule)
	case !slices.Contains(manifest.Kinds, s.Kind):
		return fmt.Errorf("kind must be one of: %s", strings.Join(manifest.Kinds, ", "))
	}
	return nil
}

// Executes reports whether a host hands the extension dispatches.
func (s Shape) Executes() bool {
	return s.Kind == manifest.KindRuntime && slices.Contains(manifest.CapabilitySet(s.Capabilities), manifest.Execute)
}

// Description is what a runtime says it offers.
type Description struct {
	Protocol string  `json:"protocol"`
	Agents   []Agent `json:"agents"`
	// Cancel says that it ends a run by itself when asked to.
	Cancel bool `json:"cancel,omitzero"`
}

// Agent is one of a runtime's agents.
type Agent struct {
	AgentRef     string   `json:"agent_ref"`
	DisplayName  string   `json:"display_name,omitzero"`
	Model        string   `json:"model,omitzero"`
	Roles        []string `json:"roles,omitempty"`
	Capabilities []string `json:"capabilities,omitempty"`
}

// Runtime is the part of an extension that runs agents, wherever it lives. Its
// methods must return soon after their context ends.
type Runtime interface {
	Describe(context.Context) (Description, error)
	// Execute runs one prompt and returns the answer. Ending ctx cancels the run;
	// if the runtime then had to be forced to stop, the error is [ErrForced].
	Execute(ctx context.Context, agentRef, prompt string) (string, error)
}

// ErrForced says that a runtime did not end a run when it was asked to.
var ErrForced = errors.New("it did not stop when asked to, and was killed")

// Extension is what is checked. Runtime is nil for the other kinds.
type Extension struct {
	Shape
	// Version is empty for an extension that states none.
	Version string
	Runtime Runtime
}

// Matches returns the [manifest.Problems] with taking m for e's manifest, or nil.
func (e Extension) Matches(m *manifest.Manifest) error {
	return m.Describes(e.ID, e.Version, e.Kind, e.Capabilities)
}

// Options adjusts the checks. It may be nil.
type Options struct {
	// Manifest, if set, must describe the extension.
	Manifest *manifest.Manifest
	// Timeout bounds each call of the extension. Default [DefaultTimeout].
	Timeout time.Duration
}

// DefaultTimeout leaves a real agent time to answer one short prompt.
const DefaultTimeout = time.Minute

// Status is how one check went.
type Status string

// A check is skipped if it does not apply, or depends on one that failed.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Check is the result of one check.
type Check struct {
	Name    string `json:"name"`
	Status  Status `json:"status"`
	Message string `json:"message,omitzero"`
}

// Report lists every check, in order.
type Report struct {
	Checks []Check `json:"checks"`
	// Description is the runtime's, if it gave one.
	Description Description `json:"description,omitzero"`
}

// Err returns nil if no check failed, and otherwise names each that did.
func (r *Report) Err() error {
	var failures []error
	for _, c := range r.Checks {
		if c.Status == Failed {
			failures = append(failures, fmt.Errorf("%s: %s", c.Name, c.Message))
		}
	}
	return errors.Join(failures...)
}

// skip is what a check returns to say why it does not apply.
type skip string

func (s skip) Error() string { return string(s) }

func (r *Report) add(name string, err error) {
	c := Check{Name: name, Status: Passed}
	if err != nil {
		c.Status, c.Message = Failed, strings.ReplaceAll(err.Error(), "\n", "; ")
	}
	if _, skipped := errors.AsType[skip](err); skipped {
		c.Status = Skipped
	}
	r.Checks = append(r.Checks, c)
}

// Admit runs the checks that start no agent. A host runs them before it loads an extension.
func Admit(ctx context.Context, e Extension, opts *Options) *Report {
	return admit(ctx, newSubject(e, opts))
}

func admit(ctx context.Context, s *subject) *Report {
	r := &Report{}
	r.add("shape", s.checkShape())
	r.add("unique-capabilities", s.checkCapabilities())
	r.add("runtime-protocol", s.checkProtocol(ctx))
	r.add("deterministic-agents", s.ifDescribed(func() error { return s.checkDeterministic(ctx) }))
	r.add("unique-agents", s.ifDescribed(s.checkAgents))
	r.add("manifest-alignment", s.checkManifest())
	r.Description = s.description
	return r
}

// Run runs every check. On a runtime that includes one execution by its first
// agent, and one more that is cancelled if it offers that.
func Run(ctx context.Context, e Extension, opts *Options) *Report {
	s := newSubject(e, opts)
	r := admit(ctx, s)
	s.described = s.described && !slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Status == Failed })
	r.add("execution", s.ifDescribed(func() error { return s.checkExecution(ctx) }))
	r.add("cancel", s.ifDescribed(func() error { return s.checkCancel(ctx) }))
	return r
}
