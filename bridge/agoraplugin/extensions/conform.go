package extensions

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/agora/agora/manifest"
	"github.com/agora/agora/manifest/conformance"
	"github.com/agora/agora/pkg/agora"
)

// sample is what the SDK's runExtensionConformance saw of an extension.
type sample struct {
	Shape json.RawMessage `json:"shape"`
	// Manifest is JSON, or empty.
	Manifest string `json:"manifest"`
	// Descriptions are the runtime's answers, in order. Without a runtime there are none.
	Descriptions []json.RawMessage `json:"descriptions"`
}

// originalChecks gives the checks the names that dsh-agora's SDK returns.
var originalChecks = map[string]string{
	"shape":                "extension-shape",
	"unique-capabilities":  "capability-uniqueness",
	"runtime-protocol":     "runtime-protocol",
	"deterministic-agents": "runtime-deterministic-agents",
	"unique-agents":        "runtime-unique-agent-refs",
	"manifest-alignment":   "manifest-capability-permissions",
}

// Conform answers the SDK's runExtensionConformance. It runs the checks of a
// registration but for signature and digest, and returns those that applied.
func Conform(ctx context.Context, request []byte) (passed []string, err error) {
	var s sample
	if err := agora.DecodeJSON(request, &s); err != nil {
		return nil, err
	}
	var subject conformance.Extension
	if subject.Shape, err = parseShape(s.Shape); err != nil {
		return nil, err
	}
	if len(s.Descriptions) > 0 {
		subject.Runtime = &s
	}
	var opts conformance.Options
	if s.Manifest != "" {
		if opts.Manifest, err = manifest.Parse([]byte(s.Manifest)); err != nil {
			return nil, fmt.Errorf("the manifest is malformed:\n%w", err)
		}
	}
	report := conformance.Admit(ctx, subject, &opts)
	if err := report.Err(); err != nil {
		return nil, fmt.Errorf("the extension does not conform:\n%w", err)
	}
	for _, c := range report.Checks {
		if c.Status == conformance.Passed {
			passed = append(passed, originalChecks[c.Name])
		}
	}
	return passed, nil
}

// Describe implements [conformance.Runtime] with the next of the answers.
func (s *sample) Describe(context.Context) (d conformance.Description, err error) {
	if len(s.Descriptions) == 0 {
		return d, errors.New("it was not asked often enough")
	}
	err = agora.DecodeJSON(s.Descriptions[0], &d)
	s.Descriptions = s.Descriptions[1:]
	return d, err
}

// Execute implements [conformance.Runtime]. A sample has no agent to start.
func (*sample) Execute(context.Context, string, string) (string, error) {
	return "", errors.ErrUnsupported
}
