package app

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/node"
	"github.com/agora/agora/pkg/runtime/echo"
)

// NodeDefaults returns the settings of a node about which nothing is said.
func NodeDefaults() config.Node {
	return config.Node{
		MaxConcurrent: node.DefaultMaxConcurrent,
		RunTimeout:    config.Duration(node.DefaultRunTimeout),
		AskTimeout:    config.Duration(node.DefaultAskTimeout),
		DrainTimeout:  config.Duration(node.DefaultDrainTimeout),
		LeaseSeconds:  node.DefaultLeaseSeconds,
	}
}

// NodeOptions turns settings into the options of the node with this id, whose
// state is kept in the home. With no agent named, the node has echo.
func NodeOptions(home config.Home, id string, s config.Node, logger *slog.Logger) (*node.Options, error) {
	if err := checkNode(id, s); err != nil {
		return nil, err
	}
	opts := &node.Options{
		ID:            id,
		StateDir:      home.NodeDir(id),
		MaxConcurrent: s.MaxConcurrent,
		RunTimeout:    time.Duration(s.RunTimeout),
		AskTimeout:    time.Duration(s.AskTimeout),
		DrainTimeout:  max(time.Duration(s.DrainTimeout), time.Nanosecond), // zero would mean the default
		LeaseSeconds:  s.LeaseSeconds,
		Logger:        logger,
	}
	for i, a := range s.Agents {
		if slices.ContainsFunc(s.Agents[:i], func(earlier config.Agent) bool { return earlier.Name == a.Name }) {
			return nil, fmt.Errorf("agent %q is listed twice; give each its own name", a.Name)
		}
		agent, err := newAgent(a)
		if err != nil {
			return nil, fmt.Errorf("agent %q: %w", a.Name, err)
		}
		opts.Agents = append(opts.Agents, agent)
	}
	if len(opts.Agents) == 0 {
		opts.Agents = []node.Agent{{Agent: echo.Agent(), Runtime: echo.New()}}
	}
	for _, w := range s.Workspaces {
		opts.Workspaces = append(opts.Workspaces, node.Workspace{Name: w.Name, Dir: w.Dir})
		if w.Exclusive {
			opts.ExclusiveWorkspaces = append(opts.ExclusiveWorkspaces, w.Name)
		}
	}
	return opts, nil
}

// checkNode refuses the zeros that [node.Options] would take for "the default".
func checkNode(id string, s config.Node) error {
	switch {
	case s.MaxConcurrent < 1:
		return fmt.Errorf("--max-concurrent must be at least 1, not %d", s.MaxConcurrent)
	case s.RunTimeout <= 0:
		return fmt.Errorf("--run-timeout must be more than 0, not %s", time.Duration(s.RunTimeout))
	case s.AskTimeout <= 0:
		return fmt.Errorf("--ask-timeout must be more than 0, not %s", time.Duration(s.AskTimeout))
	case s.DrainTimeout < 0:
		return fmt.Errorf("--drain-timeout must be 0 or more, not %s", time.Duration(s.DrainTimeout))
	case s.LeaseSeconds < agora.MinLeaseSeconds || s.LeaseSeconds > agora.MaxLeaseSeconds:
		return fmt.Errorf("--lease-seconds must be from %d to %d, not %d", agora.MinLeaseSeconds, agora.MaxLeaseSeconds, s.LeaseSeconds)
	}
	return agora.CheckName("--id", id)
}
