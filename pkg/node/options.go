package node

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
)

// The values of [Options] that are left zero.
const (
	DefaultMaxConcurrent = 16
	DefaultRunTimeout    = 4 * time.Hour
	DefaultAskTimeout    = agora.DefaultAskTimeoutSeconds * time.Second
	DefaultDrainTimeout  = time.Minute
	DefaultLeaseSeconds  = 60
	// DefaultWorkspace names the working directory of a node with no workspaces.
	DefaultWorkspace = "default"
)

const defaultMaxSpoolBytes = 2 << 30

// Agent is an agent as callers see it, and what runs it. Its WorkspaceAlias, if
// set, names the workspace for dispatches that name none.
type Agent struct {
	agora.Agent
	Runtime runtime.Runtime
	// Permissions says who decides its tool permissions. By default a human does.
	Permissions agora.Policy
	// Env is added to the environment of its processes.
	Env map[string]string
	// Permit, if set, is asked at each heartbeat. While it returns an error, the
	// node does not list the agent, and so gets no work for it.
	Permit func() error
}

// Workspace is a folder that callers may pick by name.
type Workspace struct{ Name, Dir string }

// Options configures a [Node]. ID, StateDir and Agents are required.
type Options struct {
	ID string
	// StateDir keeps the node's identity and its unsent results. It is created
	// if need be, and belongs to one node id.
	StateDir string
	Agents   []Agent
	// Workspaces are the folders that agents work in. The first is the default.
	Workspaces []Workspace
	// ExclusiveWorkspaces names those that take one job at a time. That holds for
	// their folders under any other name too.
	ExclusiveWorkspaces []string
	// AnyProject lets a governed step work on any project that has opted in.
	// Otherwise the project must be one of Workspaces.
	AnyProject bool
	// MaxConcurrent is how many agents run at once.
	MaxConcurrent int
	// RunTimeout stops an agent and fails its dispatch. Time spent waiting for an ask does not count.
	RunTimeout time.Duration
	// AskTimeout is how long a question or a tool permission stays open. It is rounded up to seconds.
	AskTimeout time.Duration
	// MaxSpoolBytes bounds the events that wait on disk for the store. The default is 2 GiB.
	MaxSpoolBytes int64
	// DrainTimeout is how long a stopping node waits for its work.
	DrainTimeout time.Duration
	// LeaseSeconds is how long the store waits for a silent node before it
	// takes the node for offline and its attempts for lost.
	LeaseSeconds int
	// ClaimLeaseSeconds takes the place of LeaseSeconds for attempts.
	ClaimLeaseSeconds int
	// HeartbeatInterval is a third of the lease, unless it is set to less.
	HeartbeatInterval time.Duration
	// Metadata is published with the node.
	Metadata agora.Object
	// Outbox, if set, has the node post answers to the chats that asked for them.
	Outbox *Outbox
	// Logger gets no prompts, answers or tokens. Nil discards the log.
	Logger *slog.Logger

	implicitWorkspace bool              // none was named
	sameFolder        map[string]string // as in [agora.Profile]
}

// resolved returns o with its defaults and with absolute paths, or says what is wrong with it.
func (o Options) resolved() (Options, error) {
	o.MaxConcurrent = cmp.Or(o.MaxConcurrent, DefaultMaxConcurrent)
	o.RunTimeout = cmp.Or(o.RunTimeout, DefaultRunTimeout)
	o.AskTimeout = cmp.Or(o.AskTimeout, DefaultAskTimeout)
	o.MaxSpoolBytes = cmp.Or(o.MaxSpoolBytes, defaultMaxSpoolBytes)
	o.DrainTimeout = cmp.Or(o.DrainTimeout, DefaultDrainTimeout)
	o.LeaseSeconds = cmp.Or(o.LeaseSeconds, DefaultLeaseSeconds)
	o.ClaimLeaseSeconds = cmp.Or(o.ClaimLeaseSeconds, o.LeaseSeconds)
	slowest := time.Duration(o.LeaseSeconds) * time.Second / 3
	o.HeartbeatInterval = min(cmp.Or(o.HeartbeatInterval, slowest), slowest)
	o.Outbox = o.Outbox.withDefaults()
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	switch {
	case o.StateDir == "":
		return o, errors.New("a node needs a state folder")
	case o.RunTimeout < 0 || o.DrainTimeout < 0 || o.HeartbeatInterval < 0:
		return o, errors.New("the heartbeat interval and the run and drain timeouts must not be negative")
	case o.AskTimeout < 0 || o.AskTimeout > agora.MaxAskTimeoutSeconds*time.Second:
		return o, fmt.Errorf("the ask timeout must be more than 0 and at most %dh, not %s", agora.MaxAskTimeoutSeconds/3600, o.AskTimeout)
	}
	o.implicitWorkspace = len(o.Workspaces) == 0
	var err error
	if o.StateDir, err = filepath.Abs(o.StateDir); err != nil {
		return o, err
	}
	if o.Workspaces, err = resolveWorkspaces(o.Workspaces); err != nil {
		return o, err
	}
	o.ExclusiveWorkspaces, o.sameFolder = exclusiveNames(o.Workspaces, o.ExclusiveWorkspaces)
	return o, o.check()
}

