package agoraplugin

import (
	"context"
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/node"
)

// chatBridge is a dsh-im.bridge/v1 service.
type chatBridge struct{ service *bridge.Service }

// chat is the node's view of the chat service.
func (p *plugin) chat() node.Chat {
	if chat := p.services.Load().chat(); chat != nil {
		return chat
	}
	return nil
}

// Bots keeps only the fields of [agora.Bot], so a bot's token cannot reach the store.
func (c *chatBridge) Bots(ctx context.Context) (bots []agora.Bot, err error) {
	err = c.service.Call(ctx, "listBots", &bots)
	return bots, err
}

// Send takes any answer for success: a message that was posted is not sent again
// because its receipt is odd.
func (c *chatBridge) Send(ctx context.Context, message agora.ChatMessage) (receipt agora.ChatReceipt, err error) {
	var answer json.RawMessage
	err = c.service.Call(ctx, "send", &answer, message)
	for _, ref := range gjson.GetBytes(answer, "provider_message_refs").Array() {
		receipt.ProviderMessageRefs = append(receipt.ProviderMessageRefs, ref.String())
	}
	return receipt, err
}

// resolve returns where a session's messages come from, or nil if not from a chat.
func (c *chatBridge) resolve(ctx context.Context, sessionID string) (*agora.PresentationTarget, error) {
	ctx, cancel := context.WithTimeout(ctx, serviceTimeout)
	defer cancel()
	var route *struct {
		agora.ChatPlace
		BotRef agora.Optional `json:"bot_ref"`
	}
	if err := c.service.Call(ctx, "resolveSession", &route, sessionID); err != nil || route == nil {
		return nil, err
	}
	return &agora.PresentationTarget{ChatPlace: route.ChatPlace, SourceBotRef: route.BotRef}, nil
}
