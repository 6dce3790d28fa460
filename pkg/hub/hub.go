// Package hub holds the rules of the central store: who is calling, which nodes
// exist, and how dispatches, their logs and their deliveries change.
//
// Everything is done for a named [Caller], whose methods are the core of
// [agora.Service]. Features build on it through [Tx] and [Hooks].
package hub

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/outbox"
	"github.com/agora/agora/pkg/store"
)

// Options configures a [Hub].
type Options struct {
	// AdminToken is the token of [agora.Admin]. Empty means that there is none.
	AdminToken string
	// DefaultTarget is where a dispatch goes when it names no target. Without
	// it, such a dispatch needs there to be only one agent.
	DefaultTarget string
	// MaxPending is how many pending dispatches one principal may have, give or
	// take what other connections to PostgreSQL add meanwhile. Zero means no limit.
	MaxPending int
	// SignInLife is how long a person stays signed in. Default [DefaultSignInLife].
	SignInLife time.Duration
	// PushPolicy says where a push may go.
	PushPolicy outbox.Policy
	// URL is where people reach the server, for the links to approvals.
	URL string
	// Observer may be nil.
	Observer Observer
	// Hooks step the features on top of the hub.
	Hooks []Hooks
	// Logger hears of hooks that fail. Nil discards.
	Logger *slog.Logger
}

// Hub applies the rules to one store. Its owner must call [Hub.Sweep] about
// once a second.
type Hub struct {
	db            *store.DB
	adminHash     string
	defaultTarget string
	url           string
	grants        grantCache
	signIns       grantCache // apart from grants, so that no token can find one
	signInLife    time.Duration
	guesses       guessThrottle
	contextTTL    atomic.Int64 // a time.Duration
	backlogs      backlogs
	observer      Observer
	hooks         []Hooks
	logger        *slog.Logger
	pushPolicy    outbox.Policy
	changeLog     *changeLog
	sampler       sampler

	// Only the first committer uses these, so an independent creation must not.
	claimants   map[string]*claimant
	running     running
	wokeNodesIn *store.Tx

	changes *store.Batcher[*change]
	creates store.SplitBatcher[*creation]
	claims  *store.Batcher[*claim]

	sweeping  sync.Mutex
	lastSweep time.Time
}

// New returns a hub on db.
func New(db *store.DB, opts Options) *Hub {
	h := &Hub{db: db, adminHash: hashToken(opts.AdminToken), defaultTarget: opts.DefaultTarget, observer: opts.Observer}
	h.grants.byHash, h.grants.checkedAt = map[string]*grant{}, db.Now()
	h.signIns.byHash, h.guesses.fullAt = map[string]*grant{}, map[string]agora.Time{}
	h.signInLife = cmp.Or(opts.SignInLife, DefaultSignInLife)
	h.backlogs = backlogs{limit: opts.MaxPending, byOwner: map[string]*backlog{}}
	h.pushPolicy, h.url = opts.PushPolicy, strings.TrimRight(opts.URL, "/")
	h.hooks, h.logger = opts.Hooks, cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	h.claimants = map[string]*claimant{}
	if db.Alone() {
		h.running = running{}
	}
	h.changeLog, h.sampler.changed = newChangeLog(db), db.Watch(store.TableTopic("dispatches"))
	h.SetContextTTL(0)
	// In this order, a claim sees the slots freed and the work queued by its own commit.
	h.changes = store.NewBatcher(db, h.applyChanges)
	h.creates = store.NewSplitBatcher(db, h.applyCreations)
	h.claims = store.NewBatcher(db, h.applyClaims)
	return h
}

// Caller is the hub as one principal may use it.
type Caller struct {
	hub   *Hub
	who   agora.Principal
	grant *grant // nil unless the caller came with an issued token or a session
}

// As returns the hub for a principal that needs no token, such as a node in
// the server's own process.
func (h *Hub) As(who agora.Principal) *Caller { return &Caller{hub: h, who: who} }

// Health reports that the hub is up.
func (c *Caller) Health(context.Context, agora.None) (agora.Health, error) {
	return agora.Health{Status: "ok", Version: agora.Version()}, nil
}

// Name returns the name of the caller's principal.
func (c *Caller) Name() string { return c.who.Name }

// Whoami returns the caller's principal.
func (c *Caller) Whoami(context.Context, agora.None) (agora.Principal, error) {
	return c.who, c.grant.check(c.hub.db)
}

// Allow checks that the token still works and has the scope; see [agora.Principal.Require].
func (c *Caller) Allow(scope agora.Scope, nodeID string) error {
	if err := c.grant.check(c.hub.db); err != nil {
		return err
	}
	return c.who.Require(scope, nodeID)
}

// admit is Allow, followed by a check of the input.
func admit[P interface{ Validate() error }](c *Caller, scope agora.Scope, nodeID string, p P) error {
	if err := c.Allow(scope, nodeID); err != nil {
		return err
	}
	return p.Validate()
}

// errWaitOver says that a held request has had its time.
var errWaitOver = errors.New("the wait is over")

// hold blocks until the watch wakes, and then returns nil.
func (c *Caller) hold(ctx context.Context, watch *store.Watch, timeout <-chan time.Time) error {
	return c.holdEither(ctx, watch.Wake(), nil, timeout)
}

// holdEither is hold for two watches' channels, either of which may be nil.
func (c *Caller) holdEither(ctx context.Context, wake, other <-chan struct{}, timeout <-chan time.Time) error {
	select {
	case <-wake:
		return c.grant.check(c.hub.db)
	case <-other:
		return c.grant.check(c.hub.db)
	case <-timeout:
		return errWaitOver
	case <-c.grant.done():
		return c.grant.refusal
	case <-c.hub.db.Closed():
		return store.ErrClosed
	case <-ctx.Done():
		return &agora.Error{Code: agora.ErrUnavailable, Message: "the request was interrupted", Cause: ctx.Err()}
	}
}

// nodeTopic wakes a node's held claims. A dispatch's topic is its id, and its news is a *record.
func nodeTopic(nodeID string) string { return "node:" + nodeID }
