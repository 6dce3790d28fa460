package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/agora/agora/manifest/conformance"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/node"
	"github.com/agora/agora/pkg/runtime/extension"
)

// LoadExtensions verifies the extensions in s, adds their agents to opts and
// lists them in the node's metadata. One that is refused refuses them all. The
// caller must unload them once the node has stopped.
func LoadExtensions(ctx context.Context, home config.Home, s config.Node, opts *node.Options) (unload func(), err error) {
	var loaded []*extension.Extension
	closeAll := func() {
		for _, e := range loaded {
			e.Close()
		}
	}
	policy := extension.Policy{Keys: extension.TrustFile{Path: cmp.Or(s.Trust, home.Path(config.TrustFile))}, AllowUnsigned: s.AllowUnsigned}
	var shapes []conformance.Shape
	for _, path := range s.Extensions {
		e, err := extension.Load(ctx, path, extension.ManifestPath(path), filepath.Join(opts.StateDir, "extensions"), policy)
		if err == nil {
			loaded = append(loaded, e)
			if slices.ContainsFunc(shapes, func(other conformance.Shape) bool { return other.ID == e.ID }) {
				err = fmt.Errorf("an extension %s is loaded already", e.ID)
			} else {
				err = addAgents(opts, e)
			}
		}
		if err != nil {
			closeAll()
			return nil, fmt.Errorf("extension %s: %w", path, err)
		}
		shapes = append(shapes, e.Shape)
		opts.Logger.Info("loaded an extension", "id", e.ID, "version", e.Manifest.Version,
			"publisher", e.Manifest.Publisher.KeyName(), "signed", e.Manifest.Signature != nil)
	}
	if len(shapes) > 0 {
		opts.Metadata = agora.ObjectOf(map[string]any{"extensions": shapes})
	}
	return closeAll, nil
}

// addAgents adds those of e's agents that its manifest permits on this node.
func addAgents(opts *node.Options, e *extension.Extension) error {
	agents, refusals := extension.Permitted(e.Agents, opts.ID, e.Permit)
	if len(agents) == 0 {
		return errors.Join(refusals...)
	}
	for _, a := range agents {
		opts.Agents = slices.DeleteFunc(opts.Agents, func(other node.Agent) bool { return other.Diagnostic })
		if slices.ContainsFunc(opts.Agents, func(other node.Agent) bool { return other.AgentRef == a.AgentRef }) {
			return fmt.Errorf("this node already has an agent %s", a.AgentRef)
		}
		agent := node.Agent{Runtime: e, Agent: extension.Published(a)}
		agent.Features = e.Features()
		agent.Permit = func() error { return e.Permit(agora.TargetRef(opts.ID, a.AgentRef)) }
		opts.Agents = append(opts.Agents, agent)
	}
	for _, err := range refusals {
		opts.Logger.Warn("left out an agent of an extension", "reason", err)
	}
	return nil
}
