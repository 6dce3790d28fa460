package a2a_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/agora/agora/a2a"
	"github.com/agora/agora/pkg/agora"
)

const cardPath = "/.well-known/agent-card.json"

func TestCardIsPublicAndSaysWhereToCall(t *testing.T) {
	t.Parallel()
	connect := func(*http.Request) (a2a.Store, error) {
		t.Error("the card asked the store")
		return nil, agora.ErrInternal
	}
	direct := serve(t, a2a.NewHandler(connect, nil))
	public := serve(t, a2a.NewHandler(connect, &a2a.Options{PublicURL: "https://example.com/agora/"}))
	for name, c := range map[string]struct {
		peer      peer
		proto     string
		name, url string
	}{
		"Direct":        {direct.at(cardPath), "", "Agora", direct.url + "/a2a"},
		"TrailingSlash": {direct.at(cardPath + "/"), "", "Agora", direct.url + "/a2a"},
		"LocalProxy":    {direct.at(cardPath), "https", "Agora", "https" + strings.TrimPrefix(direct.url, "http") + "/a2a"},
		"PublicURL":     {public.at(cardPath), "", "Agora", "https://example.com/agora/a2a"},
		"OneTarget":     {public.at("/agents/box/claw%2Fmain" + cardPath), "", "claw/main on box", "https://example.com/agora/agents/box/claw%2Fmain/a2a"},
	} {
		t.Run(name, func(t *testing.T) {
			c.peer.t = t
			card := c.peer.do(http.MethodGet, "", "X-Forwarded-Proto", c.proto).json()
			equal(t, card.Get("name").Str, c.name)
			equal(t, card.Get("supportedInterfaces").Raw, `[{"url":"`+c.url+`","protocolBinding":"JSONRPC","protocolVersion":"1.0"}]`)
			equal(t, card.Get("securitySchemes.bearerAuth.httpAuthSecurityScheme.scheme").Str, "Bearer")
			equal(t, card.Get("securityRequirements").Raw, `[{"schemes":{"bearerAuth":{}}}]`)
			equal(t, card.Get("capabilities.streaming").Bool(), true)
			equal(t, card.Get("capabilities.pushNotifications").Bool(), false)
		})
	}
}

func TestOtherPathsAndMethodsGetJSON(t *testing.T) {
	t.Parallel()
	p := serve(t, a2a.NewHandler(nil, nil))
	for _, c := range []struct {
		method, path string
		status       int
		allow        string
	}{
		{http.MethodGet, "/nothing", 404, ""},
		{http.MethodPost, "/a2a/nothing", 404, ""},
		{http.MethodPost, "/agents/box", 404, ""},
		{http.MethodGet, "/agents/Not%20A%20Node/coder" + cardPath, 404, ""},
		{http.MethodGet, "/", 405, "POST"},
		{http.MethodPost, cardPath, 405, "GET, HEAD"},
	} {
		r := p.at(c.path).do(c.method, "")
		if message := r.json().Get("message").Str; r.status != c.status || r.header.Get("Allow") != c.allow || !strings.Contains(message, cardPath) {
			t.Errorf("%s %s is %d, Allow %q: %s", c.method, c.path, r.status, r.header.Get("Allow"), message)
		}
	}
}
