package app

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"sync"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/httpx"
)

var (
	errNoToken      = agora.Errorf(agora.ErrNoToken, "this needs the server's token, sent as `Authorization: Bearer TOKEN`")
	errWrongToken   = agora.Errorf(agora.ErrBadToken, "the token is not this server's")
	errTokenChanged = agora.Errorf(agora.ErrBadToken, "the server's token has been changed")
)

// SharedToken is a bearer token that an operator chose. Whatever its text, it
// stands for one client, so work and conversations outlive a change of it.
// It is safe for concurrent use.
type SharedToken struct {
	holder agora.Principal
	text   func() string

	mu      sync.Mutex
	current tokenText
}

type tokenText struct {
	text string
	hash [sha256.Size]byte
	// life ends when the text is replaced.
	life context.Context
	end  context.CancelFunc
}

// NewSharedToken returns the token of the named client. Each request is checked
// against what text returns then. Empty text lets nobody in.
func NewSharedToken(client string, text func() string) *SharedToken {
	return &SharedToken{text: text, holder: agora.Principal{Name: agora.ClientName(client), Scopes: []agora.Scope{agora.ScopeClient}}}
}

// Holder returns the client that the token stands for.
func (t *SharedToken) Holder() agora.Principal { return t.holder }

// Refresh ends the streams and waits that an earlier text opened, without waiting
// for the next request. Their work goes on.
func (t *SharedToken) Refresh() { t.latest() }

func (t *SharedToken) latest() tokenText {
	t.mu.Lock()
	defer t.mu.Unlock()
	if text := t.text(); t.current.life == nil || text != t.current.text {
		if t.current.life != nil {
			t.current.end()
		}
		t.current = tokenText{text: text, hash: sha256.Sum256([]byte(text))}
		t.current.life, t.current.end = context.WithCancel(context.Background())
	}
	return t.current
}

// bind ends each request when the text changes. It comes before identify, so
// that no request is let in by one text and bound to the next.
func (t *SharedToken) bind(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancelCause(r.Context())
		defer cancel(nil)
		defer context.AfterFunc(t.latest().life, func() { cancel(errTokenChanged) })()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

func (t *SharedToken) identify(r *http.Request) (agora.Principal, error) {
	sent := httpx.Bearer(r)
	if sent == "" {
		return agora.Principal{}, errNoToken
	}
	if got, want := sha256.Sum256([]byte(sent)), t.latest().hash; subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
		return agora.Principal{}, errWrongToken
	}
	return t.holder, nil
}
