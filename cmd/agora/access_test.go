//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

func TestWrongOrSupersededClaimTokenChangesNothing(t *testing.T) {
	t.Parallel()
	m, ctx := proc.NewMachine(t), t.Context()
	server := m.Serve("agora-store")
	n, token := registerByHand(t, m, server.URL, "a"), clientToken(m, "caller")
	id := detach(m.With("AGORA_API_TOKEN="+token), "work")
	superseded := n.claim()
	n.restart()
	current := n.claim()
	wrong := current
	wrong.ClaimToken = "not-the-token"
	snapshot := func() agora.Dispatch {
		d, err := rest(t, server.URL, token).DispatchGet(ctx, agora.DispatchGetParams{ID: id})
		check.OK(t, err)
		return d
	}
	before := snapshot()

	for name, fence := range map[string]agora.Fence{"wrong": wrong, "superseded": superseded} {
		report := agora.Report{Events: []agora.Event{{Type: agora.EventText, Text: "stray"}}}
		refused(t, name+" renew", check.Err(n.DispatchRenew(ctx, agora.DispatchRenewParams{Fence: fence})), agora.ErrFenced)
		refused(t, name+" report", check.Err(n.DispatchReport(ctx, agora.DispatchReportParams{Fence: fence, Report: report})), agora.ErrFenced)
		refused(t, name+" progress", check.Err(n.ProgressAdd(ctx, agora.ProgressAddParams{Fence: fence, Sequence: 1, ProgressNote: agora.ProgressNote{Phase: "stray"}})), agora.ErrFenced)
	}
	refused(t, "wrong complete", n.complete(wrong, "forged"), agora.ErrFenced)
	check.Equal(t, "the dispatch", snapshot(), before)

	// The superseded attempt's result is kept in the log, and that is all.
	refused(t, "superseded complete", n.complete(superseded, "late"), agora.ErrLate)
	after := snapshot()
	after.LastEvent, after.UpdatedAt = after.LastEvent-1, before.UpdatedAt
	check.Equal(t, "the dispatch after a late result", after, before)

	check.OK(t, n.complete(current, "real"))
	check.Equal(t, "the answer", m.Run("agora", "follow", id), "real\n")
	check.Equal(t, "late results", count(events(t, m.Run("agora", "follow", "--json", id)), agora.EventLateResult), 1)
}

func TestNodeTokenReachesOnlyItsOwnRoutes(t *testing.T) {
	t.Parallel()
	m, ctx := proc.NewMachine(t), t.Context()
	server := m.Serve("agora-store")
	a, b := registerByHand(t, m, server.URL, "a"), registerByHand(t, m, server.URL, "b")
	id := detach(m, "--to", b.target(), "for b")
	fence := b.claim()

	for what, err := range map[string]error{
		"b's heartbeat":  a.heartbeat("b"),
		"b's claim":      check.Err(a.DispatchClaim(ctx, agora.DispatchClaimParams{NodeID: "b", InstanceID: "instance"})),
		"b's renew":      check.Err(a.DispatchRenew(ctx, agora.DispatchRenewParams{Fence: fence})),
		"b's complete":   a.complete(fence, "forged"),
		"b's deliveries": check.Err(a.DeliveryClaim(ctx, agora.DeliveryClaimParams{NodeID: "b", InstanceID: "instance"})),
		"remove b":       check.Err(a.NodeRemove(ctx, agora.NodeRemoveParams{NodeID: "b"})),
		"create":         check.Err(a.DispatchCreate(ctx, agora.DispatchCreateParams{Request: agora.Request{RuntimeTargetRef: a.target(), Prompt: "x"}})),
		"read":           check.Err(a.DispatchGet(ctx, agora.DispatchGetParams{ID: id})),
		"list":           check.Err(a.DispatchList(ctx, agora.DispatchListParams{})),
		"cancel":         check.Err(a.DispatchCancel(ctx, agora.DispatchCancelParams{ID: id})),
		"issue":          check.Err(a.CredentialIssue(ctx, agora.CredentialIssueParams{NodeID: "a", Scopes: []agora.Scope{agora.ScopeDispatch}})),
	} {
		refused(t, what, err, agora.ErrForbidden)
	}
	check.OK(t, b.complete(fence, "from b"))
	check.Equal(t, "the answer", m.Run("agora", "follow", id), "from b\n")

	impostor := proc.NewMachine(t).With("AGORA_NODE_API_TOKEN="+nodeToken(m, "a")).Start("agora", "node", "--server", server.URL, "--id", "c")
	check.Contains(t, impostor.Exits(1).Stderr.String(), "agora node-credentials issue c")
}

func TestClientTokenReachesOnlyItsOwnWork(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	server := m.Serve("agora", "start", "--no-node")
	n := registerByHand(t, m, server.URL, "a")
	as := func(token string) proc.Machine {
		return proc.NewMachine(t).With("AGORA_SERVER_URL="+server.URL, "AGORA_API_TOKEN="+token)
	}
	firstToken, secondToken := clientToken(m, "first"), clientToken(m, "second")
	first, other := as(firstToken), as(secondToken)
	ids := func(m proc.Machine) (ids []string) {
		for _, d := range dispatches(m) {
			ids = append(ids, d.ID)
		}
		return ids
	}

	firstID := detach(first, "--idempotency-key=same", "one")
	fence := n.claim()
	otherID := detach(other, "--idempotency-key=same", "two")
	check.Equal(t, "the first client's list", ids(first), []string{firstID})
	check.Equal(t, "the other client's list", ids(other), []string{otherID})
	check.Equal(t, "the admin's list", ids(m), []string{otherID, firstID})
	for _, command := range [][]string{{"follow", firstID}, {"follow", firstID[:20]}, {"cancel", firstID}, {"tokens", "issue", "first"}, {"nodes", "remove", "a"}} {
		check.Equal(t, "stdout", other.Start(append([]string{"agora"}, command...)...).Exits(1).Stdout.String(), "")
	}
	check.OK(t, n.complete(fence, "first"))

	session := agora.Optional("session of " + firstID)
	resume := args{"action": "dispatch", "prompt": "go on", "session_id": session}
	check.Contains(t, dialMCP(t, server.URL+"/mcp", secondToken).refusal(resume), "session_id")
	check.Equal(t, "the resumed session", dialMCP(t, server.URL+"/mcp", firstToken).dispatch(resume).SessionID, session)

	// Work belongs to the client, not to its token.
	rotated := as(strings.TrimSpace(m.Run("agora", "tokens", "rotate", "first")))
	check.Equal(t, "with the new token", rotated.Run("agora", "follow", firstID), "first\n")
	check.Equal(t, "during the overlap", first.Run("agora", "follow", firstID), "first\n")
	m.Run("agora", "tokens", "revoke", "first")
	for _, revoked := range []proc.Machine{first, rotated} {
		check.Contains(t, revoked.Start("agora", "follow", firstID).Exits(1).Stderr.String(), "Check AGORA_API_TOKEN")
	}
}
