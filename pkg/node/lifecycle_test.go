package node_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/node"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/runtime/echo"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func echoOptions(t *testing.T) node.Options {
	return node.Options{ID: nodeID, StateDir: t.TempDir(), Agents: []node.Agent{{Agent: echo.Agent(), Runtime: echo.New()}}}
}

func TestNewRefusesBadOptions(t *testing.T) {
	for want, spoil := range map[string]func(*node.Options){
		"node must be":     func(o *node.Options) { o.ID = "Not An Id" },
		"state folder":     func(o *node.Options) { o.StateDir = "" },
		"agents must list": func(o *node.Options) { o.Agents = nil },
		"is listed twice":  func(o *node.Options) { o.Agents = append(o.Agents, o.Agents[0]) },
		"has no runtime":   func(o *node.Options) { o.Agents[0].Runtime = nil },
		`no workspace "w"`: func(o *node.Options) { o.Agents[0].WorkspaceAlias = "w" },
		`workspace "w":`:   func(o *node.Options) { o.Workspaces = []node.Workspace{{Name: "w", Dir: "no such folder"}} },
		"is not a folder":  func(o *node.Options) { o.Workspaces = []node.Workspace{{Name: "w", Dir: "node.go"}} },
		"without slashes":  func(o *node.Options) { o.Workspaces = []node.Workspace{{Name: "../w", Dir: "."}} },
		`"w" is listed`:    func(o *node.Options) { o.Workspaces = []node.Workspace{{Name: "w", Dir: "."}, {Name: "w", Dir: "."}} },
		"max_concurrent":   func(o *node.Options) { o.MaxConcurrent = -1 },
		"lease_seconds":    func(o *node.Options) { o.LeaseSeconds = 1 },
		"negative":         func(o *node.Options) { o.RunTimeout = -1 },
	} {
		opts := echoOptions(t)
		spoil(&opts)
		if _, err := node.New(nil, opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("New() = %v, want an error with %q", err, want)
		}
	}
}

func TestAStateFolderServesOneNode(t *testing.T) {
	t.Parallel()
	opts := echoOptions(t)
	refused := func(opts node.Options, want string) {
		t.Helper()
		if _, err := node.New(nil, opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("New() = %v, want an error with %q", err, want)
		}
	}
	first, err := node.New(nil, opts)
	check.OK(t, err)
	refused(opts, "another process")
	check.OK(t, first.Close())
	other := opts
	other.ID = "other"
	refused(other, "belongs to node n")
	check.OK(t, os.WriteFile(filepath.Join(opts.StateDir, "node.json"), nil, 0o600))
	refused(opts, "is damaged")
}

func TestAnotherNodesTokenEndsRun(t *testing.T) {
	eachTransport(t, func(r *rig) {
		r.link.Store = r.store.Node("other")
		n := r.launch(echo.New())
		receive(r, n.done)
		if !errors.Is(n.err, agora.ErrForbidden) || !strings.Contains(n.err.Error(), "agora node-credentials issue n") {
			r.Errorf("Run() = %v, want the refusal and its fix", n.err)
		}
	})
}

func TestAnotherInstanceIsWaitedOut(t *testing.T) {
	eachTransport(t, func(r *rig) {
		r.store.Worker(nodeID, "a")
		n := r.launch(echo.New())
		r.logged("stop the other instance")
		r.store.Advance(time.Hour)
		receive(r, n.Ready())
		r.completed(r.send("x"), 1, "x")
	})
}

func TestARestoredStateFolderStillWorks(t *testing.T) {
	eachTransport(t, func(r *rig) {
		file := filepath.Join(r.opts.StateDir, "node.json")
		r.abort(r.start(echo.New()))
		backup := r.read(file)
		r.abort(r.start(echo.New()))
		r.abort(r.start(echo.New()))
		check.OK(r, os.WriteFile(file, []byte(backup), 0o600))
		r.start(echo.New())
		r.completed(r.send("x"), 1, "x")
	})
}

