package app

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/node"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/runtime/acp"
	"github.com/agora/agora/pkg/runtime/command"
)

const kindACP = "acp"

// kinds makes the runtime of each kind of agent, and says what it can do.
var kinds = map[string]func(config.Agent) (runtime.Runtime, []agora.Feature, error){
	"exec":  execRuntime,
	kindACP: acpRuntime,
}

func execRuntime(a config.Agent) (runtime.Runtime, []agora.Feature, error) {
	// A setting that looks like a safeguard must not be ignored.
	if a.Mode != "" || a.IdleTimeout != 0 || a.Permissions != "" {
		return nil, nil, errors.New("an exec agent never asks and has no session; remove its permissions, mode and idle_timeout, or make it an acp agent")
	}
	run, err := command.New(a.Command)
	return run, nil, err
}

func acpRuntime(a config.Agent) (runtime.Runtime, []agora.Feature, error) {
	line := CommandLine(a)
	newCommand, err := command.Line(line)
	if err != nil {
		var names []string
		for _, p := range acp.Presets() {
			names = append(names, p.Name)
		}
		return nil, nil, fmt.Errorf("%w; give one, or one of the presets %s", err, strings.Join(names, ", "))
	}
	if a.IdleTimeout < 0 {
		return nil, nil, fmt.Errorf("idle_timeout must be more than 0, not %s", time.Duration(a.IdleTimeout))
	}
	return acp.Of(newCommand, acp.Options{Model: a.Model, Mode: a.Mode, IdleTimeout: time.Duration(a.IdleTimeout)}), acp.Features(line), nil
}

// CommandLine returns what an agent runs. An ACP agent's command may name a
// preset, and with no command its own name may.
func CommandLine(a config.Agent) string {
	if a.Kind != kindACP {
		return a.Command
	}
	if preset := acp.Expand(a.Name); a.Command == "" && preset != a.Name {
		return preset
	}
	return acp.Expand(a.Command)
}

func newAgent(a config.Agent) (node.Agent, error) {
	if err := cmp.Or(agora.CheckAgentRef("the name", a.Name), agora.CheckPolicy("permissions", a.Permissions), checkEnv(a.Env)); err != nil {
		return node.Agent{}, err
	}
	newRuntime, known := kinds[a.Kind]
	if !known {
		return node.Agent{}, fmt.Errorf("%q is not a kind of agent; the kinds are %s, as in --agent '%s=exec:COMMAND'",
			a.Kind, strings.Join(slices.Sorted(maps.Keys(kinds)), ", "), a.Name)
	}
	run, features, err := newRuntime(a)
	return node.Agent{Runtime: run, Permissions: a.Permissions, Env: a.Env, Agent: agora.Agent{
		AgentRef:       a.Name,
		DisplayName:    agora.Optional(a.DisplayName),
		Model:          agora.Optional(a.Model),
		WorkspaceAlias: agora.Optional(a.Workspace),
		Roles:          a.Roles,
		Capabilities:   a.Capabilities,
		Features:       features,
	}}, err
}

// checkEnv shows no value, since one may be a secret.
func checkEnv(env map[string]string) error {
	for name, value := range env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.ContainsRune(value, 0) {
			shown, _, _ := strings.Cut(name, "=")
			return fmt.Errorf("env %q cannot be set: a name must not be empty or hold =, and nothing may hold a NUL", shown)
		}
	}
	return nil
}
