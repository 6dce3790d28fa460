// Package node is the worker. It claims dispatches from the store, runs each on
// a [runtime.Runtime], streams its events and delivers its result.
//
// Work goes on while the store is away. A result that the store has not
// acknowledged is kept on disk, and the next process on the same state folder
// sends it before anything else.
package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime/governed"
	"github.com/agora/agora/pkg/runtime/proctree"
)

// Store is the part of [agora.Service] that a node uses.
type Store interface {
	NodeHeartbeat(context.Context, agora.NodeHeartbeatParams) (agora.Node, error)
	DispatchClaim(context.Context, agora.DispatchClaimParams) (agora.Claims, error)
	DispatchRenew(context.Context, agora.DispatchRenewParams) (agora.Dispatch, error)
	DispatchReport(context.Context, agora.DispatchReportParams) (agora.Reported, error)
	DispatchComplete(context.Context, agora.DispatchCompleteParams) (agora.Dispatch, error)
	AskOpen(context.Context, agora.AskOpenParams) (agora.Ask, error)
	DeliveryClaim(context.Context, agora.DeliveryClaimParams) (agora.DeliveryClaim, error)
	DeliveryComplete(context.Context, agora.DeliveryCompleteParams) (agora.Delivery, error)
}

// Node is one worker process.
type Node struct {
	store Store
	opts  Options
	log   *slog.Logger
	link  link
	state *state
	bin   *governed.Bin

	slots chan struct{} // one entry for each running agent that has no parent
	// exclusive is the same for each workspace that takes one job at a time.
	exclusive map[string]chan struct{}
	active    atomic.Int32 // running agents
	holding   holding
	attempts  sync.WaitGroup // attempts and everything that they start
	crew      crew

	current atomic.Pointer[Options] // opts, with the agents that the node has now
	status  atomic.Pointer[Status]
	bots    atomic.Pointer[[]agora.Bot] // as the chat service last listed them
	beatNow wakeup
	sendNow wakeup

	withdrawn sync.Map // the refs of agents that are not listed, so that each is logged once

	ready chan struct{}
	// alive outlasts Run's context by the drain.
	alive context.Context
	abort context.CancelFunc
}

// New checks opts and locks the state folder, until [Node.Run] returns or
// [Node.Close] is called. It does not contact the store.
func New(store Store, opts Options) (*Node, error) {
	opts, err := opts.resolved()
	if err != nil {
		return nil, err
	}
	state, err := openState(opts.StateDir, opts.ID)
	if err != nil {
		return nil, err
	}
	state.spool.maxPageBytes = opts.MaxSpoolBytes
	log := opts.Logger.With("node", opts.ID)
	n := &Node{
		store: store,
		opts:  opts,
		log:   log,
		link:  link{log: log, nodeID: opts.ID},
		state: state,
		bin:   governed.NewBin(),
		slots: make(chan struct{}, opts.MaxConcurrent),

		exclusive: opts.exclusiveRooms(),
		holding:   newHolding(),
		crew:      newCrew(),
		beatNow:   newWakeup(),
		sendNow:   newWakeup(),
		ready:     make(chan struct{}),
	}
	n.current.Store(&opts)
	n.status.Store(new(Status))
	n.bots.Store(new([]agora.Bot))
	n.alive, n.abort = context.WithCancel(context.Background())
	return n, nil
}

// Ready is closed once the store has accepted the node's first heartbeat.
func (n *Node) Ready() <-chan struct{} { return n.ready }

// Workspaces returns the node's folders, with absolute paths. The caller must not modify them.
func (n *Node) Workspaces() []Workspace { return n.opts.Workspaces }

// SetAgents replaces the node's agents, and tells the store at once. Work that
// has begun goes on. With an error, the agents stay as they were.
func (n *Node) SetAgents(agents []Agent) error {
	trial := n.opts
	trial.Agents = agents
	if err := trial.check(); err != nil {
		return err
	}
	n.current.Store(&trial)
	n.beatNow.ring()
	return nil
}

// Abort makes [Node.Run] stop as if its drain had timed out. It does not wait.
func (n *Node) Abort() { n.abort() }

// Close unlocks the state folder of a node that is not running. It may be called again.
func (n *Node) Close() error {
	n.abort()
	return n.state.close()
}

// Run works until ctx ends and then drains: it claims no more, waits up to
// DrainTimeout for the work in hand, and kills what is left so that the store
// can have it run again. It may be called once.
//
// Run waits for a store that cannot be reached. It returns an error only if the
// node cannot start, as when the store refuses its token.
func (n *Node) Run(ctx context.Context) error {
	defer n.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	context.AfterFunc(n.alive, stop)

	if err := n.start(ctx); err != nil {
		if errors.Is(err, ctx.Err()) {
			return nil
		}
		return err
	}
	close(n.ready)

	var loops sync.WaitGroup
	loops.Go(n.stayOnline)
	if n.opts.Outbox != nil {
		loops.Go(n.serveOutbox)
	}
	n.claimUntil(ctx)
	n.drain()
	loops.Wait()
	n.leave()
	n.bin.Wait()
	return nil
}

// start clears up after the process before this one. Its results go first,
// because registering releases its claims.
func (n *Node) start(ctx context.Context) error {
	if err := proctree.KillSurvivors(n.state.processDir); err != nil {
		n.log.Error("agents of the previous process may still be running", "error", err)
	}
	if err := governed.Tidy(n.steps()); err != nil {
		n.log.Error("could not remove old checkouts", "error", err)
	}
	err := n.flushSpool(ctx)
	if err == nil {
		err = n.state.spool.clearPages()
	}
	if err == nil {
		err = n.register(ctx)
	}
	switch {
	case err == nil:
		return nil
	case tokenRefused(err):
		return fmt.Errorf("the store refused node %s: %w; %s", n.opts.ID, err, tokenFix(n.opts.ID))
	default:
		return fmt.Errorf("start node %s: %w", n.opts.ID, err)
	}
}

// drain returns when no attempt is left, and ends n.alive.
func (n *Node) drain() {
	if held := n.holding.len(); held > 0 && n.alive.Err() == nil {
		n.log.Info("draining", "dispatches", held, "timeout", n.opts.DrainTimeout)
	}
	deadline, cancel := context.WithTimeout(n.alive, n.opts.DrainTimeout)
	defer cancel()
	context.AfterFunc(deadline, n.abort)
	n.attempts.Wait()
	n.crew.dismiss()
	n.abort()
}
