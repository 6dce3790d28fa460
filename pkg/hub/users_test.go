package hub_test

import (
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestOnlyAnAdminsPasswordChangesUsers(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *testkit.Store) {
		ctx, users := t.Context(), s.Server.Users()
		admin, member, nobody := testkit.Login(agora.RoleAdmin), testkit.Login(agora.RoleMember), agora.Login{}
		check.Fails(t, check.Err(users.Add(ctx, nobody, member, agora.RoleMember)), agora.ErrInvalid, "first user")
		check.Fails(t, check.Err(users.Add(ctx, nobody, agora.Login{Username: "admin", Password: "short"}, "")), agora.ErrInvalid, "at least 8")
		check.Equal(t, "the first role", check.Must(users.Add(ctx, nobody, admin, "")).Role, agora.RoleAdmin)
		check.Equal(t, "the next role", check.Must(users.Add(ctx, admin, member, "")).Role, agora.RoleMember)
		check.Fails(t, check.Err(users.Add(ctx, admin, member, agora.RoleAdmin)), agora.ErrConflict, "already")

		for _, by := range []agora.Login{nobody, member, {Username: "admin", Password: s.AdminToken}} {
			check.Fails(t, check.Err(users.Remove(ctx, by, "member")), agora.ErrForbidden)
		}
		check.Fails(t, check.Err(users.List(ctx, member)), agora.ErrForbidden)
		check.Fails(t, check.Err(users.SetPassword(ctx, member, admin)), agora.ErrForbidden)
		check.Fails(t, check.Err(users.Remove(ctx, admin, "admin")), agora.ErrConflict, "last admin")
		check.Fails(t, check.Err(users.Remove(ctx, admin, "other")), agora.ErrNotFound)
		check.Must(users.Remove(ctx, admin, "member"))
		check.Equal(t, "users", len(check.Must(users.List(ctx, admin))), 1)

		var audited []string
		for _, e := range check.Must(s.Admin().AuditList(ctx, agora.Page{})).Entries {
			audited = append(audited, strings.Join([]string{e.Actor, e.Action, e.Subject}, " "))
		}
		check.Equal(t, "audit", audited, []string{"user:admin user.remove user:member", "user:admin user.add user:member", "user:admin user.add user:admin"})
	})
}

func TestOfTwoFirstAdminsOneIsRefused(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *testkit.Store) {
		add := func(name string) func() (agora.User, error) {
			return async(func() (agora.User, error) {
				return s.Server.Users().Add(t.Context(), agora.Login{}, agora.Login{Username: name, Password: testkit.Password}, "")
			})
		}
		first, other := add("first"), add("other")
		if a, b := check.Err(first()), check.Err(other()); (a == nil) == (b == nil) {
			t.Errorf("the two got %v and %v", a, b)
		}
	})
}
