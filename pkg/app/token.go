package app

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"sync"
	"sync/atomic"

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
	holder  agora.Principal
	setting sync.Mutex
	current atomic.Pointer[tokenText]
}

type tokenText struct {
	hash [sha256.Size]byte
	// life ends when the text is replaced.
	life context.Context
	end  context.CancelFunc
}

// NewSharedToken returns the token of the named client. Empty text lets nobody in.
func NewSharedToken(client, text string) *SharedToken {
	t := &SharedToken{holder: agora.Principal{Name: agora.ClientName(client), Scopes: []agora.Scope{agora.ScopeClient}}}
	t.Set(text)
	return t
}

// Holder returns the client that the token stands for.
func (t *SharedToken) Holder() agora.Principal { return t.holder }

// Set changes the text, and ends the streams and waits that the old one opened.
// Their work goes on. Setting the same text again does nothing.
func (t *SharedToken) Set(text string) {
	t.setting.Lock()
	defer t.setting.Unlock()
	old, next := t.current.Load(), &tokenText{hash: sha256.Sum256([]byte(text))}
	if old != nil && old.hash == next.hash {
		return
	}
	next.life, next.end = context.WithCancel(context.Background())
	if t.current.Store(next); old != nil {
		old.end()
	}
}

// bind ends each request when the text changes. It comes before identify, so
// that no request is let in by one text and bound to the next.
func (t *SharedToken) bind(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancelCause(r.Context())
		defer cancel(nil)
		defer context.AfterFunc(t.current.Load().life, func() { cancel(errTokenChanged) })()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

func (t *SharedToken) identify(r *http.Request) (agora.Principal, error) {
	sent := httpx.Bearer(r)
	if sent == "" {
		return agora.Principal{}, errNoToken
	}
	if hash := sha256.Sum256([]byte(sent)); subtle.ConstantTimeCompare(hash[:], t.current.Load().hash[:]) != 1 {
		return agora.Principal{}, errWrongToken
	}
	return t.holder, nil
}
