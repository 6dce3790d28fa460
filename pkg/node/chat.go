package node

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// Chat is a service with bots that can post. Its methods must return when ctx ends.
type Chat interface {
	Bots(context.Context) ([]agora.Bot, error)
	// Send may be given a message again, and must then not post it twice.
	Send(context.Context, agora.ChatMessage) (agora.ChatReceipt, error)
}

// botsTimeout is how long a chat service can hold up a heartbeat.
const botsTimeout = 2 * time.Second

// ChatChanged tells the node that its chat service came or went, so that it
// publishes its bots and looks at the outbox at once.
func (n *Node) ChatChanged() {
	n.beatNow.ring()
	n.sendNow.ring()
}

func (n *Node) chat() Chat {
	if n.opts.Outbox == nil {
		return nil
	}
	return n.opts.Outbox.Chat()
}

// listBots returns the bots for a heartbeat. A chat service cannot take the node
// offline: if it fails the last list stands, and bots that the store would refuse are left out.
func (n *Node) listBots(ctx context.Context) []agora.Bot {
	chat := n.chat()
	if chat == nil {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, botsTimeout)
	defer cancel()
	listed, err := chat.Bots(limited)
	if err != nil {
		if ctx.Err() == nil {
			n.log.Warn("the chat service did not list its bots", "error", err)
		}
		return *n.bots.Load()
	}
	trial := n.opts.heartbeat(identity{InstanceID: "unassigned"})
	var bots []agora.Bot
	for _, bot := range listed {
		trial.Bots = append(bots, bot) //nolint:gocritic // bots grows only if the trial passes
		if err := trial.Validate(); err != nil {
			n.log.Warn("left a bot out of the heartbeat", "error", err)
			continue
		}
		bots = trial.Bots
	}
	n.bots.Store(&bots)
	return bots
}

// pickBot returns a connected bot of the provider, if possible the agent's own.
func pickBot(bots []agora.Bot, provider, agentRef string) (agora.Bot, error) {
	for _, suits := range []func(agora.Bot) bool{
		func(b agora.Bot) bool { return string(b.AgentRef) == agentRef },
		func(b agora.Bot) bool { return b.AgentRef == "" },
		func(agora.Bot) bool { return true },
	} {
		if i := slices.IndexFunc(bots, func(b agora.Bot) bool { return b.Connected && b.Provider == provider && suits(b) }); i >= 0 {
			return bots[i], nil
		}
	}
	return agora.Bot{}, fmt.Errorf("the node has no connected bot for %.64q", provider)
}
