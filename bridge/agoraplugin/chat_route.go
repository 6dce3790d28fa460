package agoraplugin

import (
	"context"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

// chatRoute finds the chat that a call came from. It leaves the mode unset, and
// returns zero for a call from anywhere else.
type chatRoute func(context.Context) agora.ChatOrigin

// metadata is that of a dispatch which the call makes.
func (find chatRoute) metadata(ctx context.Context, mode string) agora.Object {
	if mode == agora.PresentNowhere {
		return nil
	}
	origin := find(ctx)
	if origin.Target.Provider == "" || origin.Target.ConversationRef == "" {
		return nil
	}
	origin.Target.Mode = mode
	return agora.ObjectOf(origin)
}

// of is the origin of a task or a run that the call creates.
func (find chatRoute) of(actor string) func(context.Context) action.Origin {
	return func(ctx context.Context) action.Origin {
		origin := action.Origin{Actor: actor}
		if place := find(ctx).Target.ChatPlace; place != (agora.ChatPlace{}) {
			origin.Chat = &agora.IMTarget{Provider: place.Provider, ConversationRef: place.ConversationRef, ThreadRef: string(place.ThreadRef)}
		}
		return origin
	}
}

// placeRoute is the route of a call that names its own chat.
func placeRoute(place agora.ChatPlace, botRef agora.Optional) chatRoute {
	return func(context.Context) agora.ChatOrigin {
		return agora.ChatOrigin{Target: agora.PresentationTarget{ChatPlace: place, SourceBotRef: botRef}}
	}
}

// sessionRoute is the route of the first of these sessions that the chat service
// knows. If that service fails, the work is sent all the same.
func (p *plugin) sessionRoute(sessionIDs ...string) chatRoute {
	return func(ctx context.Context) agora.ChatOrigin {
		chat := p.services.Load().chat()
		for _, id := range sessionIDs {
			if chat == nil || id == "" {
				continue
			}
			if target, err := chat.resolve(ctx, id); err != nil {
				p.log.Warn("could not find a session's chat; the answer will not be posted there", "session", id, "error", err)
			} else if target != nil {
				return agora.ChatOrigin{SourceSessionID: id, Target: *target}
			}
		}
		return agora.ChatOrigin{}
	}
}
