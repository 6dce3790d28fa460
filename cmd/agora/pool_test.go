//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

func TestPoolOutlivesAKilledNode(t *testing.T) {
	t.Parallel()
	const total, slots = 300, 2
	central := proc.NewMachine(t)
	server := central.Serve("agora", "start", "--no-node")
	store := rest(t, server.URL, clientToken(central, "caller"))

	// Each agent answers with its prompt, and stalls while its folder has a file named stall.
	const agent = `--agent=coder=exec:sh -c 'cat; while [ -e stall ]; do echo >> stalled.$AGORA_DISPATCH_ID; sleep 1; done'`
	machines, nodes := map[string]proc.Machine{}, map[string]*proc.Process{}
	for _, id := range []string{"a", "b", "doomed"} {
		machines[id] = proc.NewMachine(t).With("AGORA_NODE_API_TOKEN=" + nodeToken(central, id))
		nodes[id] = machines[id].Start("agora", "node", "--id", id, "--server", server.URL, agent,
			fmt.Sprint("--max-concurrent=", slots), fmt.Sprint("--lease-seconds=", agora.MinLeaseSeconds))
		nodes[id].Stdout.Await("is online")
	}
	var sent []agora.Dispatch
	sendUpTo := func(n int) {
		for len(sent) < n {
			request := agora.Request{RuntimeTargetRef: "any:coder", Prompt: fmt.Sprint("job ", len(sent))}
			d, err := store.DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: request})
			check.OK(t, err)
			sent = append(sent, d)
		}
	}

	sendUpTo(total / 3)
	logOf(t, store, sent[len(sent)-1].ID)
	// With all agents stalled the queue builds up, and the doomed node is sure to be at work.
	var stalls []string
	for _, m := range machines {
		stalls = append(stalls, m.WriteFile("stall", ""))
	}
	sendUpTo(total)
	check.Eventually(t, "the doomed node's slots are full", func() bool {
		stalled, _ := filepath.Glob(filepath.Join(machines["doomed"].Dir, "stalled.*"))
		return len(stalled) == slots
	})
	nodes["doomed"].Kill()
	for _, path := range stalls {
		check.OK(t, os.Remove(path))
	}

	moved, byNode := 0, map[string]int{}
	for _, d := range sent {
		log := logOf(t, store, d.ID)
		got, err := store.DispatchGet(t.Context(), agora.DispatchGetParams{ID: d.ID})
		check.OK(t, err)
		check.Equal(t, "status, answer, results and late results",
			[]any{got.Status, got.Answer(), count(log, agora.EventFinished), count(log, agora.EventLateResult)}, []any{agora.Completed, d.Prompt, 1, 0})
		byNode[got.NodeID]++
		if got.Attempt > 1 && got.NodeID != "doomed" {
			moved++
		}
	}
	check.Equal(t, "dispatches that moved", moved, slots)
	check.Equal(t, "both survivors worked", byNode["a"] > 0 && byNode["b"] > 0, true)
}

func TestExclusiveWorkspaceInTheSettings(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	writeSettings(t, m, string(agora.ObjectOf(args{"workspaces": []args{{"name": "app", "dir": m.Dir, "exclusive": true}}})))
	server := m.Serve("agora", "start", "--agent=agent=exec:sh -c 'while [ ! -e go ]; do sleep 1; done; echo done'")
	store := rest(t, server.URL, clientToken(m, "caller"))
	var last agora.Dispatch
	for range 2 {
		var err error
		last, err = store.DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: agora.Request{Prompt: "x"}})
		check.OK(t, err)
	}
	check.Eventually(t, "the second waits for the workspace", func() bool {
		d, err := store.DispatchGet(t.Context(), agora.DispatchGetParams{ID: last.ID})
		return err == nil && d.Waiting == agora.WaitWorkspaceBusy
	})
	m.WriteFile("go", "")
	check.Equal(t, "its answer", m.Run("agora", "follow", last.ID), "done\n")
}
