package agoraplugin

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/bridge/agoraplugin/panel"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/httpx"
)

const hostAPIPath = "/dsh-agora/api"

// endpoint answers a body that is a JSON object.
type endpoint func(ctx context.Context, body []byte) (any, error)

func (p *plugin) endpoints() map[string]http.Handler {
	endpoints := map[string]http.Handler{
		"snapshot":      p.answering(p.snapshot),
		"command":       p.answering(p.postedCommand),
		"command-event": p.answering(p.commandEvent),
		"session-chat":  p.answering(p.sessionChat),
		"rest":          panel.Relay(func() agora.Service { return p.store }, func(err error) string { return p.server.explain(err) }),
	}
	for _, name := range action.Endpoints() {
		endpoints[name] = p.answering(p.actionEndpoint(name))
	}
	return endpoints
}

// hostAPI leaves Host, Origin, content type and size to the bridge. A caller with
// the token may use any Host and Origin, since no other site's page can send it.
func (p *plugin) hostAPI() bridge.Route {
	endpoints := p.endpoints()
	return bridge.Route{Path: hostAPIPath, Trusted: p.bearsAccessToken, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		serve := endpoints[strings.TrimPrefix(r.URL.Path, hostAPIPath+"/")]
		switch {
		case !httpx.IsDirectLoopback(r) && !p.bearsAccessToken(r):
			bridge.Refuse(w, http.StatusForbidden, "forbidden", fmt.Sprintf(
				"a caller on another machine or behind a proxy must send `Authorization: Bearer TOKEN`, with the token that DSH has in %s or apiAccessToken", envHostAPIToken))
		case r.Method != http.MethodPost:
			w.Header().Set("Allow", http.MethodPost)
			bridge.Refuse(w, http.StatusMethodNotAllowed, "method-not-allowed", "the Host API takes only POST")
		case serve == nil:
			bridge.Refuse(w, http.StatusNotFound, "not-found", "there is no such endpoint; there are: "+strings.Join(slices.Sorted(maps.Keys(endpoints)), ", "))
		default:
			serve.ServeHTTP(w, r)
		}
	})}
}

func (p *plugin) bearsAccessToken(r *http.Request) bool {
	token := p.config.APIAccessToken
	return token != "" && subtle.ConstantTimeCompare([]byte(httpx.Bearer(r)), []byte(token)) == 1
}

func (p *plugin) answering(serve endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { p.answer(w, r, serve) }
}

func (p *plugin) answer(w http.ResponseWriter, r *http.Request, serve endpoint) {
	body, _ := io.ReadAll(r.Body) // the bridge has it in memory
	if strings.TrimSpace(string(body)) == "" {
		body = []byte("{}")
	}
	if err := agora.DecodeJSON(body, new(agora.Object)); err != nil {
		bridge.Refuse(w, http.StatusBadRequest, "bad-json", err.Error())
		return
	}
	switch value, err := serve(r.Context(), body); {
	case err == nil:
		httpx.WriteJSON(w, http.StatusOK, struct {
			OK    bool `json:"ok"`
			Value any  `json:"value"`
		}{true, value})
	case errors.Is(err, agora.ErrInvalid):
		bridge.Refuse(w, http.StatusBadRequest, "bad-request", p.server.explain(err))
	default:
		bridge.Refuse(w, http.StatusBadGateway, "upstream-error", p.server.explain(err))
	}
}

// actionEndpoint adds one key to an action's own: the session whose chat gets the answer.
func (p *plugin) actionEndpoint(name string) endpoint {
	const sessionKey = "sourceSessionId"
	return func(ctx context.Context, body []byte) (any, error) {
		var args map[string]any
		if err := agora.DecodeJSON(body, &args); err != nil {
			return nil, err
		}
		sessionID, isText := args[sessionKey].(string)
		if !isText && args[sessionKey] != nil {
			return nil, agora.Invalidf(sessionKey, "must be a string")
		}
		delete(args, sessionKey)
		reply, err := action.CallEndpoint(ctx, p.env("", p.sessionRoute(strings.TrimSpace(sessionID))), name, args)
		return reply.Data, err
	}
}

func (p *plugin) postedCommand(ctx context.Context, body []byte) (any, error) {
	var request struct {
		Input   string      `json:"input"`
		Context chatContext `json:"context"`
	}
	if err := agora.DecodeJSON(body, &request); err != nil {
		return nil, err
	}
	return p.runCommand(ctx, p.env(request.Context.ActorID, placeRoute(request.Context.place(), "")), request.Input), nil
}

// sessionChat returns the metadata that has a dispatch's answer posted in a session's chat, or null.
func (p *plugin) sessionChat(ctx context.Context, body []byte) (any, error) {
	var request struct {
		SessionID string `json:"sourceSessionId"`
	}
	if err := agora.DecodeStrictJSON(body, &request); err != nil {
		return nil, err
	}
	return p.sessionRoute(request.SessionID).metadata(ctx, agora.PresentAtDestination), nil
}
