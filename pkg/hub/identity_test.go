package hub_test

import (
	"iter"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestClientsSeeOnlyTheirOwnWork(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		s.Worker("n")
		sender, stranger := s.Client("sender"), s.Client("stranger")
		d := send(t, sender, "secret")
		ctx := t.Context()
		check.Fails(t, check.Err(stranger.DispatchGet(ctx, agora.DispatchGetParams{ID: d.ID})), agora.ErrNotFound)
		check.Fails(t, check.Err(stranger.DispatchCancel(ctx, agora.DispatchCancelParams{ID: d.ID})), agora.ErrNotFound)
		check.Fails(t, check.Err(stranger.ProgressList(ctx, agora.ProgressListParams{ID: d.ID})), agora.ErrNotFound)
		next, stop := iter.Pull2(stranger.DispatchFollow(ctx, agora.DispatchFollowParams{ID: d.ID}))
		defer stop()
		_, err, _ := next()
		check.Fails(t, err, agora.ErrNotFound)
		for _, p := range []agora.DispatchListParams{{}, {NodeID: "n"}, {Status: agora.Pending}, {IDPrefix: d.ID}} {
			check.Equal(t, "stranger's list", ids(check.Must(stranger.DispatchList(ctx, p)).Dispatches), nil)
			check.Equal(t, "sender's list", ids(check.Must(sender.DispatchList(ctx, p)).Dispatches), []string{d.ID})
		}
		check.Equal(t, "for the admin", get(t, s.Admin(), d.ID).Owner, "client:sender")
		check.Fails(t, check.Err(s.Client("admin").DispatchGet(ctx, agora.DispatchGetParams{ID: send(t, s.Admin(), "p").ID})), agora.ErrNotFound)
	})
}

func TestClientsResumeOnlyTheirOwnSessions(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, sender, stranger := s.Worker("n"), s.Client("sender"), s.Client("stranger")
		resume := func(who agora.Service, session agora.Optional) (agora.Dispatch, error) {
			return who.DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: agora.Request{Prompt: "p"}, SessionID: session})
		}
		send(t, sender, "p")
		w.Finish(w.Claim(), agora.Outcome{Status: agora.Completed, SessionID: "owned"})
		check.Must(resume(s.Admin(), "owned"))
		w.Complete(w.Claim(), "the admin does not take it over")

		check.Must(resume(sender, "owned"))
		check.Equal(t, "session", w.Claim().SessionID, "owned")
		check.Fails(t, check.Err(resume(stranger, "owned")), agora.ErrForbidden, "session_id")
		check.Fails(t, check.Err(resume(stranger, "started-by-hand")), agora.ErrForbidden, "session_id")
	})
}

func works(t *testing.T, s agora.Service) error {
	return check.Err(s.Whoami(t.Context(), agora.None{}))
}

func TestCredentialLifeCycle(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		admin, ctx := s.Admin(), t.Context()
		first := check.Must(admin.CredentialIssue(ctx, agora.CredentialIssueParams{
			NodeID: "n", Scopes: []agora.Scope{"heartbeat", "dispatch", "heartbeat"}, ExpiresInSeconds: 7200, Label: "worker",
		}))
		check.Equal(t, "principal", check.Must(s.Connect(first.Token).Whoami(ctx, agora.None{})).Scopes, []agora.Scope{"dispatch", "heartbeat"})
		rotate := func(of agora.IssuedCredential) (agora.IssuedCredential, error) {
			return admin.CredentialRotate(ctx, agora.CredentialRotateParams{CredentialParams: agora.CredentialParams{NodeID: "n", ID: of.Credential.ID}})
		}
		next := check.Must(rotate(first))
		check.Equal(t, "successor", []any{next.Credential.ExpiresAt, next.Credential.Label}, []any{first.Credential.ExpiresAt, first.Credential.Label})
		check.Fails(t, check.Err(rotate(first)), agora.ErrConflict, "rotated")

		s.Advance(59 * time.Minute)
		check.Equal(t, "the old token in the overlap", works(t, s.Connect(first.Token)), nil)
		s.Advance(time.Minute)
		check.Fails(t, works(t, s.Connect(first.Token)), agora.ErrBadToken)
		check.Equal(t, "the new token", works(t, s.Connect(next.Token)), nil)
		s.Advance(time.Hour)
		check.Fails(t, works(t, s.Connect(next.Token)), agora.ErrBadToken)
		check.Fails(t, check.Err(rotate(next)), agora.ErrConflict, "expired")

		listed := check.Must(admin.CredentialList(ctx, agora.CredentialListParams{NodeID: "n"})).Credentials
		check.Equal(t, "listed", []any{listed[0].Status, listed[1].Status, listed[1].LastUsedAt != 0}, []any{agora.CredentialExpired, agora.CredentialRotated, true})
		check.Fails(t, check.Err(admin.CredentialRevoke(ctx, agora.CredentialParams{NodeID: "other", ID: next.Credential.ID})), agora.ErrNotFound)
	})
}

func TestRevokingATokenEndsItsStreams(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w := s.Worker("n")
		issued := check.Must(s.Admin().CredentialIssue(t.Context(), agora.CredentialIssueParams{Client: "c"}))
		client := s.Connect(issued.Token)
		d := send(t, client, "p")
		w.Claim()
		next, stop := iter.Pull2(client.DispatchFollow(t.Context(), agora.DispatchFollowParams{ID: d.ID}))
		defer stop()
		events, _, _ := next()
		check.Equal(t, "before", story(events), "<started>")
		ended := async(func() ([]agora.Event, error) {
			events, err, _ := next()
			return events, err
		})
		check.Must(s.Admin().CredentialRevoke(t.Context(), agora.CredentialParams{ID: issued.Credential.ID}))
		check.Fails(t, check.Err(ended()), agora.ErrBadToken)
		s.Stop()
		s.Start()
		check.Fails(t, works(t, client), agora.ErrBadToken)
		check.Equal(t, "the work outlives the token", get(t, s.Client("c"), d.ID).Prompt, "p")
	})
}
