package agora

import (
	"fmt"
	"regexp"
	"strings"
)

// The fixed values of a heartbeat. Every node sends them, whatever it runs.
const (
	NodeProtocol    = "dsh-agora.node/v1"
	HostFramework   = "deepseek-harness"
	RuntimeProvider = "dsh"
)

var (
	nodeIDPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,127}$`)
	// Later dsh-agora plugins name agents such as openclaw/main.
	agentRefPattern = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9._/-]{0,127}$`)
)

// CheckName reports whether name can identify a node or a client.
func CheckName(field, name string) error {
	if !nodeIDPattern.MatchString(name) {
		return Invalidf(field, "must be 1 to 128 lower-case letters, digits, dots, dashes or underscores, starting with a letter or digit")
	}
	return nil
}

// CheckAgentRef reports whether ref can identify an agent on a node.
func CheckAgentRef(field, ref string) error {
	if !agentRefPattern.MatchString(ref) {
		return Invalidf(field, "must be 1 to 128 letters, digits, dots, dashes, slashes or underscores, starting with a letter or digit")
	}
	return nil
}

// Agent is something on a node that can run a prompt.
type Agent struct {
	AgentRef       string   `json:"agent_ref"`
	DisplayName    Optional `json:"display_name"`
	Preset         Optional `json:"preset"`
	Model          Optional `json:"model"`
	WorkspaceAlias Optional `json:"workspace_alias"`
	Roles          []string `json:"roles"`
	Capabilities   []string `json:"capabilities"`
	Metadata       Object   `json:"metadata"`
	// Diagnostic agents do no real work, and are the default target only
	// while no other kind exists.
	Diagnostic bool      `json:"diagnostic,omitzero"`
	Features   []Feature `json:"features,omitempty"`
}

// Bot is a chat account that a node can speak through.
type Bot struct {
	Provider     string   `json:"provider"`
	BotRef       string   `json:"bot_ref"`
	PlatformID   Optional `json:"platform_id"`
	DisplayName  Optional `json:"display_name"`
	AgentRef     Optional `json:"agent_ref"`
	Connected    bool     `json:"connected"`
	Capabilities []string `json:"capabilities"`
}

// Capacity is how many dispatches a node can run at once, and how many it runs.
type Capacity struct {
	MaxConcurrent int `json:"max_concurrent"`
	Active        int `json:"active"`
}

// Profile is what a node says about itself.
type Profile struct {
	Protocol        string   `json:"protocol"`
	InstanceID      string   `json:"instance_id"`
	PluginVersion   string   `json:"plugin_version"`
	HostFramework   string   `json:"host_framework"`
	RuntimeProvider string   `json:"runtime_provider"`
	Agents          []Agent  `json:"agents"`
	Bots            []Bot    `json:"bots"`
	Capacity        Capacity `json:"capacity"`
	LeaseSeconds    int      `json:"lease_seconds,omitzero"` // default 90
	Metadata        Object   `json:"metadata"`
	// Workspaces are the folder names that a dispatch may ask for. On a node
	// that lists none, a workspace alias is only a label.
	Workspaces []string `json:"workspaces,omitempty"`
	// ExclusiveWorkspaces are those of Workspaces that take one dispatch at a time.
	ExclusiveWorkspaces []string `json:"exclusive_workspaces,omitempty"`
	// SameFolder gives, for each further name of an exclusive folder, the first one.
	SameFolder map[string]string `json:"same_folder,omitempty"`
	// ProjectKeys has the [ProjectKey] of each folder in which it does governed
	// tasks. A node that lists none may take any.
	ProjectKeys []string `json:"project_keys,omitempty"`
}

// ProjectKey stands for a folder, whose links are resolved, without spelling out its path.
// It ignores case, as some disks do.
func ProjectKey(root string) string { return ContentHash([]byte(strings.ToLower(root)))[:16] }

// NodeHeartbeatParams registers a node or keeps it online. Another instance
// gets [ErrConflict] until the node is stale, and then takes over.
type NodeHeartbeatParams struct {
	NodeID string `json:"-" path:"node"`
	Profile
	// Boot grows with each start of this instance. A higher one releases the
	// claims of the process before it; a lower one counts as another instance.
	Boot int64 `json:"boot,omitzero"`
	// Leaving makes the node stale at once and releases its claims.
	Leaving bool `json:"leaving,omitzero"`
}

// Limits on a node.
const (
	MaxAgents     = 1000
	MaxBots       = 100
	MaxWorkspaces = 1000
	MaxSlots      = 1000 // dispatches at once
	// MaxRepeatedBytes bounds [Profile.RepeatedBytes].
	MaxRepeatedBytes = 32 << 20
)

