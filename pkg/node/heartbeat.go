package node

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/agora/agora/pkg/agora"
)

// Status is how a node stands with the store. It is zero until the first heartbeat is over.
type Status struct {
	// LastHeartbeat is when the store last accepted one, by the store's clock.
	LastHeartbeat agora.Time
	// Err is why the latest heartbeat failed, if it did.
	Err error
}

// Status may be called at any time.
func (n *Node) Status() Status { return *n.status.Load() }

func (n *Node) heartbeat(ctx context.Context) error {
	_, err := n.introduce(ctx)
	return err
}

// describe returns a heartbeat that lists the agents which are permitted now.
func (n *Node) describe() agora.NodeHeartbeatParams {
	now := *n.current.Load()
	now.Agents = slices.DeleteFunc(slices.Clone(now.Agents), func(a Agent) bool {
		err := a.refusal()
		if err == nil {
			n.withdrawn.Delete(a.AgentRef)
		} else if _, known := n.withdrawn.LoadOrStore(a.AgentRef, nil); !known {
			n.log.Error("withdrew an agent", "agent", a.AgentRef, "reason", err)
		}
		return err != nil
	})
	return now.heartbeat(n.state.identity)
}

func (a Agent) refusal() error {
	if a.Permit == nil {
		return nil
	}
	return a.Permit()
}

// introduce sends one heartbeat, and returns the node as the store now has it.
func (n *Node) introduce(ctx context.Context) (agora.Node, error) {
	p := n.describe()
	p.Capacity.Active = min(int(n.active.Load()), n.opts.MaxConcurrent)
	p.Bots = n.listBots(ctx)
	self, err := call(ctx, &n.link, callTimeout, n.store.NodeHeartbeat, p)
	if ctx.Err() == nil {
		n.status.Store(&Status{LastHeartbeat: cmp.Or(self.LastSeenAt, n.Status().LastHeartbeat), Err: err})
	}
	switch {
	case errors.Is(err, agora.ErrConflict):
		n.link.complain(slog.LevelWarn, "another instance is online under this node id; waiting for it to go", "error", err,
			"fix", "stop the other instance, or give this node another id")
	case refused(err):
		n.link.complain(slog.LevelError, "the store refused the heartbeat", "error", err)
	}
	return self, err
}

// register sends the first heartbeat. It waits out an outage or another instance.
func (n *Node) register(ctx context.Context) error {
	final := func(err error) bool { return fatalAtStart(err) && !errors.Is(err, agora.ErrConflict) }
	var self agora.Node
	err := retry(ctx, final, func() (err error) {
		self, err = n.introduce(ctx)
		return err
	})
	if err == nil && n.opts.implicitWorkspace {
		err = n.state.useFolder(n.opts.Workspaces[0].Dir, self.LastSeenAt)
	}
	return err
}

// fatalAtStart is stricter than refused: a node that has yet to work can tell
// its operator about a bad token by exiting.
func fatalAtStart(err error) bool { return refused(err) || tokenRefused(err) }

// stayOnline sends heartbeats for as long as the node is alive.
func (n *Node) stayOnline() {
	never := func(error) bool { return false }
	for n.beatNow.wait(n.alive, n.opts.HeartbeatInterval) {
		_ = retry(n.alive, never, func() error { return n.heartbeat(n.alive) })
	}
}

// leave takes the node offline and releases its claims. With a result still in
// the spool it leaves that to the lease: releasing a dispatch's last attempt
// would fail it, and the result would then come too late.
func (n *Node) leave() {
	if unsent, _ := n.state.spool.list(); len(unsent) > 0 {
		n.log.Warn("results are waiting on disk, and will be sent when this node next starts", "results", len(unsent), "folder", n.state.spool.dir)
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), partingTimeout)
	defer cancel()
	p := n.describe()
	p.Leaving = true
	if _, err := n.store.NodeHeartbeat(ctx, p); err != nil {
		n.log.Warn("could not sign off; the store will notice when the lease runs out", "error", err)
	}
}
