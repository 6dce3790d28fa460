//go:build unix

package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/testkit/proc"
)

// handNode is a worker that a test drives over REST.
type handNode struct {
	*client.Client
	t    *testing.T
	id   string
	boot int64
}

func registerByHand(t *testing.T, central proc.Machine, url, id string) *handNode {
	t.Helper()
	n := &handNode{Client: rest(t, url, nodeToken(central, id)), t: t, id: id}
	n.restart()
	return n
}

func (n *handNode) target() string { return agora.TargetRef(n.id, "hand") }

func (n *handNode) heartbeat(nodeID string) error {
	_, err := n.NodeHeartbeat(n.t.Context(), agora.NodeHeartbeatParams{NodeID: nodeID, Boot: n.boot, Profile: agora.Profile{
		Protocol: agora.NodeProtocol, HostFramework: agora.HostFramework, RuntimeProvider: agora.RuntimeProvider,
		InstanceID: "instance", PluginVersion: "test", Agents: []agora.Agent{{AgentRef: "hand"}}, Capacity: agora.Capacity{MaxConcurrent: 4},
	}})
	return err
}

// restart releases the node's claims.
func (n *handNode) restart() {
	n.t.Helper()
	n.boot++
	must(n.t, n.heartbeat(n.id))
}

func (n *handNode) claim() agora.Fence {
	n.t.Helper()
	claims, err := n.DispatchClaim(n.t.Context(), agora.DispatchClaimParams{NodeID: n.id, InstanceID: "instance", WaitMS: 20_000})
	must(n.t, err)
	return claims.Dispatch.Fence()
}

func (n *handNode) complete(fence agora.Fence, answer string) error {
	_, err := n.DispatchComplete(n.t.Context(), agora.DispatchCompleteParams{Fence: fence, Outcome: agora.Outcome{
		Status: agora.Completed, SessionID: agora.Optional("session of " + fence.ID), Result: agora.ObjectOf(map[string]string{"answer": answer}),
	}})
	return err
}

func second[T any](_ T, err error) error { return err }

func refused(t *testing.T, what string, err error, code agora.Code) {
	t.Helper()
	if !errors.Is(err, code) {
		t.Errorf("%s: error is %v, want %s", what, err, code)
	}
}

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
		must(t, err)
		return d
	}
	before := snapshot()

	for name, fence := range map[string]agora.Fence{"wrong": wrong, "superseded": superseded} {
		report := agora.Report{Events: []agora.Event{{Type: agora.EventText, Text: "stray"}}}
		refused(t, name+" renew", second(n.DispatchRenew(ctx, agora.DispatchRenewParams{Fence: fence})), agora.ErrFenced)
		refused(t, name+" report", second(n.DispatchReport(ctx, agora.DispatchReportParams{Fence: fence, Report: report})), agora.ErrFenced)
		refused(t, name+" progress", second(n.ProgressAdd(ctx, agora.ProgressAddParams{Fence: fence, Sequence: 1, ProgressNote: agora.ProgressNote{Phase: "stray"}})), agora.ErrFenced)
	}
	refused(t, "wrong complete", n.complete(wrong, "forged"), agora.ErrFenced)
	equal(t, "the dispatch", snapshot(), before)

	// The superseded attempt's result is kept in the log, and that is all.
	refused(t, "superseded complete", n.complete(superseded, "late"), agora.ErrLate)
	after := snapshot()
	after.LastEvent, after.UpdatedAt = after.LastEvent-1, before.UpdatedAt
	equal(t, "the dispatch after a late result", after, before)

	must(t, n.complete(current, "real"))
	equal(t, "the answer", m.Run("agora", "follow", id), "real\n")
	equal(t, "late results", count(events(t, m.Run("agora", "follow", "--json", id)), agora.EventLateResult), 1)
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
		"b's claim":      second(a.DispatchClaim(ctx, agora.DispatchClaimParams{NodeID: "b", InstanceID: "instance"})),
		"b's renew":      second(a.DispatchRenew(ctx, agora.DispatchRenewParams{Fence: fence})),
		"b's complete":   a.complete(fence, "forged"),
		"b's deliveries": second(a.DeliveryClaim(ctx, agora.DeliveryClaimParams{NodeID: "b", InstanceID: "instance"})),
		"remove b":       second(a.NodeRemove(ctx, agora.NodeRemoveParams{NodeID: "b"})),
		"create":         second(a.DispatchCreate(ctx, agora.DispatchCreateParams{Request: agora.Request{RuntimeTargetRef: a.target(), Prompt: "x"}})),
		"read":           second(a.DispatchGet(ctx, agora.DispatchGetParams{ID: id})),
		"list":           second(a.DispatchList(ctx, agora.DispatchListParams{})),
		"cancel":         second(a.DispatchCancel(ctx, agora.DispatchCancelParams{ID: id})),
		"issue":          second(a.CredentialIssue(ctx, agora.CredentialIssueParams{NodeID: "a", Scopes: []agora.Scope{agora.ScopeDispatch}})),
	} {
		refused(t, what, err, agora.ErrForbidden)
	}
	must(t, b.complete(fence, "from b"))
	equal(t, "the answer", m.Run("agora", "follow", id), "from b\n")

	impostor := proc.NewMachine(t).With("AGORA_NODE_API_TOKEN="+nodeToken(m, "a")).Start("agora", "node", "--server", server.URL, "--id", "c")
	contains(t, impostor.Exits(1).Stderr.String(), "agora node-credentials issue c")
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
		for _, d := range proc.RunJSON[agora.DispatchList](m, "agora", "dispatches", "--json").Dispatches {
			ids = append(ids, d.ID)
		}
		return ids
	}

	firstID := detach(first, "--idempotency-key=same", "one")
	fence := n.claim()
	otherID := detach(other, "--idempotency-key=same", "two")
	equal(t, "the first client's list", ids(first), []string{firstID})
	equal(t, "the other client's list", ids(other), []string{otherID})
	equal(t, "the admin's list", ids(m), []string{otherID, firstID})
	for _, command := range [][]string{{"follow", firstID}, {"follow", firstID[:20]}, {"cancel", firstID}, {"tokens", "issue", "first"}, {"nodes", "remove", "a"}} {
		equal(t, "stdout", other.Start(append([]string{"agora"}, command...)...).Exits(1).Stdout.String(), "")
	}
	must(t, n.complete(fence, "first"))

	session := agora.Optional("session of " + firstID)
	resume := args{"action": "dispatch", "prompt": "go on", "session_id": session}
	contains(t, dialMCP(t, server.URL+"/mcp", secondToken).refusal(resume), "session_id")
	equal(t, "the resumed session", dialMCP(t, server.URL+"/mcp", firstToken).dispatch(resume).SessionID, session)

	// Work belongs to the client, not to its token.
	rotated := as(strings.TrimSpace(m.Run("agora", "tokens", "rotate", "first")))
	equal(t, "with the new token", rotated.Run("agora", "follow", firstID), "first\n")
	equal(t, "during the overlap", first.Run("agora", "follow", firstID), "first\n")
	m.Run("agora", "tokens", "revoke", "first")
	for _, revoked := range []proc.Machine{first, rotated} {
		contains(t, revoked.Start("agora", "follow", firstID).Exits(1).Stderr.String(), "Check AGORA_API_TOKEN")
	}
}
