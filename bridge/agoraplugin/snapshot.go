package agoraplugin

import "context"

// snapshot is the state of the plugin. It holds no token, and asks no server.
type snapshot struct {
	ServerURL      string        `json:"serverUrl"`
	Command        string        `json:"command"`
	IM             serviceStatus `json:"im"`
	IMBridge       serviceStatus `json:"imBridge"`
	CommandAdapter serviceStatus `json:"commandAdapter"`
	Node           nodeStatus    `json:"node"`
	Extensions     []extension   `json:"extensions"`
}

// extension is something that can run this node's work.
type extension struct {
	ID           string   `json:"id"`
	Protocol     string   `json:"protocol"`
	Kind         string   `json:"kind"`
	Capabilities []string `json:"capabilities"`
}

func (p *plugin) snapshot(context.Context, []byte) (any, error) {
	found := p.services.Load()
	return snapshot{
		ServerURL:      p.server.url(),
		Command:        "/" + p.commandName(),
		IM:             found.gateway.status,
		IMBridge:       found.bridge.status,
		CommandAdapter: serviceStatus{State: "ready", Protocol: adapterProtocol},
		Node:           p.nodeStatus(),
		Extensions:     []extension{{ID: "dsh-runtime", Protocol: "dsh-agora.extension/v1", Kind: "runtime", Capabilities: defaultCapabilities}},
	}, nil
}
