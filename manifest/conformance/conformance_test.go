package conformance_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/agora/agora/manifest"
	"github.com/agora/agora/manifest/conformance"
)

// shouter is a runtime written in Go.
type shouter struct {
	describe func() conformance.Description
	execute  func(context.Context, string) (string, error)
}

func (s *shouter) Describe(context.Context) (conformance.Description, error) {
	return s.describe(), nil
}

func (s *shouter) Execute(ctx context.Context, _, prompt string) (string, error) {
	return s.execute(ctx, prompt)
}

func offering(cancel bool, refs ...string) func() conformance.Description {
	d := conformance.Description{Protocol: conformance.RuntimeProtocol, Cancel: cancel}
	for _, ref := range refs {
		d.Agents = append(d.Agents, conformance.Agent{AgentRef: ref})
	}
	return func() conformance.Description { return d }
}

func newShouter() (conformance.Extension, *shouter) {
	s := &shouter{offering(false, "shout"), func(_ context.Context, prompt string) (string, error) { return strings.ToUpper(prompt), nil }}
	shape := conformance.Shape{Protocol: conformance.ExtensionProtocol, ID: "shout", Kind: manifest.KindRuntime, Capabilities: []string{manifest.Execute}}
	return conformance.Extension{Shape: shape, Runtime: s}, s
}

func Example() {
	extension, _ := newShouter()
	for _, check := range conformance.Run(context.Background(), extension, nil).Checks {
		fmt.Println(check.Status, check.Name)
	}
	// Output:
	// passed shape
	// passed unique-capabilities
	// passed runtime-protocol
	// passed deterministic-agents
	// passed unique-agents
	// skipped manifest-alignment
	// passed execution
	// skipped cancel
}

func TestEachCheckCanFail(t *testing.T) {
	untilCancelled := func(only string, then error) func(context.Context, string) (string, error) {
		return func(ctx context.Context, prompt string) (string, error) {
			if prompt != only {
				return "done", nil
			}
			<-ctx.Done()
			return "", then
		}
	}
	type (
		ext  = conformance.Extension
		opts = conformance.Options
	)
	for want, spoil := range map[string]func(*ext, *shouter, *opts){
		"shape: protocol":                  func(e *ext, _ *shouter, _ *opts) { e.Protocol = "v2" },
		"shape: it is meant to run agents": func(e *ext, _ *shouter, _ *opts) { e.Runtime = nil },
		"unique-capabilities:":             func(e *ext, _ *shouter, _ *opts) { e.Capabilities = []string{"a", " a"} },
		"runtime-protocol:": func(_ *ext, s *shouter, _ *opts) {
			s.describe = func() conformance.Description { return conformance.Description{} }
		},
		"deterministic-agents:": func(_ *ext, s *shouter, _ *opts) {
			s.describe = func() conformance.Description { s.describe = offering(false, "b"); return offering(false, "a")() }
		},
		"unique-agents: agent a":       func(_ *ext, s *shouter, _ *opts) { s.describe = offering(false, "a", "a") },
		"unique-agents: agent_ref":     func(_ *ext, s *shouter, _ *opts) { s.describe = offering(false, "a:b") },
		"unique-agents: it has no":     func(_ *ext, s *shouter, _ *opts) { s.describe = offering(false) },
		"manifest-alignment:":          func(_ *ext, _ *shouter, o *opts) { o.Manifest = &manifest.Manifest{ID: "other"} },
		"execution: it did not answer": func(_ *ext, s *shouter, _ *opts) { s.execute = untilCancelled(conformance.ExecutionPrompt, nil) },
		"execution: the answer is empty": func(_ *ext, s *shouter, _ *opts) {
			s.execute = func(context.Context, string) (string, error) { return " ", nil }
		},
		"cancel: it did not stop": func(_ *ext, s *shouter, _ *opts) {
			s.describe, s.execute = offering(true, "a"), untilCancelled(conformance.CancelPrompt, conformance.ErrForced)
		},
		"<nil>": func(_ *ext, s *shouter, _ *opts) {
			s.describe, s.execute = offering(true, "a"), untilCancelled(conformance.CancelPrompt, errors.New("stopped"))
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			e, s := newShouter()
			var o opts
			spoil(&e, s, &o)
			if got := fmt.Sprint(conformance.Run(t.Context(), e, &o).Err()); !strings.HasPrefix(got, want) || strings.Contains(got, "\n") {
				t.Errorf("failures: %s\nwant only: %s", got, want)
			}
		})
	}
}

// With a cost that is quadratic in the resources, this takes minutes.
func TestTheLargestManifestIsChecked(t *testing.T) {
	e, _ := newShouter()
	m := &manifest.Manifest{
		Protocol: manifest.Protocol, ID: e.ID, Version: "1.0.0", Kind: e.Kind, IntegritySHA256: strings.Repeat("0", 64), Capabilities: e.Capabilities,
		Permissions: []manifest.Permission{{Capability: manifest.Execute, Resources: slices.Repeat([]string{"dsh:*:x"}, manifest.MaxBytes/10)}},
		Publisher:   manifest.Publisher{ID: "p", KeyID: "1"},
	}
	admit := func() error { return conformance.Admit(t.Context(), e, &conformance.Options{Manifest: m}).Err() }
	if refusal := fmt.Sprint(admit()); !strings.Contains(refusal, "no node may run its agent") || len(refusal) > 1000 {
		t.Errorf("refused with %.1000s", refusal)
	}
	m.Permissions[0].Resources[manifest.MaxBytes/10-1] = "dsh:node-*:sh*"
	if err := admit(); err != nil {
		t.Error(err)
	}
}
