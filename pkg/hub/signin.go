package hub

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// DefaultSignInLife is the default of [Options.SignInLife].
const DefaultSignInLife = 24 * time.Hour

// SignInLife returns how long a person stays signed in.
func (h *Hub) SignInLife() time.Duration { return h.signInLife }

// maxSignIns is how many sessions a user keeps. One more ends the oldest.
const maxSignIns = 100

var (
	insertSignIn = store.SQL(`INSERT INTO sign_ins (secret_hash, username, expires_at) VALUES (?, ?, ?)`)
	selectSignIn = store.SQL(`SELECT ` + userColumns + ` FROM sign_ins s JOIN users u ON u.username = s.username
		WHERE s.secret_hash = ? AND s.expires_at > ?`)
	selectLiveSignIns = store.SQL(`SELECT s.secret_hash FROM sign_ins s JOIN users u ON u.username = s.username WHERE s.expires_at > ?`)
	deleteSignIn      = store.SQL(`DELETE FROM sign_ins WHERE secret_hash = ?`)
	deleteSignInsOf   = store.SQL(`DELETE FROM sign_ins WHERE username = ?`)
	deleteOldSignIns  = store.SQL(`DELETE FROM sign_ins WHERE username = ? AND (expires_at <= ? OR
		seq NOT IN (SELECT seq FROM sign_ins WHERE username = ? ORDER BY seq DESC LIMIT ?))`)
)

var (
	errWrongLogin  error = agora.Errorf(agora.ErrNoToken, "the user name or the password is wrong")
	errNotSignedIn error = agora.Errorf(agora.ErrNoToken, "you are not signed in, or your session has ended; sign in to the dashboard")
)

// Secrets are what a person's requests carry. Proof is empty unless the session is bound.
type Secrets struct{ Cookie, Proof string }

// hash covers both secrets, so half of a bound session finds nothing.
func (s Secrets) hash() string { return hashToken(hashToken(s.Cookie) + s.Proof) }

// SignIn checks a password and starts a session. Wrong guesses are counted
// against source, which names where the request came from.
func (h *Hub) SignIn(ctx context.Context, p agora.SignInParams, source string) (agora.SignedIn, Secrets, error) {
	u, err := h.checkLogin(ctx, p, source)
	if err != nil {
		return agora.SignedIn{}, Secrets{}, err
	}
	return h.startSession(u, p.Bind, source)
}

// startSession signs u in, unless u has changed since it was read.
func (h *Hub) startSession(u user, bind bool, source string) (agora.SignedIn, Secrets, error) {
	secrets := Secrets{Cookie: rand.Text()}
	if bind {
		secrets.Proof = rand.Text()
	}
	in := agora.SignedIn{OK: true, Method: agora.SignInMethod, Username: u.Username, Role: u.Role, Proof: secrets.Proof, Device: u.device(rand.Text())}
	err := h.db.Write(store.Cost{}, func(tx *store.Tx) error {
		tx.Lock(usersLock)
		if current, err := readUser(tx, u.Username); err != nil {
			return err
		} else if current != u {
			return errWrongLogin
		}
		in.ExpiresAt = tx.Now().Add(h.signInLife)
		tx.Exec(insertSignIn, secrets.hash(), u.Username, int64(in.ExpiresAt))
		tx.Exec(deleteOldSignIns, u.Username, int64(tx.Now()), u.Username, maxSignIns)
		h.As(u.Principal()).Audit(tx, "user.sign_in", agora.UserName(u.Username), map[string]any{"from": source})
		return nil
	})
	return in, secrets, err
}

// typedName undoes the capital and the space that phones add to a name.
func typedName(username string) string { return strings.ToLower(strings.TrimSpace(username)) }

func (h *Hub) checkLogin(ctx context.Context, p agora.SignInParams, source string) (user, error) {
	if err := p.Validate(); err != nil {
		return user{}, err
	}
	username := typedName(p.Username)
	u, err := readUser(h.db.Reader(ctx), username)
	if err != nil {
		return user{}, err
	}
	budgets := strangerBudgets(username, source)
	if u.knows(p.Device) {
		budgets = deviceBudgets(p.Device)
	}
	// A guess is paid for first, or many at once would all be free.
	if err := h.guesses.spend(budgets, h.db.Now()); err != nil {
		return user{}, err
	}
	right, err := u.password.matches(ctx, p.Password)
	if err == nil && !right {
		return user{}, errWrongLogin
	}
	h.guesses.refund(budgets)
	return u, err
}

// SignedIn returns the person whose session has these secrets, and the hub as
// that person may use it until the session ends. With none it is [agora.ErrNoToken].
func (h *Hub) SignedIn(ctx context.Context, secrets Secrets) (agora.User, *Caller, error) {
	// It is read each time, since another program may have changed the user.
	var u user
	hash := secrets.hash()
	if err := h.db.Reader(ctx).Query(selectSignIn, u.scan, hash, int64(h.db.Now())); err != nil {
		return agora.User{}, nil, err
	}
	if u.Username == "" {
		return agora.User{}, nil, errNotSignedIn
	}
	c := &h.signIns
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byHash[hash] == nil {
		c.byHash[hash] = &grant{ended: make(chan struct{}), refusal: errNotSignedIn}
	}
	return u.User, &Caller{hub: h, who: u.Principal(), grant: c.byHash[hash]}, nil
}

// SignOut ends a session, if there is one, along with its open streams.
func (h *Hub) SignOut(ctx context.Context, secrets Secrets) error {
	var u user
	hash := secrets.hash()
	if err := h.db.Reader(ctx).Query(selectSignIn, u.scan, hash, int64(h.db.Now())); err != nil || u.Username == "" {
		return err
	}
	return h.db.Write(store.Cost{}, func(tx *store.Tx) error {
		tx.Exec(deleteSignIn, hash)
		h.As(u.Principal()).Audit(tx, "user.sign_out", agora.UserName(u.Username), map[string]any{})
		tx.OnCommit(func() { h.endSignIns(hash) })
		return nil
	})
}

func (h *Hub) endSignIns(hashes ...string) {
	c := &h.signIns
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, hash := range hashes {
		if c.byHash[hash] != nil {
			c.end(hash)
		}
	}
}

// sweepSignIns ends the open requests of sessions that are over, whoever ended them.
func (h *Hub) sweepSignIns(ctx context.Context) error {
	now := h.db.Now()
	h.guesses.forget(now)
	h.signIns.mu.Lock()
	over := maps.Clone(h.signIns.byHash) // before the read, which a newer session may miss
	h.signIns.mu.Unlock()
	if len(over) == 0 {
		return nil
	}
	var live []string
	if err := h.db.Reader(ctx).Query(selectLiveSignIns, store.Append(&live), int64(now)); err != nil {
		return err
	}
	for _, hash := range live {
		delete(over, hash)
	}
	h.endSignIns(slices.Collect(maps.Keys(over))...)
	return nil
}
