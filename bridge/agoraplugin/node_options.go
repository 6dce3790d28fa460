package agoraplugin

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/agora/agora/bridge/agoraplugin/dshruntime"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/node"
)

// nodeOptions returns all but the agents.
func (p *plugin) nodeOptions() (node.Options, error) {
	c := p.config
	opts := node.Options{
		ID:                c.NodeID,
		StateDir:          filepath.Join(p.host.DataDir, "nodes", c.NodeID),
		MaxConcurrent:     c.MaxConcurrent,
		RunTimeout:        milliseconds(c.RuntimeReplyTimeoutMs),
		AskTimeout:        milliseconds(c.AskTimeoutMs),
		LeaseSeconds:      c.NodeLeaseSeconds,
		ClaimLeaseSeconds: c.DispatchLeaseSeconds,
		HeartbeatInterval: milliseconds(c.HeartbeatIntervalMs),
		Outbox:            &node.Outbox{Chat: p.chat, Poll: milliseconds(c.DeliveryPollIntervalMs), LeaseSeconds: c.DeliveryLeaseSeconds},
		Logger:            p.log,
	}
	if len(c.NodeMetadata) > 0 {
		opts.Metadata = agora.ObjectOf(c.NodeMetadata)
	}
	for _, a := range c.agents() {
		if a.WorkspaceAlias == "" {
			continue
		}
		w := node.Workspace{Name: a.WorkspaceAlias, Dir: filepath.Clean(p.host.Abs(a.Workspace))}
		switch i := slices.IndexFunc(opts.Workspaces, func(other node.Workspace) bool { return other.Name == w.Name }); {
		case i < 0:
			opts.Workspaces = append(opts.Workspaces, w)
		case opts.Workspaces[i] != w:
			return opts, fmt.Errorf("runtimeAgents gives the workspace %q two folders; give agent %s another workspaceAlias", w.Name, a.ID)
		}
	}
	return opts, nil
}

func (p *plugin) builtInAgents() (agents []node.Agent) {
	for _, a := range p.config.agents() {
		agents = append(agents, p.agent(a))
	}
	return agents
}

func milliseconds[N int | int64](n N) time.Duration { return time.Duration(n) * time.Millisecond }

var defaultCapabilities = []string{"session.cancel", "session.create", "session.prompt", "session.resume"}

func (p *plugin) agent(a agentConfig) node.Agent {
	if len(a.Capabilities) == 0 {
		a.Capabilities = defaultCapabilities
	}
	opts := dshruntime.Options{Running: &p.running, Settings: func() dshruntime.Settings {
		return dshruntime.Settings{Provider: a.Provider, Model: a.Model, Preset: a.Preset, AllowedPresets: a.AllowedPresets}
	}}
	return node.Agent{
		Agent: agora.Agent{
			AgentRef: a.ID, DisplayName: agora.Optional(a.DisplayName), Preset: agora.Optional(a.Preset), Model: agora.Optional(a.Model),
			WorkspaceAlias: agora.Optional(a.WorkspaceAlias), Roles: a.Roles, Capabilities: a.Capabilities, Features: opts.Features(),
		},
		Runtime:     dshruntime.New(p.host, opts),
		Permissions: a.Permissions,
	}
}
