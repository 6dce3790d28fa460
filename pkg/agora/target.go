package agora

import (
	"cmp"
	"slices"
)

// Target is one agent of one node, as something to dispatch to.
type Target struct {
	RuntimeTargetRef string   `json:"runtime_target_ref"`
	NodeID           string   `json:"node_id"`
	AgentRef         string   `json:"agent_ref"`
	DisplayName      Optional `json:"display_name"`
	Presence         Presence `json:"presence"`
	Roles            []string `json:"roles"`
	Capabilities     []string `json:"capabilities"`
	Workspaces       []string `json:"workspaces"`
	Diagnostic       bool     `json:"diagnostic"`
	// Default marks where this caller's dispatches go when they name no target.
	Default bool `json:"default"`
	// DefaultPool is set instead on each agent of a pool that they go to.
	DefaultPool string `json:"default_pool,omitzero"`

	// The rest is the inventory record that dsh-agora clients read.
	InventoryKind           string   `json:"inventory_kind"`
	RuntimeProvider         string   `json:"runtime_provider"`
	RuntimeFlavor           Optional `json:"runtime_flavor"`
	HostFramework           string   `json:"host_framework"`
	PrimaryModel            Optional `json:"primary_model"`
	WorkspaceDir            Optional `json:"workspace_dir"`
	InventorySources        []string `json:"inventory_sources"`
	ChannelProviders        []string `json:"channel_providers"`
	DiscordBotUserIDs       []string `json:"discord_bot_user_ids"`
	Enabled                 bool     `json:"enabled"`
	Tags                    []string `json:"tags"`
	AllowedProjects         []string `json:"allowed_projects"`
	DefaultRoles            []string `json:"default_roles"`
	Metadata                Object   `json:"metadata"`
	Discovered              bool     `json:"discovered"`
	PresentationMode        string   `json:"presentation_mode"`
	PresentationProvider    Optional `json:"presentation_provider"`
	PresentationIdentityRef Optional `json:"presentation_identity_ref"`
}

// TargetList holds the targets of one page of nodes.
type TargetList struct {
	Targets    []Target `json:"runtime_targets"`
	NextCursor Optional `json:"next_cursor"`
}

// Target describes one of n's agents.
func (n Node) Target(a Agent) Target {
	var providers, discordIDs []string
	for _, b := range n.Bots {
		if b.AgentRef != "" && string(b.AgentRef) != a.AgentRef {
			continue
		}
		providers = append(providers, b.Provider)
		if b.Provider == "discord" {
			discordIDs = append(discordIDs, cmp.Or(string(b.PlatformID), b.BotRef))
		}
	}
	t := Target{
		RuntimeTargetRef:  TargetRef(n.NodeID, a.AgentRef),
		NodeID:            n.NodeID,
		AgentRef:          a.AgentRef,
		DisplayName:       a.DisplayName,
		Presence:          n.Presence,
		Roles:             a.Roles,
		Capabilities:      a.Capabilities,
		Workspaces:        n.Workspaces,
		Diagnostic:        a.Diagnostic,
		InventoryKind:     "runtime_target",
		RuntimeProvider:   RuntimeProvider,
		RuntimeFlavor:     a.Preset,
		HostFramework:     n.HostFramework,
		PrimaryModel:      a.Model,
		InventorySources:  []string{"dsh-node"},
		ChannelProviders:  SortedSet(providers),
		DiscordBotUserIDs: SortedSet(discordIDs),
		Enabled:           true,
		Discovered:        true,
		PresentationMode:  "headless",
	}
	if len(discordIDs) > 0 {
		t.PresentationMode = "im_presented"
		t.PresentationProvider = Optional(t.ChannelProviders[0])
		t.PresentationIdentityRef = Optional(t.DiscordBotUserIDs[0])
	}
	return t
}

// RepeatedBytes is about how much of p's workspaces and bots its targets hold
// together. Each has all of them, so this can be far more than the size of p.
func (p Profile) RepeatedBytes() int {
	each := 0
	for _, name := range p.Workspaces {
		each += len(name) + len(`"",`)
	}
	for _, b := range p.Bots {
		each += 2 * (len(b.Provider) + len(cmp.Or(string(b.PlatformID), b.BotRef)))
	}
	return each * len(p.Agents)
}

// SortedSet returns the distinct values, in order, in a new slice.
func SortedSet[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
