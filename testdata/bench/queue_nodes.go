package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agora/agora/pkg/agora"
	agoraclient "github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/node"
)

const (
	idleNodes      = 1000
	heartbeatEvery = node.DefaultLeaseSeconds * time.Second / 3
	idleSettle     = time.Second
	idleWindow     = 4 * time.Second
)

// idleNodesRow measures the store's CPU time while nodes wait for work. The
// sample's value is its share of one core, in percent.
func idleNodesRow(program string) row {
	return row{
		name: "idle-nodes", work: "1,000 idle nodes", target: "under 5% of one core; no write for an empty poll",
		entrants: []entrant{{"Agora", func(ctx context.Context, dir string) (sample, error) { return measureIdleNodes(ctx, program, dir) }}},
		judge: func(ours sample, _ []sample) verdict { // a write fails the run
			return verdict{ours: fmt.Sprintf("%.1f%% of a core; no write", ours.value), met: ours.value < 5}
		},
	}
}

// idleNode sends the requests of a node with default settings and no work.
// Real nodes that start together stay in step, and a short window would catch
// all of their requests or none. These are spread evenly over their periods.
type idleNode struct {
	id    string
	store agora.Service
}

func measureIdleNodes(ctx context.Context, program, dir string) (sample, error) {
	token, database := rand.Text()+rand.Text(), filepath.Join(dir, "store.db")
	s, err := startAgora(ctx, program, dir, token, "--no-node", "--db", database)
	if err != nil {
		return sample{}, err
	}
	defer s.kill()
	transport := agoraclient.NewTransport()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 2*idleNodes, 2*idleNodes
	defer transport.CloseIdleConnections()
	nodes, err := registerIdleNodes(ctx, "http://"+s.address, token, &agoraclient.Options{HTTPClient: &http.Client{Transport: transport}})
	if err == nil {
		err = checkPollsWriteNothing(ctx, database, nodes)
	}
	if err != nil {
		return sample{}, s.withLog(err)
	}
	return watchIdleNodes(ctx, s.process(), nodes)
}

func registerIdleNodes(ctx context.Context, url, adminToken string, opts *agoraclient.Options) ([]idleNode, error) {
	admin, err := agoraclient.New(url, adminToken, opts)
	if err != nil {
		return nil, err
	}
	nodes := make([]idleNode, idleNodes)
	return nodes, inParallel(ctx, len(nodes), func(ctx context.Context, i int) error {
		n := &nodes[i]
		n.id = fmt.Sprint("node-", i)
		issued, err := admin.CredentialIssue(ctx, agora.CredentialIssueParams{NodeID: n.id, Scopes: agora.NodeScopes()})
		if err != nil {
			return err
		}
		if n.store, err = agoraclient.New(url, issued.Token, opts); err != nil {
			return err
		}
		return n.heartbeat(ctx)
	})
}

func (n idleNode) heartbeat(ctx context.Context) error {
	_, err := n.store.NodeHeartbeat(ctx, agora.NodeHeartbeatParams{NodeID: n.id, Boot: 1, Profile: agora.Profile{
		Protocol: agora.NodeProtocol, HostFramework: agora.HostFramework, RuntimeProvider: agora.RuntimeProvider,
		InstanceID: instanceID, PluginVersion: "bench", LeaseSeconds: node.DefaultLeaseSeconds, Workspaces: []string{node.DefaultWorkspace},
		Agents: []agora.Agent{{AgentRef: "agent"}}, Capacity: agora.Capacity{MaxConcurrent: node.DefaultMaxConcurrent},
	}})
	return err
}

func (n idleNode) poll(ctx context.Context, wait time.Duration) error {
	claims, err := n.store.DispatchClaim(ctx, agora.DispatchClaimParams{
		NodeID: n.id, InstanceID: instanceID, Boot: 1, LeaseSeconds: node.DefaultLeaseSeconds, Max: node.DefaultMaxConcurrent, WaitMS: int(wait.Milliseconds()),
	})
	if err == nil && len(claims.Dispatches) > 0 {
		err = fmt.Errorf("%s got work that nobody sent", n.id)
	}
	return err
}

// checkPollsWriteNothing watches SQLite's data version, which any commit that
// writes changes. The store's own upkeep may write during a round of polls, so
// one clean round is the proof.
func checkPollsWriteNothing(ctx context.Context, database string, nodes []idleNode) error {
	db, err := sql.Open("sqlite", "file:"+database+"?mode=ro")
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1) // each connection has a version of its own
	writes := func(do func() error) (bool, error) {
		var before, after int64
		const query = `PRAGMA data_version`
		err := errors.Join(db.QueryRowContext(ctx, query).Scan(&before), do(), db.QueryRowContext(ctx, query).Scan(&after))
		return before != after, err
	}
	if wrote, err := writes(func() error { return nodes[0].heartbeat(ctx) }); err != nil || !wrote {
		return errors.Join(errors.New("could not see the write of a heartbeat, so no other would be seen"), err)
	}
	for range 5 {
		wrote, err := writes(func() error {
			return inParallel(ctx, len(nodes), func(ctx context.Context, i int) error { return nodes[i].poll(ctx, time.Millisecond) })
		})
		if err != nil || !wrote {
			return err
		}
	}
	return errors.New("the database was written during every round of empty polls")
}

func watchIdleNodes(ctx context.Context, store process, nodes []idleNode) (s sample, _ error) {
	group, ctx := errgroup.WithContext(ctx)
	var answered atomic.Int64
	// repeat calls do with the first share of the period, and then with the whole.
	repeat := func(i int, period time.Duration, do func(time.Duration) error) {
		group.Go(func() error {
			for wait := period * time.Duration(i+1) / idleNodes; ; wait = period {
				if err := do(wait); err != nil {
					return err
				}
				answered.Add(1)
			}
		})
	}
	for i, n := range nodes {
		repeat(i, agora.MaxWait, func(wait time.Duration) error { return n.poll(ctx, wait) })
		repeat(i, heartbeatEvery, func(wait time.Duration) error { return errors.Join(idleFor(ctx, wait), n.heartbeat(ctx)) })
	}
	over := errors.New("the window is over")
	group.Go(func() error {
		settled := idleFor(ctx, idleSettle)
		before, first := store.usage()
		begin, answeredBefore := time.Now(), answered.Load()
		waited := idleFor(ctx, idleWindow)
		after, second := store.usage()
		if err := errors.Join(settled, first, waited, second); err != nil {
			return err
		}
		cpu, requests := after.cpu-before.cpu, answered.Load()-answeredBefore
		if requests == 0 {
			return errors.New("the store answered no idle node")
		}
		s = sample{value: 100 * cpu.Seconds() / time.Since(begin).Seconds(), cpu: cpu / time.Duration(requests), memory: after.peak}
		s.note = fmt.Sprintf("%.1f%% of a core for %d polls and heartbeats in %s", s.value, requests, idleWindow)
		return over
	})
	if err := group.Wait(); !errors.Is(err, over) {
		return sample{}, err
	}
	return s, nil
}

func idleFor(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
