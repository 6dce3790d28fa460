// Package extension packs, verifies and runs packaged extensions.
//
// A package is a .tgz with one folder, package/, that holds the entry file. For
// a runtime, that names a command. Given the argument "describe" the command
// prints a [conformance.Description] as JSON. Given "execute" and an agent's
// name it is an exec agent: the prompt on stdin, the answer on stdout. Or the
// entry lists the agents itself, and the command is an ACP agent.
package extension

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agora/agora/manifest"
	"github.com/agora/agora/manifest/conformance"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/textfile"
)

// EntryFile says what a package is and what to run. The manifest has no field
// for that, and its digest covers this file like any other.
const EntryFile = "agora-extension.json"

// Entry is the content of the [EntryFile].
type Entry struct {
	conformance.Shape
	Version string `json:"version"`
	// Command is the program and its first arguments. A word that starts with ./
	// is a path in the package. Only a runtime has one.
	Command []string `json:"command,omitempty"`
	// ACPAgents, if there are any, say that the command speaks ACP and serves these.
	ACPAgents []conformance.Agent `json:"acp_agents,omitempty"`
}

// Matches returns the [manifest.Problems] with taking m for the manifest of e's package, or nil.
func (e Entry) Matches(m *manifest.Manifest) error {
	return conformance.Extension{Shape: e.Shape, Version: e.Version}.Matches(m)
}

// ErrBadEntry says that there is an entry file, and it is malformed.
var ErrBadEntry = errors.New(EntryFile + " cannot be used")

const maxEntryBytes = 1 << 20

func readEntry(r io.Reader) (Entry, error) {
	var e Entry
	text, err := textfile.ReadAll(r, maxEntryBytes)
	if err != nil {
		return e, fmt.Errorf("%w: %w", ErrBadEntry, err)
	}
	if err := json.Unmarshal(text, &e, json.RejectUnknownMembers(true)); err != nil {
		offset, cause := explain(text, err)
		return e, fmt.Errorf("%w: line %d: %s", ErrBadEntry, textfile.Line(text, int(offset)), cause)
	}
	return e, nil
}

// explain says where and why text is no entry.
func explain(text []byte, err error) (offset int64, cause string) {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return syntax.ByteOffset, "not valid JSON: " + textfile.SyntaxCause(syntax)
	}
	mismatch, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return 0, err.Error()
	}
	// The API's decoder words a mismatch for people, but does not say where it is.
	cause = strings.Replace(fmt.Sprint(agora.DecodeStrictJSON(text, new(Entry))), "body ", "it ", 1)
	if errors.Is(err, json.ErrUnknownName) {
		known := textfile.Keys[Entry]()
		if mismatch.JSONPointer.Parent() != "" {
			known = textfile.Keys[conformance.Agent]()
		}
		cause += textfile.DidYouMean(mismatch.JSONPointer.LastToken(), known)
	}
	return mismatch.ByteOffset, cause
}

// ManifestPath returns where the manifest of a package is looked for:
// hello-1.0.0.manifest.json beside hello-1.0.0.tgz.
func ManifestPath(packagePath string) string {
	return strings.TrimSuffix(strings.TrimSuffix(packagePath, ".tgz"), ".tar.gz") + manifestSuffix
}

const manifestSuffix = ".manifest.json"

// Published returns an extension's agent as its node shows it to callers.
func Published(a conformance.Agent) agora.Agent {
	return agora.Agent{
		AgentRef: a.AgentRef, DisplayName: agora.Optional(a.DisplayName), Model: agora.Optional(a.Model), Roles: a.Roles, Capabilities: a.Capabilities,
	}
}
