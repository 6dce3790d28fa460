package agoraplugin

import (
	"cmp"
	"context"

	"github.com/agora/agora/bridge/agoraplugin/extensions"
	"github.com/agora/agora/manifest"
	"github.com/agora/agora/manifest/conformance"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/node"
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

// nodeStatus is the node in the snapshot.
type nodeStatus struct {
	State           string     `json:"state"`
	NodeID          string     `json:"nodeId"`
	LastHeartbeatAt agora.Time `json:"lastHeartbeatAt,omitzero"`
	Error           string     `json:"error,omitzero"`
}

func (p *plugin) nodeStatus() nodeStatus {
	w := cmp.Or(p.worker.Load(), new(worker))
	link := node.Status{Err: w.err}
	if w.node != nil {
		link = w.node.Status()
	}
	status := nodeStatus{State: "connecting", NodeID: p.config.NodeID}
	switch {
	case w.disabled:
		status.State = "disabled"
	case link.Err != nil:
		status.State, status.Error = "error", action.Sanitize(link.Err.Error())
	case link.LastHeartbeat != 0:
		status.State, status.LastHeartbeatAt = "online", link.LastHeartbeat
	}
	return status
}
