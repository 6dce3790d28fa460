package agoraplugin

import (
	"context"
	"errors"
	"time"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/bridge/agoraplugin/dshruntime"
	"github.com/agora/agora/pkg/app/attach"
	"github.com/agora/agora/pkg/node"
)

// A node that cannot start is tried again, since its folder may be mounted, its
// token mended, or its state unlocked by the DSH before it.
const (
	firstRestart = time.Second
	lastRestart  = 30 * time.Second
)

// worker is the plugin's node, or why there is none.
type worker struct {
	node     *node.Node
	err      error
	disabled bool
}

// nodeEnabled is false by default in a DSH that answers one task and exits, as
// it would claim queued work only to use up its attempts. DSH must have booted.
func (p *plugin) nodeEnabled(ctx context.Context) bool {
	if p.config.NodeEnabled != nil {
		return *p.config.NodeEnabled
	}
	// The service holds that task, whatever the profile is called. A run that was
	// given none, as with --help, is known only by its profile.
	_, err := p.host.Service(ctx, "headlessStartup")
	return errors.Is(err, bridge.ErrNoService) && p.host.Profile != "headless"
}

// keepWorking runs the node until ctx ends.
func (p *plugin) keepWorking(ctx context.Context) {
	var logged string
	for pause := firstRestart; ; pause = min(2*pause, lastRestart) {
		err := p.work(ctx)
		if ctx.Err() != nil {
			return
		}
		p.worker.Store(&worker{err: err})
		if err.Error() != logged {
			logged = err.Error()
			p.log.Error("this DSH takes no work, and keeps trying to", "error", err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

// work returns nil only once ctx has ended.
func (p *plugin) work(ctx context.Context) error {
	opts, err := p.nodeOptions()
	if err != nil {
		return err
	}
	store, err := attach.Client(p.server.asNode)
	if err != nil {
		return err
	}
	// Else the built-in runtime could be handed work that an extension is about to claim.
	if !p.extensions.AwaitFirst(ctx) {
		return nil
	}
	var changed <-chan struct{}
	opts.Agents, changed = p.agents()
	n, err := node.New(store, opts)
	if err != nil {
		return err
	}
	p.worker.Store(&worker{node: n})
	following, stop := context.WithCancel(ctx)
	defer stop()
	go p.followExtensions(following, n, changed)
	// There is no drain: DSH ends its sessions as it stops, and allows five seconds.
	defer context.AfterFunc(ctx, n.Abort)()
	return n.Run(context.WithoutCancel(ctx))
}

// agents returns the node's agents, and a channel that is closed when they may have changed.
func (p *plugin) agents() ([]node.Agent, <-chan struct{}) {
	agents, changed := p.extensions.Agents()
	for i, a := range agents {
		agents[i].Runtime = dshruntime.ExcuseStop(a.Runtime)
	}
	return agents, changed
}

// followExtensions keeps the node's agents in step as extensions come and go.
func (p *plugin) followExtensions(ctx context.Context, n *node.Node, changed <-chan struct{}) {
	for {
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
		var agents []node.Agent
		agents, changed = p.agents()
		if err := n.SetAgents(agents); err != nil {
			p.log.Error("the node keeps the agents that it had", "error", err)
		}
	}
}
