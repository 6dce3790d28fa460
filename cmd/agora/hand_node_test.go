//go:build unix

package main

import (
	"testing"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/testkit/check"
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
	check.OK(n.t, n.heartbeat(n.id))
}

func (n *handNode) claim() agora.Fence {
	n.t.Helper()
	claims, err := n.DispatchClaim(n.t.Context(), agora.DispatchClaimParams{NodeID: n.id, InstanceID: "instance", WaitMS: 20_000})
	check.OK(n.t, err)
	return claims.Dispatch.Fence()
}

func (n *handNode) complete(fence agora.Fence, answer string) error {
	_, err := n.DispatchComplete(n.t.Context(), agora.DispatchCompleteParams{Fence: fence, Outcome: agora.Outcome{
		Status: agora.Completed, SessionID: agora.Optional("session of " + fence.ID), Result: agora.ObjectOf(map[string]string{"answer": answer}),
	}})
	return err
}

// ask opens an ask. The function that it returns waits until that is settled.
func (n *handNode) ask(fence agora.Fence, q agora.Inquiry, policy agora.Policy) (settled func() agora.Ask) {
	n.t.Helper()
	p := agora.AskOpenParams{Fence: fence, AskID: agora.AskIDPrefix + uuid.NewString(), Inquiry: q, Policy: policy}
	check.OK(n.t, check.Err(n.AskOpen(n.t.Context(), p)))
	return func() agora.Ask {
		p.WaitMS = 20_000
		a, err := n.AskOpen(n.t.Context(), p)
		check.OK(n.t, err)
		return a
	}
}

func startByHand(t *testing.T) (m proc.Machine, url string, n *handNode) {
	t.Helper()
	m = proc.NewMachine(t)
	url = m.Serve("agora", "start", "--no-node").URL
	return m, url, registerByHand(t, m, url, "a")
}
