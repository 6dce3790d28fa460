package a2a_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/agora/agora/a2a"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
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
			check.Is(t, card.Get("name").Str, c.name)
			check.Is(t, card.Get("supportedInterfaces").Raw, strings.ReplaceAll(`[{"url":"URL","protocolBinding":"JSONRPC","protocolVersion":"1.0"},`+
				`{"url":"URL","protocolBinding":"HTTP+JSON","protocolVersion":"1.0"},{"url":"URL","protocolBinding":"JSONRPC","protocolVersion":"0.3"}]`, "URL", c.url))
			check.Is(t, card.Get("securitySchemes.bearerAuth.httpAuthSecurityScheme.scheme").Str, "Bearer")
			check.Is(t, card.Get("securityRequirements").Raw, `[{"schemes":{"bearerAuth":{}}}]`)
			check.Is(t, card.Get("capabilities.streaming").Bool(), true)
			check.Is(t, card.Get("capabilities.pushNotifications").Bool(), true)
		})
	}
}

func TestCardIsInTheVersionAskedFor(t *testing.T) {
	t.Parallel()
	p := serve(t, a2a.NewHandler(nil, &a2a.Options{PublicURL: "https://example.com"}))
	const (
		inNew     = "[supportedInterfaces.0.url,securityRequirements,securitySchemes.bearerAuth.httpAuthSecurityScheme.scheme,capabilities.extendedAgentCard]"
		inOld     = "[url,protocolVersion,preferredTransport,security,securitySchemes.bearerAuth.type,securitySchemes.bearerAuth.scheme,supportsAuthenticatedExtendedCard]"
		newFields = `["https://example.com/a2a",[{"schemes":{"bearerAuth":{}}}],"Bearer",true]`
		oldFields = `["https://example.com/a2a","0.3.0","JSONRPC",[{"bearerAuth":[]}],"http","bearer",true]`
	)
	for _, c := range []struct{ path, version, current, legacy string }{
		{cardPath, "1.0", newFields, "[]"},
		{cardPath, "7.0", newFields, "[]"},
		{cardPath, "0.3", "[]", oldFields},
		{cardPath, "", newFields, oldFields},
		{"/.well-known/agent.json", "1.0", "[]", oldFields},
	} {
		card := p.at(c.path).do(http.MethodGet, "", "A2A-Version", c.version).json()
		check.Is(t, []string{c.version, card.Get(inNew).Raw, card.Get(inOld).Raw}, []string{c.version, c.current, c.legacy})
	}
}

func TestCardCanBeCached(t *testing.T) {
	t.Parallel()
	p := serve(t, a2a.NewHandler(nil, nil)).at(cardPath)
	first := p.do(http.MethodGet, "").header
	check.Is(t, first.Get("Cache-Control"), "max-age=300")
	check.Is(t, first.Values("Vary"), []string{"A2A-Version", "X-Forwarded-Proto"})
	revalidate := func(name, value string) int {
		return p.do(http.MethodGet, "", "If-None-Match", first.Get("ETag"), name, value).status
	}
	check.Is(t, revalidate("X-Forwarded-Host", "elsewhere.example"), http.StatusNotModified)
	check.Is(t, revalidate("X-Forwarded-Proto", "https"), http.StatusOK)
	check.Is(t, revalidate("A2A-Version", "0.3"), http.StatusOK)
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
