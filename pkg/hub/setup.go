package hub

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// SetupLife is how long a first-run code works.
const SetupLife = 15 * time.Minute

var (
	selectSetup = store.SQL(`SELECT EXISTS (SELECT 1 FROM users),
		EXISTS (SELECT 1 FROM setup_codes WHERE code_hash = ? AND expires_at > ?)`)
	insertSetupCode     = store.SQL(`INSERT INTO setup_codes (code_hash, expires_at) VALUES (?, ?)`)
	deleteOldSetupCodes = store.SQL(`DELETE FROM setup_codes WHERE expires_at <= ?`)
	deleteSetupCodes    = store.SQL(`DELETE FROM setup_codes`)
)

var (
	errSetUp        error = agora.Errorf(agora.ErrConflict, "this server has its first admin already; sign in instead")
	errBadSetupCode error = agora.Errorf(agora.ErrForbidden,
		"this link is wrong or has expired; restart the server for a new one, or run `agora dashboard users add NAME`")
)

// SetupCode returns a new code for [Hub.Setup], which works only while there is
// no user. Whoever reads it can become the admin, so it is no part of
// [agora.Service], and must be shown only to a person.
func (h *Hub) SetupCode(context.Context) (string, error) {
	code := rand.Text()
	return code, h.db.Write(store.Cost{}, func(tx *store.Tx) error {
		tx.Lock(usersLock)
		tx.Exec(deleteOldSetupCodes, int64(tx.Now()))
		tx.Exec(insertSetupCode, hashToken(code), int64(tx.Now().Add(SetupLife)))
		return nil
	})
}

// Setup makes the first admin and starts a session, as [Hub.SignIn] does.
func (h *Hub) Setup(ctx context.Context, p agora.SetupParams, source string) (agora.SignedIn, Secrets, error) {
	admin, err := h.addFirstAdmin(ctx, p)
	if err != nil {
		return agora.SignedIn{}, Secrets{}, err
	}
	return h.startSession(admin, p.Bind, source)
}

func (h *Hub) addFirstAdmin(ctx context.Context, p agora.SetupParams) (user, error) {
	p.Username = typedName(p.Username)
	if err := p.Validate(); err != nil {
		return user{}, err
	}
	// This comes before the password is hashed, which a stranger must not get to cause.
	var hasUser, known bool
	err := h.db.Reader(ctx).Query(selectSetup, store.Into(&hasUser, &known), hashToken(p.Code), int64(h.db.Now()))
	switch {
	case err != nil:
		return user{}, err
	case hasUser:
		return user{}, errSetUp
	case !known:
		return user{}, errBadSetupCode
	}
	// With no admin's login, Add works only while there is none, and checks that under its lock.
	admin, err := h.Users().add(ctx, agora.Login{}, p.Login, agora.RoleAdmin)
	if errors.Is(err, agora.ErrForbidden) {
		return user{}, errSetUp
	}
	return admin, err
}
