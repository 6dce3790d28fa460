package a2aserver

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/node"
)

// rowConfig has the keys that only the row sets. They are kept off the card,
// since the model's shell can reach the route behind it.
type rowConfig struct {
	Permissions  agora.Policy `json:"permissions"`
	AskTimeoutMs int64        `json:"askTimeoutMs" jsonschema:"minimum=1000,maximum=2592000000"`
}

func defaultConfig() rowConfig { return rowConfig{AskTimeoutMs: node.DefaultAskTimeout.Milliseconds()} }

// Validate finds what the schema cannot.
func (c rowConfig) Validate() error { return agora.CheckPolicy("permissions", c.Permissions) }
