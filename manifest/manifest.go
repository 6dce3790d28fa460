// Package manifest parses, checks, signs and verifies extension manifests in the
// format dsh-agora.extension-manifest/v1.
//
// A signature says who published a package and what they declared that it does.
// It is no sandbox: the package's code can do whatever its user can.
package manifest

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Protocol is the only value of [Manifest.Protocol].
const Protocol = "dsh-agora.extension-manifest/v1"

// KindRuntime is the kind of extension that runs agents, and Execute the
// capability that lets it. The resources of Execute are target refs.
const (
	KindRuntime = "runtime"
	Execute     = "runtime.execute"
)

// Kinds lists what an extension may be. Only a runtime is acted on; the rest are
// verified and listed for other plugins to find.
var Kinds = []string{KindRuntime, "transport", "context", "workflow", "artifact", "event-sink", "policy"}

// Manifest is a publisher's statement about one package. Its values are kept and
// signed as they were written.
type Manifest struct {
	Protocol string `json:"protocol"`
	ID       string `json:"id"`
	Version  string `json:"version"`
	Kind     string `json:"kind"`
	// IntegritySHA256 is the [Digest] of the package.
	IntegritySHA256 string   `json:"integrity_sha256"`
	Capabilities    []string `json:"capabilities"`
	// Permissions has exactly one entry for each capability.
	Permissions []Permission `json:"permissions"`
	Publisher   Publisher    `json:"publisher"`
	Signature   *Signature   `json:"signature,omitzero"`

	// source is the text that it was parsed from, if any.
	source string
}

// Permission limits a capability to some resources. In a resource, * stands for
// any run of characters.
type Permission struct {
	Capability string   `json:"capability"`
	Resources  []string `json:"resources"`
}

// Publisher names who signs, and with which of their keys.
type Publisher struct {
	ID    string `json:"id"`
	KeyID string `json:"key_id"`
}

// KeyName returns the name of the publisher's key in a trust file.
func (p Publisher) KeyName() string { return p.ID + ":" + p.KeyID }

// Signature covers the rest of a manifest.
type Signature struct {
	Algorithm string `json:"algorithm"`
	Value     string `json:"value"`
}

// Marshal returns m as a file.
func (m *Manifest) Marshal() ([]byte, error) {
	text, err := json.Marshal(m, jsontext.WithIndent("  "))
	return append(text, '\n'), err
}

// CapabilitySet returns capabilities as they are compared: trimmed, distinct and sorted.
func CapabilitySet(capabilities []string) []string {
	set := make([]string, len(capabilities))
	for i, c := range capabilities {
		set[i] = strings.TrimSpace(c)
	}
	slices.Sort(set)
	return slices.Compact(set)
}

// Allows reports whether m permits a capability on a resource.
func (m *Manifest) Allows(capability, resource string) bool {
	return slices.ContainsFunc(m.Resources(capability), func(pattern string) bool { return Match(pattern, resource) })
}

// Resources returns the patterns that a capability is limited to.
func (m *Manifest) Resources(capability string) []string {
	var patterns []string
	for _, p := range m.Permissions {
		if strings.TrimSpace(p.Capability) == capability {
			for _, pattern := range p.Resources {
				patterns = append(patterns, strings.TrimSpace(pattern))
			}
		}
	}
	return patterns
}

// Match reports whether s fits one of the patterns from [Manifest.Resources]. Unlike
// in path.Match, a * does not stop at the slash in an agent's name.
func Match(pattern, s string) bool {
	pieces := strings.Split(pattern, "*")
	if len(pieces) == 1 {
		return s == pattern
	}
	s, ok := strings.CutPrefix(s, pieces[0])
	for _, piece := range pieces[1 : len(pieces)-1] {
		if ok {
			_, s, ok = strings.Cut(s, piece)
		}
	}
	return ok && strings.HasSuffix(s, pieces[len(pieces)-1])
}
