package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/app"
	"github.com/agora/agora/pkg/app/attach"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/httpx"
	"github.com/agora/agora/pkg/server"
)

// examination is one run of agora doctor.
type examination struct {
	opts     attach.Options
	self     cli.Invocation
	store    *client.Client
	findings []finding
}

// run stops where a failure would only repeat itself in the later checks.
func (e *examination) run(ctx context.Context) {
	e.checkSettings()
	if e.checkProfiles(ctx) && e.hasNoServer() {
		e.report(pass, "server", "none is set up, and the DSH plugin needs none", "")
		return
	}
	if !e.checkServer(ctx) {
		return
	}
	onNode := e.checkNodeToken(ctx)
	if onNode && e.opts.Token == "" && e.opts.ServerURL != "" {
		return // a node's machine needs no other token
	}
	if who, ok := e.checkToken(ctx); ok {
		e.checkNodes(ctx)
		e.checkAgents(ctx)
		if who.IsAdmin() {
			e.checkQueues(ctx)
		}
	}
}

// failed reports err, if there is one, with the next step that the other commands would give.
func (e *examination) failed(check string, err error) bool {
	if err != nil {
		e.report(fail, check, err.Error(), nextStep(err))
	}
	return err != nil
}

func (e *examination) checkSettings() {
	path := e.opts.Home.SettingsPath()
	settings, flags := config.Settings{Node: app.NodeDefaults()}, pflag.NewFlagSet("", pflag.ContinueOnError)
	settings.ServerFlags(flags)
	settings.NodeFlags(flags)
	err := settings.Load(e.opts.Home, flags)
	if err == nil {
		_, err = app.NodeOptions(e.opts.Home, app.LocalNode, settings.Node, nil)
	}
	if err == nil {
		err = server.CheckSettings(settings.Preview(e.opts.Home))
	}
	if e.failed("settings", settings.Locate(err)) {
		return
	}
	before := len(e.findings)
	for _, key := range settings.IgnoredKeys() {
		e.report(warn, "settings", fmt.Sprintf("%q is not a setting%s", key.Path, key.Hint), fmt.Sprintf("correct or remove it in %s:%d", path, key.Line))
	}
	for _, key := range settings.RetiredKeys() {
		e.report(warn, "settings", key.Path+" is not enforced, so "+key.Effect, key.Remedy+"; then remove the key from "+path)
	}
	if settings.APIAuth.Off() {
		e.report(warn, "settings", "auth is off, so any user of this machine is the admin", "remove api_auth.enabled from "+path)
	}
	for _, w := range settings.Workspaces {
		if info, err := os.Stat(w.Dir); err != nil || !info.IsDir() {
			e.report(fail, "settings", fmt.Sprintf("workspace %s is %s, which is not a folder", w.Name, w.Dir), "create it, or correct "+path)
		}
	}
	for _, a := range settings.Agents {
		e.checkProgram(a, path)
	}
	if len(e.findings) == before {
		e.report(pass, "settings", "no problem in the home "+e.opts.Home.Dir, "")
	}
	e.reportPresets()
}

func (e *examination) checkServer(ctx context.Context) bool {
	var err error
	if e.store, err = attach.Client(e.opts); errors.Is(err, agora.ErrInvalid) {
		e.report(fail, "server", err.Error(), "correct "+config.EnvServerURL)
		return false
	} else if e.failed("server", err) {
		return false
	}
	address := e.opts.ServerURL
	if running, err := e.opts.Home.Running(); address == "" && err == nil {
		address = running.URL
	}
	u, _ := url.Parse(address) // the client has accepted it
	health, err := e.store.Health(ctx, agora.None{})
	inDashboard := err != nil && strings.HasPrefix(u.Path+"/", "/dashboard/") // which answers any path with a page
	if inDashboard || errors.Is(err, agora.ErrNotFound) && strings.Trim(u.Path, "/") != "" {
		e.report(fail, "server", address+" is a page of the server, not its address", fmt.Sprintf("set %s to %s://%s", config.EnvServerURL, u.Scheme, u.Host))
		return false
	} else if e.failed("server", err) {
		return false
	}
	e.report(pass, "server", fmt.Sprintf("Agora %s at %s", health.Version, address), "")
	if err := e.store.Ready(ctx); err != nil {
		e.report(fail, "database", err.Error(), "free disk space on the server, or bring its database back; the server's log has the cause, and it heals by itself")
		return false
	}
	if health.Version != agora.Version() {
		e.report(warn, "server", "this program is version "+agora.Version(), "install the same version on both sides, and restart the server")
	}
	if u.Scheme == "http" && !httpx.IsLoopback(u.Host) {
		e.report(warn, "server", "tokens and prompts cross the network unencrypted", "start the server with --tls-cert and --tls-key, or put it behind a TLS proxy")
	}
	return true
}

// checkNodeToken reports whether there is one.
func (e *examination) checkNodeToken(ctx context.Context) bool {
	const check, issue = "node token", "on the server's machine run `agora node-credentials issue NODE --token-only`, and put that in " + config.EnvNodeToken
	opts := e.opts
	if opts.Token = config.Env(config.EnvNodeToken); opts.Token == "" {
		return false
	}
	store, err := attach.Client(opts)
	var who agora.Principal
	if err == nil {
		who, err = store.Whoami(ctx, agora.None{})
	}
	switch id, isNode := strings.CutPrefix(who.Name, agora.NodeName("")); {
	case errors.Is(err, agora.ErrBadToken):
		e.report(fail, check, "the server does not accept "+config.EnvNodeToken, issue)
	case e.failed(check, err):
	case who.IsAdmin():
		e.report(warn, check, config.EnvNodeToken+" is the admin token, which is more than a node needs", issue)
	case !isNode || who.Require(agora.ScopeHeartbeat, id) != nil || who.Require(agora.ScopeDispatch, id) != nil:
		e.report(fail, check, fmt.Sprintf("the token of %s lacks the heartbeat or the dispatch scope", who.Name), issue)
	default:
		e.report(pass, check, "good for `agora node --id "+id+"`", "")
	}
	return true
}

