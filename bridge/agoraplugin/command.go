package agoraplugin

import (
	"context"
	"errors"
	"fmt"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/dashboard"
)

const commandDescription = "Hand work to Agora's agents, and see how it goes"

// The kinds of [commandResult].
const (
	kindSuccess = "success"
	kindError   = "error"
)

// commandResult is what the command says, wherever it was typed.
type commandResult struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
}

func (p *plugin) command() bridge.Command {
	return bridge.Command{
		Name: defaultCommandName, NameKey: "commandName", Description: commandDescription, Hint: "help | agents | dispatch <prompt> | dispatch-status <id>",
		Run: func(ctx context.Context, call bridge.Call, input string) (string, error) {
			result := p.runCommand(ctx, p.env(call.SessionID, p.sessionRoute(call.SessionID)), input)
			if result.Kind == kindError {
				return "", errors.New(result.Text)
			}
			return result.Text, nil
		},
	}
}

func (p *plugin) runCommand(ctx context.Context, env action.Env, input string) commandResult {
	command := action.Command{Name: p.commandName(), Extra: []action.Verb{
		{Name: "im", Description: "Show which chat services this DSH has", Text: p.describeChatServices},
		{Name: "dashboard", Description: "Show the address of the server's dashboard", Text: p.dashboardAddress},
	}}
	switch reply, err := command.Run(ctx, env, input); {
	case err != nil:
		return commandResult{kindError, p.server.explain(err)}
	case reply.Failed:
		return commandResult{kindError, reply.Text}
	default:
		return commandResult{kindSuccess, reply.Text}
	}
}

func (p *plugin) describeChatServices() string {
	found := p.services.Load()
	return fmt.Sprintf("im: %s\nimBridge: %s\ncommandAdapter: ready (%s)", found.gateway.status, found.bridge.status, adapterProtocol)
}

func (p *plugin) dashboardAddress() string {
	if url := p.server.url(); url != "" {
		return url + dashboard.Path
	}
	return "No Agora server is running; start one with: " + p.server.asClient.StartCommand
}

// chatContext says where in a chat a command was typed. Every field may be empty.
type chatContext struct {
	ActorID         string         `json:"actorId"`
	Provider        string         `json:"provider"`
	ConversationRef string         `json:"conversationRef"`
	ThreadRef       agora.Optional `json:"threadRef"`
}

func (c chatContext) place() agora.ChatPlace {
	return agora.ChatPlace{Provider: c.Provider, ConversationRef: c.ConversationRef, ThreadRef: c.ThreadRef}
}
