package acp

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// Preset is a well-known agent, whose Name may stand for its Command.
type Preset struct {
	Name, Command string
	// Install is the command that installs it, where there is one.
	Install string
	// liveUsage says that it was seen to report tokens while it works.
	liveUsage bool
}

// Presets returns the well-known agents.
func Presets() []Preset {
	const npm = "npm install -g "
	return []Preset{
		{Name: "claude", Command: "claude-agent-acp", Install: npm + "@agentclientprotocol/claude-agent-acp"},
		{Name: "codex", Command: "codex-acp", Install: npm + "@agentclientprotocol/codex-acp"},
		{Name: "gemini", Command: "gemini --acp", Install: npm + "@google/gemini-cli"},
		{Name: "hermes", Command: "hermes acp"},
		{Name: "qwen", Command: "qwen --acp", Install: npm + "@qwen-code/qwen-code", liveUsage: true},
		{Name: "dsh", Command: "dsh --profile acp"},
	}
}

// Program returns the first word of the preset's command.
func (p Preset) Program() string { return program(p.Command) }

func program(commandLine string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(commandLine), " ")
	return first
}

// Expand returns the command of the preset that commandLine names, or else commandLine.
func Expand(commandLine string) string {
	for _, p := range Presets() {
		if p.Name == strings.TrimSpace(commandLine) {
			return p.Command
		}
	}
	return commandLine
}

// Features returns what the agent that commandLine starts can be relied on for.
// ACP has no steering, and no standard report of tokens before a turn ends.
func Features(commandLine string) []agora.Feature {
	features := []agora.Feature{agora.FeatureToolCallLimit}
	runs := filepath.Base(program(commandLine))
	if slices.ContainsFunc(Presets(), func(p Preset) bool { return p.liveUsage && p.Program() == runs }) {
		features = append(features, agora.FeatureTokenLimit)
	}
	return features
}