// check finds what the store would refuse, and agents that could not run.
func (o *Options) check() error {
	for _, a := range o.Agents {
		if a.Runtime == nil {
			return fmt.Errorf("agent %q has no runtime", a.AgentRef)
		}
		_, err := o.workspace(a.WorkspaceAlias)
		if err = cmp.Or(err, agora.CheckPolicy("permissions", a.Permissions)); err != nil {
			return fmt.Errorf("agent %q: %w", a.AgentRef, err)
		}
	}
	self := identity{InstanceID: "unassigned"}
	err := cmp.Or(o.heartbeat(self).Validate(), agora.DispatchClaimParams{NodeID: o.ID, InstanceID: self.InstanceID, LeaseSeconds: o.ClaimLeaseSeconds}.Validate())
	if err == nil && o.Outbox != nil {
		err = o.deliveryClaim(self).Validate()
	}
	return err
}

func resolveWorkspaces(given []Workspace) ([]Workspace, error) {
	if len(given) == 0 {
		given = []Workspace{{Name: DefaultWorkspace, Dir: "."}}
	}
	var all []Workspace
	for _, w := range given {
		switch {
		case w.Name == "" || len(w.Name) > agora.MaxKeyChars || strings.ContainsAny(w.Name, `/\`) || strings.ContainsFunc(w.Name, unicode.IsControl):
			return nil, fmt.Errorf("workspace name %q must be 1 to %d bytes of printable text without slashes", w.Name, agora.MaxKeyChars)
		case slices.Contains(workspaceNames(all), w.Name):
			return nil, fmt.Errorf("workspace %q is listed twice", w.Name)
		}
		info, err := os.Stat(w.Dir)
		if err == nil && !info.IsDir() {
			err = fmt.Errorf("%s is not a folder", w.Dir)
		}
		if err == nil {
			w.Dir, err = filepath.Abs(w.Dir)
		}
		if err != nil {
			return nil, fmt.Errorf("workspace %q: %w", w.Name, err)
		}
		all = append(all, w)
	}
	return all, nil
}

func workspaceNames(workspaces []Workspace) []string {
	var names []string
	for _, w := range workspaces {
		names = append(names, w.Name)
	}
	return names
}

// workspace returns the workspace of that name, or the default for no name.
func (o *Options) workspace(name agora.Optional) (Workspace, error) {
	for _, w := range o.Workspaces {
		if name == "" || w.Name == string(name) {
			return w, nil
		}
	}
	return Workspace{}, fmt.Errorf("node %s has no workspace %q; it has: %s", o.ID, name, strings.Join(workspaceNames(o.Workspaces), ", "))
}

func (o *Options) agent(ref string) (Agent, error) {
	if i := slices.IndexFunc(o.Agents, func(a Agent) bool { return a.AgentRef == ref }); i >= 0 {
		return o.Agents[i], nil
	}
	var refs []string
	for _, a := range o.Agents {
		refs = append(refs, a.AgentRef)
	}
	return Agent{}, fmt.Errorf("node %s has no agent %q; it has: %s", o.ID, ref, strings.Join(refs, ", "))
}

func (o *Options) claimLease() time.Duration { return time.Duration(o.ClaimLeaseSeconds) * time.Second }

func (o *Options) askTimeoutSeconds() int { return int(math.Ceil(o.AskTimeout.Seconds())) }

// heartbeat returns what the node tells the store about itself.
func (o *Options) heartbeat(self identity) agora.NodeHeartbeatParams {
	profile := agora.Profile{
		Protocol:        agora.NodeProtocol,
		InstanceID:      self.InstanceID,
		PluginVersion:   agora.Version(),
		HostFramework:   agora.HostFramework,
		RuntimeProvider: agora.RuntimeProvider,
		Agents:          make([]agora.Agent, 0, len(o.Agents)),
		Capacity:        agora.Capacity{MaxConcurrent: o.MaxConcurrent},
		LeaseSeconds:    o.LeaseSeconds,
		Metadata:        o.Metadata,
		Workspaces:      workspaceNames(o.Workspaces),

		ExclusiveWorkspaces: o.ExclusiveWorkspaces,
		SameFolder:          o.sameFolder,
		ProjectKeys:         o.projectKeys(),
	}
	for _, a := range o.Agents {
		if !slices.Contains(a.Features, agora.FeatureTimeLimit) { // which takes nothing of the runtime
			a.Features = append(slices.Clip(a.Features), agora.FeatureTimeLimit)
		}
		if !a.Diagnostic && !slices.Contains(a.Features, agora.FeatureGoverned) { // nor does this
			a.Features = append(slices.Clip(a.Features), agora.FeatureGoverned)
		}
		profile.Agents = append(profile.Agents, a.Agent)
	}
	return agora.NodeHeartbeatParams{NodeID: o.ID, Profile: profile, Boot: self.Boot}
}