func TestARemovedNodeRegistersAgain(t *testing.T) {
	eachTransport(t, func(r *rig) {
		r.opts.LeaseSeconds = agora.MaxLeaseSeconds // no routine heartbeat comes to the rescue
		agent := newPuppet()
		r.start(agent)
		r.send("x")
		a := receive(r, agent)
		_, err := r.store.Admin().NodeRemove(r.Context(), agora.NodeRemoveParams{NodeID: nodeID, KeepTokens: true})
		check.OK(r, err)
		receive(r, a.stopped)
		r.registered()
	})
}

func (r *rig) node() agora.Node {
	r.Helper()
	n, err := r.caller.NodeGet(r.Context(), agora.NodeParams{NodeID: nodeID})
	check.OK(r, err)
	return n
}

func TestDrainFinishesWorkAndTakesNoMore(t *testing.T) {
	eachTransport(t, func(r *rig) {
		r.opts.LeaseSeconds = agora.MinLeaseSeconds
		agent := newPuppet()
		n := r.start(agent)
		id := r.send("x")
		a := receive(r, agent)
		n.drain()
		r.logged("draining")
		later := r.send("x")

		since := agora.TimeOf(time.Now().Add(time.Second))
		check.Eventually(r, "the draining node has renewed and sent a heartbeat", func() bool {
			time.Sleep(100 * time.Millisecond)
			return r.get(id).ClaimRenewedAt > since && r.node().LastSeenAt > since
		})
		a.finish("done")
		receive(r, n.done)
		check.OK(r, n.err)
		r.completed(id, 1, "done")
		if d := r.get(later); d.Attempt != 0 || r.node().Presence != agora.Stale {
			r.Errorf("later work had %d attempts and the node is %s", d.Attempt, r.node().Presence)
		}
	})
}

func TestWorkThatOutlastsTheDrainRunsAgain(t *testing.T) {
	eachTransport(t, func(r *rig) {
		r.opts.DrainTimeout = 20 * time.Millisecond
		agent := newPuppet()
		n := r.start(agent)
		id := r.send("x")
		receive(r, agent).say("lost")
		n.drain()
		receive(r, n.done)
		if d := r.get(id); d.Status != agora.Pending {
			r.Fatalf("the dispatch is %s: %s", d.Status, d.Error)
		}
		r.start(agent)
		receive(r, agent).finish("again")
		r.completed(id, 2, "again")
	})
}

func TestDrainCollectsAClaimThatWasInFlight(t *testing.T) {
	eachTransport(t, func(r *rig) {
		won := make(chan struct{})
		var delayed atomic.Bool
		r.link.claim = func(ctx context.Context, p agora.DispatchClaimParams) (agora.Claims, error) {
			claims, err := r.link.Store.DispatchClaim(ctx, p)
			if len(claims.Dispatches) > 0 && !delayed.Swap(true) {
				close(won)
				<-ctx.Done()
				return agora.Claims{}, ctx.Err()
			}
			return claims, err
		}
		n := r.start(echo.New())
		id := r.create(agora.Request{Prompt: "x", MaxAttempts: 1})
		receive(r, won)
		n.drain()
		receive(r, n.done)
		r.completed(id, 1, "x")
	})
}

func TestStoppingDoesNotFailAnUnsentResult(t *testing.T) {
	eachTransport(t, func(r *rig) {
		r.link.complete = func(context.Context, agora.DispatchCompleteParams) (agora.Dispatch, error) {
			return agora.Dispatch{}, errConnectionLost
		}
		n := r.start(echo.New())
		id := r.create(agora.Request{Prompt: "kept", MaxAttempts: 1})
		r.spoolHolds(1)
		r.abort(n)
		r.link.complete = nil
		r.start(echo.New())
		r.completed(id, 1, "kept")
	})
}

func TestWorkStaysInTheFolderThatItWasSentTo(t *testing.T) {
	r := newRig(t, testkit.StartStore(t))
	r.opts.Workspaces = nil
	where := runtime.Func(func(_ context.Context, job runtime.Job, _ runtime.Sink) (runtime.Result, error) {
		return runtime.Result{Answer: filepath.Base(job.Dir)}, nil
	})
	first, second := t.TempDir(), t.TempDir()
	t.Chdir(first)
	r.abort(r.start(where))
	earlier := r.send("x")
	r.store.Advance(time.Second)
	t.Chdir(second)
	r.start(where)
	r.completed(earlier, 1, filepath.Base(first))
	r.completed(r.send("x"), 1, filepath.Base(second))
}
