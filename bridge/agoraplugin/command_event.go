package agoraplugin

import (
	"context"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
)

const (
	adapterProtocol = "dsh-agora.command-adapter/v1"
	// replyTimeout bounds the posting of a command's result.
	replyTimeout = 30 * time.Second
)

// commandEvent is a command that a chat platform's adapter passes on.
type commandEvent struct {
	Protocol       string `json:"protocol"`
	IdempotencyKey string `json:"idempotency_key"`
	Input          string `json:"input"`
	ActorRef       string `json:"actor_ref"`
	agora.ChatPlace
	Reply struct {
		Enabled bool           `json:"enabled"`
		BotRef  agora.Optional `json:"bot_ref"`
	} `json:"reply"`
}

func (e commandEvent) validate() error {
	if e.Protocol != adapterProtocol {
		return agora.Invalidf("protocol", "must be %s", adapterProtocol)
	}
	required := [][2]string{{"idempotency_key", e.IdempotencyKey}, {"input", e.Input}, {"actor_ref", e.ActorRef}}
	if e.Reply.Enabled {
		required = append(required, [2]string{"provider", e.Provider}, [2]string{"conversation_ref", e.ConversationRef})
	}
	for _, field := range required {
		if strings.TrimSpace(field[1]) == "" {
			return agora.Invalidf(field[0], "is required")
		}
	}
	return nil
}

type eventResult struct {
	Protocol       string        `json:"protocol"`
	IdempotencyKey string        `json:"idempotency_key"`
	Result         commandResult `json:"result"`
	Delivery       replyDelivery `json:"delivery"`
}

type replyDelivery struct {
	Sent bool `json:"sent"`
	agora.ChatReceipt
	Reason string `json:"reason,omitzero"`
}

func (p *plugin) commandEvent(ctx context.Context, body []byte) (any, error) {
	var event commandEvent
	if err := agora.DecodeJSON(body, &event); err != nil {
		return nil, err
	}
	if err := event.validate(); err != nil {
		return nil, err
	}
	return p.events.once(ctx, event.IdempotencyKey, func() eventResult {
		env := p.env(event.ActorRef, placeRoute(event.ChatPlace, event.Reply.BotRef))
		// The store keeps a dispatch from running twice even after the result is forgotten here.
		env.IdempotencyKey = "command:" + agora.ContentHash([]byte(event.IdempotencyKey))
		result := p.runCommand(ctx, env, event.Input)
		return eventResult{adapterProtocol, event.IdempotencyKey, result, p.reply(ctx, event, result.Text)}
	})
}

// reply makes one try at posting text, if the event asks for that.
func (p *plugin) reply(ctx context.Context, event commandEvent, text string) replyDelivery {
	found := p.services.Load()
	chat := found.chat()
	switch {
	case !event.Reply.Enabled:
		return replyDelivery{Reason: "no reply was asked for"}
	case chat == nil:
		return replyDelivery{Reason: found.bridge.status.Reason}
	}
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	receipt, err := chat.Send(ctx, agora.ChatMessage{
		ChatPlace: event.ChatPlace, BotRef: event.Reply.BotRef, Text: text, IdempotencyKey: "command:" + event.IdempotencyKey,
	})
	if err != nil {
		return replyDelivery{Reason: err.Error()}
	}
	return replyDelivery{Sent: true, ChatReceipt: receipt}
}
