package hub

import (
	"cmp"
	"context"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

const userColumns = `u.username, u.role, u.created_at, u.password_hash`

var (
	selectUser     = store.SQL(`SELECT ` + userColumns + ` FROM users u WHERE u.username = ?`)
	selectUsers    = store.SQL(`SELECT ` + userColumns + ` FROM users u ORDER BY u.username`)
	selectAdmins   = store.SQL(`SELECT username FROM users WHERE role = 'admin' ORDER BY username`)
	insertUser     = store.SQL(`INSERT INTO users (username, role, created_at, password_hash) VALUES (?, ?, ?, ?)`)
	updatePassword = store.SQL(`UPDATE users SET password_hash = ? WHERE username = ?`)
	deleteUser     = store.SQL(`DELETE FROM users WHERE username = ?`)
)

// usersLock orders changes of users among themselves, and against sign-ins.
const usersLock = "users"

// user is a row of users. It is zero if there is none.
type user struct {
	agora.User
	password passwordHash
}

func (u *user) scan(row store.Row) error {
	return row.Scan(&u.Username, (*string)(&u.Role), (*int64)(&u.CreatedAt), (*string)(&u.password))
}

func readUser(q store.Querier, username string) (u user, err error) {
	err = q.Query(selectUser, u.scan, username)
	return u, err
}

// Users manages the people who can sign in. It is no part of [agora.Service]:
// only a program that has opened the database can use it, and no token.
//
// Once there is an admin, each method but Admins needs an admin's login as by,
// or is [agora.ErrForbidden].
type Users struct{ hub *Hub }

// Users returns the hub's users.
func (h *Hub) Users() Users { return Users{h} }

// Admins returns the names of the admins.
func (us Users) Admins(ctx context.Context) (names []string, err error) {
	err = us.hub.db.Reader(ctx).Query(selectAdmins, store.Append(&names))
	return names, err
}

// List returns every user, by name.
func (us Users) List(ctx context.Context, by agora.Login) ([]agora.User, error) {
	if _, err := us.authorize(ctx, by); err != nil {
		return nil, err
	}
	all := []agora.User{}
	err := us.hub.db.Reader(ctx).Query(selectUsers, func(row store.Row) error {
		var u user
		err := u.scan(row)
		all = append(all, u.User)
		return err
	})
	return all, err
}

// Add makes a user. The first must be an admin, and without a role the others are members.
func (us Users) Add(ctx context.Context, by, login agora.Login, role agora.Role) (agora.User, error) {
	added, err := us.add(ctx, by, login, role)
	return added.User, err
}

func (us Users) add(ctx context.Context, by, login agora.Login, role agora.Role) (user, error) {
	if err := cmp.Or(agora.CheckName("username", login.Username), agora.CheckRole("role", cmp.Or(role, agora.RoleMember))); err != nil {
		return user{}, err
	}
	hash, err := newPasswordHash(ctx, login.Password)
	if err != nil {
		return user{}, err
	}
	added, err := us.change(ctx, by, "user.add", login.Username, func(tx *store.Tx, u *user, admins []string) error {
		usual := agora.RoleMember
		switch {
		case u.Username != "":
			return agora.Errorf(agora.ErrConflict, "there is a user %s already; `agora dashboard users passwd` changes a password", u.Username)
		case len(admins) == 0 && role == agora.RoleMember:
			return agora.Invalidf("role", "must be admin for the first user, whose password then guards the others")
		case len(admins) == 0:
			usual = agora.RoleAdmin
		}
		u.User = agora.User{Username: login.Username, Role: cmp.Or(role, usual), CreatedAt: tx.Now()}
		tx.Exec(insertUser, u.Username, string(u.Role), int64(u.CreatedAt), string(hash))
		tx.Exec(deleteSetupCodes)
		return nil
	})
	return user{added, hash}, err
}

// SetPassword gives a user a new password, and ends the user's sessions.
func (us Users) SetPassword(ctx context.Context, by, login agora.Login) (agora.User, error) {
	hash, err := newPasswordHash(ctx, login.Password)
	if err != nil {
		return agora.User{}, err
	}
	return us.change(ctx, by, "user.passwd", login.Username, func(tx *store.Tx, u *user, _ []string) error {
		if u.Username == "" {
			return errNoUser(login.Username)
		}
		tx.Exec(updatePassword, string(hash), u.Username)
		return nil
	})
}

// Remove deletes a user, and ends the user's sessions. The last admin is [agora.ErrConflict].
func (us Users) Remove(ctx context.Context, by agora.Login, username string) (agora.User, error) {
	return us.change(ctx, by, "user.remove", username, func(tx *store.Tx, u *user, admins []string) error {
		if u.Username == "" {
			return errNoUser(username)
		}
		if slices.Equal(admins, []string{username}) {
			return agora.Errorf(agora.ErrConflict, "%s is the last admin; add another first, with --role admin", username)
		}
		tx.Exec(deleteUser, username)
		return nil
	})
}

func errNoUser(username string) error {
	return agora.Errorf(agora.ErrNotFound, "there is no user %s; `agora dashboard users list` shows them", username)
}

var errNotAnAdmin error = agora.Errorf(agora.ErrForbidden, "that is not an admin's password; nothing was changed")

// authorize returns the admin that by stands for, or no user if there is no admin yet.
func (us Users) authorize(ctx context.Context, by agora.Login) (user, error) {
	admins, err := us.Admins(ctx)
	if err != nil || len(admins) == 0 {
		return user{}, err
	}
	if !slices.Contains(admins, by.Username) {
		return user{}, errNotAnAdmin
	}
	admin, err := readUser(us.hub.db.Reader(ctx), by.Username)
	if err != nil {
		return user{}, err
	}
	if right, err := admin.password.matches(ctx, by.Password); !right {
		return user{}, cmp.Or(err, errNotAnAdmin)
	}
	return admin, nil
}

// change lets f change the named user, who may not exist, ends that name's sessions, and audits it.
func (us Users) change(ctx context.Context, by agora.Login, action, username string, f func(tx *store.Tx, u *user, admins []string) error) (agora.User, error) {
	if err := agora.CheckName("username", username); err != nil {
		return agora.User{}, err
	}
	admin, err := us.authorize(ctx, by)
	if err != nil {
		return agora.User{}, err
	}
	var subject user
	err = us.hub.db.Write(store.Cost{Urgent: true}, func(tx *store.Tx) (err error) {
		var admins []string
		var adminNow user
		tx.Lock(usersLock)
		tx.Fetch(selectAdmins, store.Append(&admins))
		tx.Fetch(selectUser, adminNow.scan, admin.Username)
		if subject, err = readUser(tx, username); err != nil {
			return err
		}
		// The password was checked before the lock was taken.
		if adminNow != admin || (admin.Username == "" && len(admins) > 0) {
			return errNotAnAdmin
		}
		if err := f(tx, &subject, admins); err != nil {
			return err
		}
		tx.Exec(deleteSignInsOf, username)
		actor := cmp.Or(admin.User, subject.User) // the first admin makes itself
		us.hub.As(actor.Principal()).Audit(tx, action, agora.UserName(username), map[string]any{"role": subject.Role})
		return nil
	})
	return subject.User, err
}