func (e *examination) checkToken(ctx context.Context) (agora.Principal, bool) {
	who, err := e.store.Whoami(ctx, agora.None{})
	if e.failed("token", err) {
		return who, false
	}
	if who.Require(agora.ScopeClient, "") != nil {
		e.report(fail, "token", fmt.Sprintf("%s is the token of %s, which cannot send work", config.EnvAPIToken, who.Name),
			"move it to "+config.EnvNodeToken+", and get one from `agora tokens issue NAME`")
		return who, false
	}
	e.report(pass, "token", "accepted as "+who.Name, "")
	return who, true
}

func (e *examination) checkNodes(ctx context.Context) {
	listed, err := action.Nodes.Run(ctx, action.Env{Store: e.store}, action.ReadOn{})
	if e.failed("nodes", err) {
		return
	}
	nodes := listed.Data
	stale := slices.DeleteFunc(slices.Clone(nodes), func(n agora.Node) bool { return n.Presence == agora.Online })
	if online := len(nodes) - len(stale); online > 0 {
		e.report(pass, "nodes", fmt.Sprintf("%d of %d online", online, len(nodes)), "")
	} else {
		e.report(fail, "nodes", "none is online, so no work can run", "start one; "+e.self.Line("node", "--help")+" shows how")
	}
	for _, n := range stale[:min(len(stale), 10)] {
		e.report(warn, "nodes", fmt.Sprintf("%s was last seen at %s", n.NodeID, n.LastSeenAt.Std().Local().Format(time.DateTime)),
			"start `agora node --id "+n.NodeID+"` on its machine, or forget it with "+e.self.Line("nodes", "remove", n.NodeID))
	}
}

func (e *examination) checkAgents(ctx context.Context) {
	listed, err := action.Agents.Run(ctx, action.Env{Store: e.store}, action.ReadOn{})
	if e.failed("agents", err) || len(listed.Data) == 0 {
		return
	}
	targets := listed.Data
	pool := slices.DeleteFunc(slices.Clone(targets), func(t agora.Target) bool { return t.DefaultPool == "" })
	switch i := slices.IndexFunc(targets, func(t agora.Target) bool { return t.Default }); {
	case slices.ContainsFunc(pool, func(t agora.Target) bool { return t.Presence == agora.Online }):
		e.report(pass, "agents", fmt.Sprintf("%d in all; work goes to %s unless it names another", len(targets), pool[0].DefaultPool), "")
	case len(pool) > 0:
		e.report(warn, "agents", "work goes to "+pool[0].DefaultPool+", whose agents are all offline", "start one of their nodes")
	case i < 0:
		e.report(warn, "agents", "work that names no target is refused", "start the server with --default-target, naming one from "+e.self.Line("agents"))
	case targets[i].Diagnostic:
		e.report(warn, "agents", "work goes to "+targets[i].RuntimeTargetRef+", which only repeats the prompt", "start with a real one, such as --agent 'claude=exec:claude -p'")
	case targets[i].Presence != agora.Online:
		e.report(warn, "agents", "work goes to "+targets[i].RuntimeTargetRef+", which is offline", "start its node, or name another with --default-target")
	default:
		e.report(pass, "agents", fmt.Sprintf("%d in all; work goes to %s unless it names another", len(targets), targets[i].RuntimeTargetRef), "")
	}
	// A node that keeps its state in the server's home shares that home with its agents.
	if _, err := e.opts.Home.Running(); err == nil && slices.ContainsFunc(targets, func(t agora.Target) bool {
		_, err := os.Stat(e.opts.Home.NodeDir(t.NodeID))
		return err == nil && !t.Diagnostic && t.Presence == agora.Online
	}) {
		e.report(warn, "isolation", "agents run as the server's user, so they can read its admin token and its database",
			"if that matters, start the server with --no-node, and run `agora node` as another user or on another machine")
	}
}

func (e *examination) checkQueues(ctx context.Context) {
	stats, err := e.store.Stats(ctx, agora.None{})
	if e.failed("queue", err) {
		return
	}
	summary := fmt.Sprintf("%d running, %d waiting", stats.DispatchesClaimed, stats.DispatchesPending)
	if age := stats.Now.Sub(stats.OldestPendingAt); stats.DispatchesPending > 0 && age > 10*time.Minute {
		e.report(warn, "queue", fmt.Sprintf("%s, the oldest for %s", summary, age.Round(time.Minute)), "see why with "+e.self.Line("dispatches", "--status", "pending"))
	} else {
		e.report(pass, "queue", summary, "")
	}
	if stats.DeliveriesFailed > 0 {
		e.report(warn, "outbox", fmt.Sprintf("deliveries that have failed for good: %d", stats.DeliveriesFailed),
			"see why with "+e.self.Line("deliveries", "--status", "failed")+", then `agora retry ID`")
	}
}
