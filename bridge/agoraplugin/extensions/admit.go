package extensions

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/agora/agora/manifest"
	"github.com/agora/agora/manifest/conformance"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime/extension"
)

// answerTimeout bounds the calls of an extension that start no agent.
const answerTimeout = 10 * time.Second

// registration is what a plugin passed to registerExtension, unchecked.
type registration struct {
	Handle     int             `json:"handle"`
	Shape      json.RawMessage `json:"shape"`
	HasRuntime bool            `json:"hasRuntime"`
	// Selective says that the runtime has supportsTarget.
	Selective bool `json:"selective"`
	// Manifest is JSON, or empty.
	Manifest    string `json:"manifest"`
	PackagePath string `json:"packagePath"`
	HasBytes    bool   `json:"hasBytes"`
}

// entry is a registration, and what was decided about it.
type entry struct {
	registration
	registry *Registry
	shape    conformance.Shape
	manifest *manifest.Manifest  // nil only if the policy lets that pass
	agents   []conformance.Agent // those that it may run on this node
	claims   []string            // the built-in agents that it said it takes, when it was admitted
	refusal  error
}

// admit returns why the extension cannot join those in s. It calls none of the
// extension's functions before its manifest and package are verified.
func (e *entry) admit(ctx context.Context, s *state) (err error) {
	if e.shape, err = parseShape(e.Shape); err != nil {
		return err
	}
	if e.shape.ID == BuiltInID || slices.ContainsFunc(s.admitted(), func(other *entry) bool { return other.shape.ID == e.shape.ID }) {
		return errors.New("an extension with that id is already registered")
	}
	if err := e.verify(ctx); err != nil {
		return err
	}
	subject := conformance.Extension{Shape: e.shape}
	if e.HasRuntime {
		subject.Runtime = e
	}
	report := conformance.Admit(ctx, subject, &conformance.Options{Manifest: e.manifest, Timeout: answerTimeout})
	if err := report.Err(); err != nil {
		return fmt.Errorf("it does not conform:\n%w", err)
	}
	if !e.shape.Executes() {
		return nil
	}
	if err := e.takeAgents(report.Description.Agents, s); err != nil {
		return err
	}
	if e.Selective {
		e.findClaims(ctx)
	}
	return nil
}

func parseShape(text json.RawMessage) (shape conformance.Shape, err error) {
	if agora.DecodeJSON(text, &shape) != nil {
		err = errors.New("protocol, id and kind must be strings, and capabilities a list of strings")
	}
	return shape, err
}

func (e *entry) findClaims(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	for _, a := range e.registry.opts.BuiltIn {
		target := agora.TargetRef(e.registry.opts.NodeID, a.AgentRef)
		if e.permit(target) != nil {
			continue
		}
		if claimed, _ := e.supports(ctx, target); claimed { // one that fails is passed over for a dispatch too
			e.claims = append(e.claims, a.AgentRef)
		}
	}
}

func (e *entry) verify(ctx context.Context) (err error) {
	policy := e.registry.opts.Policy
	switch {
	case e.Manifest != "":
		e.manifest, err = manifest.Parse([]byte(e.Manifest))
	case e.PackagePath != "":
		e.manifest, err = extension.ReadManifest(extension.ManifestPath(e.PackagePath))
	default:
		err = fmt.Errorf("%w: it was registered with no manifest and no package", extension.ErrNoManifest)
	}
	if errors.Is(err, extension.ErrNoManifest) && policy.AllowUnsigned {
		return nil
	} else if err != nil {
		return err
	}

	switch {
	case e.HasBytes:
		err = policy.Verify(e.manifest, &heldPackage{ctx: ctx, entry: e})
	case e.PackagePath != "":
		var file *os.File
		if file, err = os.Open(e.PackagePath); err == nil {
			defer file.Close()
			err = policy.Verify(e.manifest, file)
		}
	case !policy.AllowUnsigned:
		err = errors.New("it was registered with no package, so its digest cannot be checked")
	case e.manifest.Signature != nil:
		err = e.manifest.VerifySignature(policy.Keys)
	}
	if err != nil {
		return err
	}
	return e.manifest.Describes(e.shape.ID, "", e.shape.Kind, e.shape.Capabilities)
}

// heldPackage reads the bytes that a plugin passed, a piece at a time.
type heldPackage struct {
	ctx    context.Context
	entry  *entry
	offset int
}

func (h *heldPackage) Read(into []byte) (int, error) {
	var piece []byte
	if err := h.entry.call(h.ctx, "read", map[string]int{"offset": h.offset, "size": len(into)}, &piece); err != nil {
		return 0, err
	}
	if len(piece) == 0 {
		return 0, io.EOF
	}
	h.offset += len(piece)
	return copy(into, piece), nil
}

// permit returns nil if the extension may be handed a target now.
func (e *entry) permit(targetRef string) error {
	if e.manifest == nil {
		return nil
	}
	return e.registry.opts.Policy.Permit(e.manifest, targetRef)
}

// takeAgents keeps those of the extension's agents that its manifest permits on this node.
func (e *entry) takeAgents(offered []conformance.Agent, s *state) error {
	opts := e.registry.opts
	var refusals []error
	e.agents, refusals = extension.Permitted(offered, opts.NodeID, e.permit)
	if len(e.agents) == 0 {
		return errors.Join(refusals...)
	}
	if len(e.registry.agents(s))+len(e.agents) > agora.MaxAgents {
		return fmt.Errorf("with its %d agents, the node would have more than %d", len(e.agents), agora.MaxAgents)
	}
	for _, err := range refusals {
		opts.Logger.Warn("left out an agent of an extension", "reason", err)
	}
	return nil
}

// announce tells the operator and the plugin what was decided.
func (e *entry) announce(ctx context.Context) {
	var refusal string
	if log := e.registry.opts.Logger.With("id", e.shape.ID); e.refusal == nil {
		log.Info("admitted an extension", "signed", e.manifest != nil && e.manifest.Signature != nil)
	} else {
		log.Error("refused an extension", "reason", e.refusal)
		refusal = fmt.Sprintf("extension %s is refused: %v", e.shape.ID, e.refusal)
	}
	_ = e.call(ctx, "decided", refusal, nil) // it may have been withdrawn meanwhile
}
