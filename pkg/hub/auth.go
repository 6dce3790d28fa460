package hub

import (
	"context"
	"crypto/subtle"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

var (
	errNoToken      error = agora.Errorf(agora.ErrNoToken, "this needs a token, sent as `Authorization: Bearer TOKEN`; `agora tokens issue NAME` makes one")
	errBadToken     error = agora.Errorf(agora.ErrBadToken, "the token has expired or been revoked; `agora tokens issue` or `agora node-credentials issue` makes a new one")
	errUnknownToken error = agora.Errorf(agora.ErrBadToken, "the token is not one that this server issued; `agora tokens issue` or `agora node-credentials issue` makes one")
)

func hashToken(token string) string { return agora.ContentHash([]byte(token)) }

var selectCredentialByHash = store.SQL(selectCredentials + ` WHERE token_hash = ?`)

// Authenticate returns the hub for a token's principal. The result stops working
// when the token does.
func (h *Hub) Authenticate(ctx context.Context, token string) (*Caller, error) {
	if token == "" {
		return nil, errNoToken
	}
	hash := hashToken(token)
	if subtle.ConstantTimeCompare([]byte(hash), []byte(h.adminHash)) == 1 {
		return h.As(agora.Admin()), nil
	}
	g, version := h.grants.find(hash)
	for g == nil {
		var stored credential
		if err := h.db.Reader(ctx).Query(selectCredentialByHash, stored.scan, hash); err != nil {
			return nil, err
		}
		if stored.seq == 0 {
			return nil, errUnknownToken
		}
		if !stored.worksAt(h.db.Now()) {
			return nil, errBadToken
		}
		g, version = h.grants.add(&stored, version)
	}
	if err := g.check(h.db); err != nil {
		return nil, err
	}
	g.usedAt.Store(int64(h.db.Now()))
	return &Caller{hub: h, who: g.who, grant: g}, nil
}

// grant is an issued token or a session that is in use. A nil grant never ends.
type grant struct {
	seq       int64
	who       agora.Principal
	expiresAt atomic.Int64
	ended     chan struct{}
	refusal   error        // once it has ended
	usedAt    atomic.Int64 // since it was last stored, or 0
}

func (g *grant) done() <-chan struct{} {
	if g == nil {
		return nil
	}
	return g.ended
}

func (g *grant) check(db *store.DB) error {
	if g != nil && g.expired(db.Now()) {
		return g.refusal
	}
	return nil
}

func (g *grant) expired(now agora.Time) bool {
	at := g.expiresAt.Load()
	return at != 0 && agora.Time(at) <= now
}

// grantCache spares each request a read, and lets a revocation end the requests
// that are open.
type grantCache struct {
	mu     sync.Mutex
	byHash map[string]*grant
	// version counts updates, so that a read from before one is not cached after it.
	version int

	// Used by sweeps alone.
	checkedAt, stampedAt agora.Time
}

func (c *grantCache) find(hash string) (*grant, int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byHash[hash], c.version
}

// add caches a credential that was read at version. If that is out of date it
// returns nil, and the credential must be read again.
func (c *grantCache) add(stored *credential, version int) (*grant, int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byHash[stored.hash] == nil && version == c.version {
		g := &grant{seq: stored.seq, who: stored.Principal(), ended: make(chan struct{}), refusal: errBadToken}
		g.expiresAt.Store(int64(stored.ExpiresAt))
		c.byHash[stored.hash] = g
	}
	return c.byHash[stored.hash], c.version
}

// update applies a rotation or a revocation. Either can only shorten a life.
func (c *grantCache) update(stored *credential, now agora.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.version++
	g := c.byHash[stored.hash]
	if g == nil {
		return
	}
	if g.expiresAt.Store(int64(stored.ExpiresAt)); !stored.worksAt(now) {
		c.end(stored.hash)
	}
}

func (c *grantCache) end(hash string) {
	g := c.byHash[hash]
	g.expiresAt.Store(1)
	close(g.ended)
	delete(c.byHash, hash)
}

// expire ends the grants whose time is up, and returns the rest.
func (c *grantCache) expire(now agora.Time) (live []*grant) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for hash, g := range c.byHash {
		if g.expired(now) {
			c.end(hash)
		} else {
			live = append(live, g)
		}
	}
	return live
}

var (
	selectChangedCredentials = store.SQL(selectCredentials + ` WHERE changed_at > ?`)
	stampCredential          = store.SQL(`UPDATE credentials SET last_used_at = ? WHERE seq = ? AND last_used_at < ?`)
)

// stampEvery is how often last_used_at is stored, for all tokens in one write.
const stampEvery = time.Minute

// sweepGrants ends expired tokens, learns what other servers have revoked, and
// records which tokens were used.
func (h *Hub) sweepGrants(ctx context.Context) error {
	c, now := &h.grants, h.db.Now()
	live := c.expire(now)
	// The slack covers changes that were dated before the last check but committed after it.
	err := h.db.Reader(ctx).Query(selectChangedCredentials, func(row store.Row) error {
		var stored credential
		if err := stored.scan(row); err != nil {
			return err
		}
		c.update(&stored, now)
		return nil
	}, int64(c.checkedAt.Add(-time.Minute)))
	if err != nil {
		return err
	}
	if c.checkedAt = now; now.Sub(c.stampedAt) < stampEvery {
		return nil
	}
	used := map[int64]int64{}
	for _, g := range live {
		if at := g.usedAt.Swap(0); at != 0 {
			used[g.seq] = at
		}
	}
	if len(used) == 0 {
		return nil
	}
	c.stampedAt = now
	return h.db.Write(store.Cost{}, func(tx *store.Tx) error {
		for _, seq := range slices.Sorted(maps.Keys(used)) {
			tx.Exec(stampCredential, used[seq], seq, used[seq])
		}
		return nil
	})
}
