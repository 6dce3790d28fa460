package gac

import (
	"github.com/agora/agora/bridge/agoraplugin/embedded"
)

// rowConfig has no card, since the model's shell can reach the route behind one.
type rowConfig struct {
	embedded.AskConfig
	// Provider and Model serve the roles for which the project names none.
	Provider string `json:"provider"`
	Model    string `json:"model"`
	// Port is the dashboard's. Unset, it is that of the last start, if that is free.
	Port *int `json:"port,omitzero" jsonschema:"minimum=0,maximum=65535"`
}

func defaultConfig() rowConfig { return rowConfig{AskConfig: embedded.DefaultAskConfig()} }
