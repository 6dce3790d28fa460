package server_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestARestoreLetsNobodyBackIn(t *testing.T) {
	ctx, s := t.Context(), testkit.StartStore(t)
	whoami := func(who agora.Service) error { return check.Err(who.Whoami(ctx, agora.None{})) }
	issue := func(name string) agora.IssuedCredential {
		return check.Must(s.Admin().CredentialIssue(ctx, agora.CredentialIssueParams{Client: name}))
	}
	kept, revoked, rotated := issue("kept"), issue("revoked"), issue("rotated")
	s.AddUser(agora.RoleMember)
	admin, member := testkit.SignIn(t, s.URL, agora.RoleAdmin), testkit.SignIn(t, s.URL, agora.RoleMember)
	backup := filepath.Join(t.TempDir(), "backup.db")
	check.Must(store.Backup(ctx, s.Settings.DB, backup))
	restore := func() {
		s.Stop()
		check.Must(store.Restore(ctx, backup, s.Settings.DB))
		s.Start()
	}
	restore()
	check.OK(t, whoami(member))

	check.Must(s.Admin().CredentialRevoke(ctx, agora.CredentialParams{ID: revoked.Credential.ID}))
	check.Must(s.Admin().CredentialRotate(ctx, agora.CredentialRotateParams{CredentialParams: agora.CredentialParams{ID: rotated.Credential.ID}, OverlapSeconds: new(0)}))
	before, after := testkit.Login(agora.RoleAdmin), agora.Login{Username: "admin", Password: "another password"}
	check.Must(s.Server.Users().Remove(ctx, before, "member"))
	check.Must(s.Server.Users().SetPassword(ctx, before, after))
	for range 2 { // the second finds a store that is itself restored
		restore()
		check.OK(t, whoami(s.Connect(kept.Token)))
		for who, service := range map[string]agora.Service{
			"a revoked token": s.Connect(revoked.Token), "a rotated token": s.Connect(rotated.Token), "a removed user": member, "an ended session": admin,
		} {
			if whoami(service) == nil {
				t.Errorf("%s works again", who)
			}
		}
		if users, err := s.Server.Users().List(ctx, after); err != nil || len(users) != 1 {
			t.Errorf("with the new password, the users are %v, %v", users, err)
		}
	}
}

func TestATokenStaysRevokedThoughTheOldAuditIsDamaged(t *testing.T) {
	ctx, s := t.Context(), testkit.StartStore(t)
	issued := check.Must(s.Admin().CredentialIssue(ctx, agora.CredentialIssueParams{Client: "revoked"}))
	s.AddUser(agora.RoleMember)
	backup := filepath.Join(t.TempDir(), "backup.db")
	check.Must(store.Backup(ctx, s.Settings.DB, backup))
	check.Must(s.Admin().CredentialRevoke(ctx, agora.CredentialParams{ID: issued.Credential.ID}))
	s.Stop()

	old := check.Must(sql.Open("sqlite", s.Settings.DB))
	var page int
	check.OK(t, old.QueryRow(`SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE name = 'audit'`).Scan(&page))
	check.OK(t, old.Close())
	file := check.Must(os.ReadFile(s.Settings.DB))
	copy(file[page:], "not a page")
	check.OK(t, os.WriteFile(s.Settings.DB, file, 0o600))

	check.Must(store.Restore(ctx, backup, s.Settings.DB))
	s.Start()
	check.Fails(t, check.Err(s.Connect(issued.Token).Whoami(ctx, agora.None{})), agora.ErrBadToken)
}
