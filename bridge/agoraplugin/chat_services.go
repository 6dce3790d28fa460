package agoraplugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/agora"
)

const (
	// discoveryInterval is how soon a chat plugin that loads, reloads or goes is noticed.
	discoveryInterval = 2 * time.Second
	// serviceTimeout bounds the calls of another plugin that should answer at once.
	serviceTimeout = 3 * time.Second
)

// contract is what a service must be.
type contract struct {
	protocol string
	methods  []string
}

var (
	bridgeContract  = contract{"dsh-im.bridge/v1", []string{"listBots", "resolveSession", "send"}}
	gatewayContract = contract{"dsh-im.command-gateway/v1", []string{"registerCommand"}}
)

// The states of a [serviceStatus].
const (
	connected    = "connected"
	unavailable  = "unavailable"
	incompatible = "incompatible"
)

// serviceStatus is a chat service in the snapshot.
type serviceStatus struct {
	State    string `json:"state"`
	Service  string `json:"service,omitzero"`
	Protocol string `json:"protocol,omitzero"`
	Reason   string `json:"reason,omitzero"`
}

func (s serviceStatus) String() string { return s.State + " (" + s.Protocol + s.Reason + ")" }

// finding is the outcome of looking for a service.
type finding struct {
	status  serviceStatus
	service *bridge.Service // nil if it is unavailable
}

func (f finding) sameService(other finding) bool {
	if f.service == nil || other.service == nil {
		return f.service == other.service
	}
	return f.service.Instance == other.service.Instance
}

func (c contract) missing() finding {
	return finding{status: serviceStatus{State: unavailable, Reason: "no " + c.protocol + " provider is installed"}}
}

// find returns the first of the named services that meets the contract, or else the first that exists.
func (c contract) find(ctx context.Context, host *bridge.Host, names []string) finding {
	found := c.missing()
	for _, name := range names {
		service, err := host.Service(ctx, name)
		if err != nil {
			continue
		}
		lacks := func(method string) bool { return !slices.Contains(service.Methods, method) }
		if service.Protocol == c.protocol && !slices.ContainsFunc(c.methods, lacks) {
			return finding{serviceStatus{State: connected, Service: name, Protocol: c.protocol}, service}
		}
		if found.service == nil {
			reason := fmt.Sprintf("the service %s must have the protocol %s and the methods %s", name, c.protocol, strings.Join(c.methods, ", "))
			found = finding{serviceStatus{State: incompatible, Service: name, Reason: reason}, service}
		}
	}
	return found
}

// chatServices is what other plugins offered when they were last looked at.
type chatServices struct{ bridge, gateway finding }

func noChatServices() chatServices {
	return chatServices{bridge: bridgeContract.missing(), gateway: gatewayContract.missing()}
}

// chat returns the bridge, or nil if there is none that works.
func (s *chatServices) chat() *chatBridge {
	if s.bridge.status.State != connected {
		return nil
	}
	return &chatBridge{s.bridge.service}
}

func (p *plugin) watchChatServices(ctx context.Context) {
	execute := p.host.Callback(p.executeForGateway)
	for ctx.Err() == nil {
		p.findChatServices(ctx, execute)
		select {
		case <-time.After(discoveryInterval):
		case <-ctx.Done():
		}
	}
}

func (p *plugin) findChatServices(ctx context.Context, execute bridge.Callback) {
	before := p.services.Load()
	now := chatServices{
		bridge:  bridgeContract.find(ctx, p.host, p.config.IMBridgeServices),
		gateway: gatewayContract.find(ctx, p.host, p.config.IMGatewayServices),
	}
	if now.gateway.sameService(before.gateway) {
		now.gateway = before.gateway // the command is offered once, whatever came of it
	} else if now.gateway.status.State == connected {
		now.gateway.status = p.registerWithGateway(ctx, now.gateway, execute)
	}
	p.services.Store(&now)
	if w := p.worker.Load(); w != nil && w.node != nil && !now.bridge.sameService(before.bridge) {
		w.node.ChatChanged()
	}
}

func (p *plugin) registerWithGateway(ctx context.Context, gateway finding, execute bridge.Callback) serviceStatus {
	ctx, cancel := context.WithTimeout(ctx, serviceTimeout)
	defer cancel()
	definition := map[string]any{"name": p.commandName(), "description": commandDescription, "execute": execute}
	if err := gateway.service.Call(ctx, "registerCommand", nil, definition); err != nil {
		return serviceStatus{State: incompatible, Service: gateway.service.Name, Reason: err.Error()}
	}
	return gateway.status
}

func (p *plugin) executeForGateway(ctx context.Context, args []json.RawMessage) (any, error) {
	var invocation struct {
		RawInput string `json:"rawInput"`
		chatContext
	}
	if len(args) == 0 || agora.DecodeJSON(args[0], &invocation) != nil {
		return nil, errors.New("execute takes {rawInput, actorId, provider, conversationRef, threadRef}, all strings")
	}
	return p.runCommand(ctx, p.env(invocation.ActorID, placeRoute(invocation.place(), "")), invocation.RawInput), nil
}
