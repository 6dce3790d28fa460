package agoraplugin

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/agora/agora/bridge/agoraplugin/extensions"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/node"
	central "github.com/agora/agora/pkg/server"
)

// The variables that only this plugin reads.
const (
	envNodeID       = "DSH_AGORA_NODE_ID"
	envHostAPIToken = "DSH_AGORA_API_TOKEN"
)

// rowConfig is the config of the plugin's row, with the keys of dsh-agora 0.6.
type rowConfig struct {
	ServerURL      string `json:"serverUrl"`
	APIToken       string `json:"apiToken" bridge:"secret"`
	NodeAPIToken   string `json:"nodeApiToken" bridge:"secret"`
	APIAccessToken string `json:"apiAccessToken" bridge:"secret"`
	CommandName    string `json:"commandName" jsonschema:"pattern=^[a-z][a-z0-9_-]*$"`
	DefaultCreator string `json:"defaultCreator"`

	RequestTimeoutMs int `json:"requestTimeoutMs" jsonschema:"minimum=100,maximum=300000"`

	NodeEnabled           *bool          `json:"nodeEnabled"` // nil leaves it to the kind of host
	NodeID                string         `json:"nodeId"`
	NodeMetadata          map[string]any `json:"nodeMetadata"`
	RuntimeAgents         []agentConfig  `json:"runtimeAgents"`
	MaxConcurrent         int            `json:"maxConcurrent" jsonschema:"minimum=1,maximum=1000"`
	RuntimeReplyTimeoutMs int            `json:"runtimeReplyTimeoutMs" jsonschema:"minimum=10000,maximum=86400000"`
	AskTimeoutMs          int64          `json:"askTimeoutMs" jsonschema:"minimum=1000,maximum=2592000000"`
	HeartbeatIntervalMs   int            `json:"heartbeatIntervalMs" jsonschema:"minimum=100,maximum=3600000"`
	NodeLeaseSeconds      int            `json:"nodeLeaseSeconds" jsonschema:"minimum=15,maximum=600"`
	DispatchLeaseSeconds  int            `json:"dispatchLeaseSeconds" jsonschema:"minimum=15,maximum=600"`

	DeliveryPollIntervalMs int      `json:"deliveryPollIntervalMs" jsonschema:"minimum=100,maximum=3600000"`
	DeliveryLeaseSeconds   int      `json:"deliveryLeaseSeconds" jsonschema:"minimum=15,maximum=600"`
	IMBridgeServices       []string `json:"imBridgeServices"`
	IMGatewayServices      []string `json:"imGatewayServices"`

	ExtensionSecurity extensions.Security `json:"extensionSecurity"`

	// These have no effect, and are accepted so that a row for dsh-agora still loads.
	DispatchPollIntervalMs  int `json:"dispatchPollIntervalMs"`
	DispatchRenewIntervalMs int `json:"dispatchRenewIntervalMs"`
}

type agentConfig struct {
	ID             string       `json:"id" jsonschema:"required"`
	DisplayName    string       `json:"displayName"`
	Preset         string       `json:"preset"`
	AllowedPresets []string     `json:"allowedPresets"`
	Provider       string       `json:"provider"`
	Model          string       `json:"model"`
	Workspace      string       `json:"workspace"`
	WorkspaceAlias string       `json:"workspaceAlias"`
	Roles          []string     `json:"roles"`
	Capabilities   []string     `json:"capabilities"`
	Permissions    agora.Policy `json:"permissions"`
}

func defaultConfig() rowConfig {
	return rowConfig{
		DefaultCreator:         "dsh",
		MaxConcurrent:          1,
		RuntimeReplyTimeoutMs:  600_000,
		AskTimeoutMs:           node.DefaultAskTimeout.Milliseconds(),
		HeartbeatIntervalMs:    30_000,
		NodeLeaseSeconds:       90,
		DispatchLeaseSeconds:   120,
		DeliveryPollIntervalMs: int(node.DefaultOutboxPoll.Milliseconds()),
		DeliveryLeaseSeconds:   node.DefaultOutboxLeaseSeconds,
		IMBridgeServices:       []string{"dshImBridge", "dshImAgoraBridge"},
		IMGatewayServices:      []string{"dshImCommandGateway", "dshImGateway"},
	}
}

// Validate finds what the schema cannot.
func (c rowConfig) Validate() error {
	seen := map[string]bool{}
	for i, a := range c.RuntimeAgents {
		field := fmt.Sprintf("runtimeAgents.%d.id", i)
		if err := agora.CheckAgentRef(field, a.ID); err != nil {
			return err
		}
		if seen[a.ID] {
			return agora.Invalidf(field, "%q is listed twice", a.ID)
		}
		seen[a.ID] = true
		if err := agora.CheckPolicy(fmt.Sprintf("runtimeAgents.%d.permissions", i), a.Permissions); err != nil {
			return err
		}
	}
	_, err := c.ExtensionSecurity.Policy("")
	return err
}

// agents returns the agents that DSH's sessions run. Each has a workspace alias,
// unless none says where it works: the node then uses the folder in which DSH was started.
func (c rowConfig) agents() []agentConfig {
	if len(c.RuntimeAgents) == 0 {
		return []agentConfig{{ID: "default"}}
	}
	agents := slices.Clone(c.RuntimeAgents)
	if slices.ContainsFunc(agents, func(a agentConfig) bool { return a.Workspace != "" || a.WorkspaceAlias != "" }) {
		for i, a := range agents {
			agents[i].WorkspaceAlias = cmp.Or(a.WorkspaceAlias, strings.ReplaceAll(a.ID, "/", "-"))
		}
	}
	return agents
}

// withEnvironment fills what the row leaves blank from the environment.
func (c rowConfig) withEnvironment() (rowConfig, error) {
	for variable, value := range map[string]*string{
		config.EnvServerURL: &c.ServerURL,
		config.EnvAPIToken:  &c.APIToken,
		config.EnvNodeToken: &c.NodeAPIToken,
		envHostAPIToken:     &c.APIAccessToken,
		envNodeID:           &c.NodeID,
	} {
		*value = cmp.Or(strings.TrimSpace(*value), config.Env(variable))
	}
	if token := c.APIAccessToken; token != "" && (len(token) < central.MinExposedToken || central.IsPlaceholder(token)) {
		return c, agora.Invalidf("apiAccessToken (or "+envHostAPIToken+")",
			"lets other machines in, so it needs at least %d characters and must not be a placeholder; choose another, or unset it", central.MinExposedToken)
	}
	if c.NodeID = strings.ToLower(c.NodeID); c.NodeID == "" {
		hostName, err := os.Hostname()
		if err != nil {
			return c, fmt.Errorf("read the host name: %w; set nodeId in the row %s", err, rowID)
		}
		c.NodeID = nodeIDOf(hostName)
	}
	return c, agora.CheckName("nodeId (or "+envNodeID+")", c.NodeID)
}

var notInNodeID = regexp.MustCompile(`[^a-z0-9._-]+`)

func nodeIDOf(hostName string) string {
	return strings.Trim(notInNodeID.ReplaceAllString(strings.ToLower(hostName), "-"), "._-")
}
