package hub_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/postgres"
)

func TestRemovingANodeRevokesItsTokens(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		w, spare, other := s.Worker("n"), s.Node("n"), s.Worker("other")
		check.Must(s.Admin().NodeRemove(t.Context(), agora.NodeRemoveParams{NodeID: "n", KeepTokens: true}))
		w.Heartbeat()
		check.Must(s.Admin().NodeRemove(t.Context(), agora.NodeRemoveParams{NodeID: "n"}))
		check.Fails(t, works(t, w.Service), agora.ErrBadToken)
		check.Fails(t, works(t, spare), agora.ErrBadToken)
		other.Heartbeat()
		var deeds []string
		for _, e := range check.Must(s.Admin().AuditList(t.Context(), agora.Page{Limit: 3})).Entries {
			deeds = append(deeds, e.Action)
		}
		check.Equal(t, "deeds", deeds, []string{"node.remove", "credential.revoke", "credential.revoke"})
	})
}

func TestARemovedNodeCannotJoinAServerThatHasYetToHear(t *testing.T) {
	location := postgres.Database(t)
	a, b := openHooked(t, location), openHooked(t, location) // neither sweeps
	issued := check.Must(a.admin.CredentialIssue(t.Context(), agora.CredentialIssueParams{NodeID: "n", Scopes: agora.NodeScopes()}))
	node, beat := check.Must(b.Authenticate(t.Context(), issued.Token)), testkit.Heartbeat("n")
	check.Must(node.NodeHeartbeat(t.Context(), beat))
	check.Must(a.admin.NodeRemove(t.Context(), agora.NodeRemoveParams{NodeID: "n"}))
	check.Fails(t, check.Err(node.NodeHeartbeat(t.Context(), beat)), agora.ErrBadToken)
	check.Fails(t, check.Err(a.admin.NodeGet(t.Context(), agora.NodeParams{NodeID: "n"})), agora.ErrNotFound)
}

// In one commit, a queue of some thousand contexts overflows PostgreSQL's table of locks.
func TestALongQueueIsCancelledInSteps(t *testing.T) {
	const senders, each = 60, 20
	eachHooked(t, func(t *testing.T, h *hooked) {
		var all sync.WaitGroup
		for i := range senders {
			all.Go(func() {
				for j := range each {
					request := agora.Request{Prompt: "p", ContextID: agora.Optional(fmt.Sprint(i, "-", j/2))}
					check.Must(h.admin.DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: request}))
				}
			})
		}
		all.Wait()
		check.Equal(t, "removed", check.Must(h.admin.NodeRemove(t.Context(), agora.NodeRemoveParams{NodeID: "n"})).Removed, true)
		var cancelled, commits int
		count := store.SQL(`SELECT count(*), count(DISTINCT updated_at) FROM dispatches WHERE status = 'cancelled'`)
		check.OK(t, h.DB().Reader(t.Context()).Query(count, store.Into(&cancelled, &commits)))
		check.Equal(t, "cancelled, in several commits", []any{cancelled, commits > 1}, []any{senders * each, true})
	})
}
