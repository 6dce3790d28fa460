package dshruntime

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agora/agora/bridge"
)

// checkPreset refuses a preset that the operator did not choose, since a preset
// decides which tools the model has.
func (a *agent) checkPreset(ctx context.Context, asked string, settings Settings) (err error) {
	if asked == "" || slices.Contains(settings.AllowedPresets, asked) {
		return nil
	}
	own := settings.Preset
	if own == "" {
		if own, err = a.defaultPreset(ctx); err != nil {
			return fmt.Errorf("find DSH's default preset: %w", err)
		}
	}
	if asked != own {
		return fmt.Errorf("agent_preset %q is not this agent's preset; leave it out, or have the operator list it in the agent's allowedPresets", asked)
	}
	return nil
}

// defaultPreset returns "" on a profile that has no presets.
func (a *agent) defaultPreset(ctx context.Context) (string, error) {
	presets, err := a.host.Service(ctx, "agentPresets")
	if errors.Is(err, bridge.ErrNoService) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	var preset struct {
		ID string `json:"id"`
	}
	err = presets.Call(ctx, "resolve", &preset, nil)
	return preset.ID, err
}
