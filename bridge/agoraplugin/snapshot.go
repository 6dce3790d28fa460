package agoraplugin

import (
	"context"

	"github.com/agora/agora/bridge/agoraplugin/extensions"
	"github.com/agora/agora/manifest"
	"github.com/agora/agora/manifest/conformance"
)

// snapshot is the state of the plugin. It holds no token, and asks no server.
type snapshot struct {
	ServerURL         string               `json:"serverUrl"`
	Command           string               `json:"command"`
	IM                serviceStatus        `json:"im"`
	IMBridge          serviceStatus        `json:"imBridge"`
	CommandAdapter    serviceStatus        `json:"commandAdapter"`
	Node              nodeStatus           `json:"node"`
	Extensions        []conformance.Shape  `json:"extensions"`
	RefusedExtensions []extensions.Refusal `json:"refusedExtensions"`
}

func (p *plugin) snapshot(context.Context, []byte) (any, error) {
	found := p.services.Load()
	builtIn := conformance.Shape{Protocol: conformance.ExtensionProtocol, ID: extensions.BuiltInID, Kind: manifest.KindRuntime, Capabilities: defaultCapabilities}
	admitted, refused := p.extensions.List()
	return snapshot{
		ServerURL:         p.server.url(),
		Command:           "/" + p.commandName(),
		IM:                found.gateway.status,
		IMBridge:          found.bridge.status,
		CommandAdapter:    serviceStatus{State: "ready", Protocol: adapterProtocol},
		Node:              p.nodeStatus(),
		Extensions:        append([]conformance.Shape{builtIn}, admitted...),
		RefusedExtensions: refused,
	}, nil
}