// Validate reports the first bad field.
func (p NodeHeartbeatParams) Validate() error {
	var c checker
	c.add(CheckName("node", p.NodeID))
	oneOf(&c, "protocol", p.Protocol, NodeProtocol)
	oneOf(&c, "host_framework", p.HostFramework, HostFramework)
	oneOf(&c, "runtime_provider", p.RuntimeProvider, RuntimeProvider)
	c.id("instance_id", p.InstanceID)
	c.id("plugin_version", p.PluginVersion)
	// Only our own node, which counts its boots, can lose its last agent.
	c.that((len(p.Agents) >= 1 || p.Agents != nil && p.Boot > 0) && len(p.Agents) <= MaxAgents, "agents", "must list 1 to %d agents", MaxAgents)
	seen := map[string]bool{}
	for i, a := range p.Agents {
		field := fmt.Sprintf("agents.%d.agent_ref", i)
		c.add(CheckAgentRef(field, a.AgentRef))
		c.that(!seen[a.AgentRef], field, "is listed twice")
		seen[a.AgentRef] = true
		c.optionalID(fmt.Sprintf("agents.%d.workspace_alias", i), string(a.WorkspaceAlias))
		c.object(fmt.Sprintf("agents.%d.metadata", i), a.Metadata, MaxMetadataBytes)
	}
	c.atMost("bots", len(p.Bots), MaxBots)
	c.atMost("workspaces", len(p.Workspaces), MaxWorkspaces)
	c.that(p.RepeatedBytes() <= MaxRepeatedBytes, "agents",
		"each repeat the workspaces and bots, which comes to more than %d bytes; split them among several nodes", MaxRepeatedBytes)
	c.that(len(p.ExclusiveWorkspaces) <= len(p.Workspaces), "exclusive_workspaces", "must list only some of workspaces")
	c.that(len(p.SameFolder) <= len(p.ExclusiveWorkspaces), "same_folder", "must list only some of exclusive_workspaces")
	c.that(len(p.ProjectKeys) <= len(p.Workspaces), "project_keys", "must list at most one for each of workspaces")
	for i, name := range p.Workspaces {
		c.optionalID(fmt.Sprintf("workspaces.%d", i), name)
	}
	for i, b := range p.Bots {
		c.id(fmt.Sprintf("bots.%d.provider", i), b.Provider)
		c.id(fmt.Sprintf("bots.%d.bot_ref", i), b.BotRef)
	}
	c.between("capacity.max_concurrent", p.Capacity.MaxConcurrent, 1, MaxSlots)
	c.between("capacity.active", p.Capacity.Active, 0, MaxSlots)
	c.lease(p.LeaseSeconds)
	c.object("metadata", p.Metadata, MaxMetadataBytes)
	return c.err
}

// Presence says whether a node's last heartbeat still holds.
type Presence string

// The values of [Presence].
const (
	Online Presence = "online"
	Stale  Presence = "stale"
)

// Node is a worker as the store knows it. Capacity.Active counts its live claims.
type Node struct {
	NodeID string `json:"node_id"`
	Profile
	Presence     Presence `json:"presence"`
	RegisteredAt Time     `json:"registered_at"`
	LastSeenAt   Time     `json:"last_seen_at"`
	ExpiresAt    Time     `json:"expires_at"`
}

// NodeParams names a node.
type NodeParams struct {
	NodeID string `json:"-" path:"node"`
}

// Validate reports the first bad field.
func (p NodeParams) Validate() error { return CheckName("node", p.NodeID) }

// NodeList is one page of nodes, by id.
type NodeList struct {
	Nodes      []Node   `json:"nodes"`
	NextCursor Optional `json:"next_cursor"`
}

// NodeRemoveParams revokes a node's tokens, forgets it, cancels its unfinished work
// and fails its unsent deliveries. History stays.
type NodeRemoveParams struct {
	NodeID string `json:"-" path:"node"`
	// KeepTokens leaves the tokens working, so a node that is running joins again.
	KeepTokens bool `json:"-" query:"keep_tokens"`
}

// Validate reports the first bad field.
func (p NodeRemoveParams) Validate() error { return CheckName("node", p.NodeID) }

// NodeRemoval says whether there was a node to remove.
type NodeRemoval struct {
	Removed bool `json:"removed"`
}

// HandshakeParams is a worker's question whether it can work with this server.
type HandshakeParams struct {
	Protocol      string   `json:"protocol"`
	PluginVersion string   `json:"plugin_version"`
	InstanceID    string   `json:"instance_id"`
	Capabilities  []string `json:"capabilities"`
}

// Handshake answers [HandshakeParams].
type Handshake struct {
	Compatible           bool     `json:"compatible"`
	Protocol             string   `json:"protocol"`
	CoreVersion          string   `json:"core_version"`
	MinPluginVersion     string   `json:"min_plugin_version"`
	RequiredCapabilities []string `json:"required_capabilities"`
	MissingCapabilities  []string `json:"missing_capabilities"`
	Reason               Optional `json:"reason"`
}
