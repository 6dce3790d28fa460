package dshruntime

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/runtime"
)

// sandboxMode lets a process write only in its own folder and the temporary one.
// It names both a mode of DSH's sandbox and the permission preset that has it.
const sandboxMode = "workspace-write"

// noBackend is how DSH says that the machine has no sandbox that it can use.
const noBackend = "no sandbox backend is usable"

// Confine implements [runtime.Sandbox] with the sandbox of DSH's own shell.
func (a *agent) Confine(ctx context.Context, job runtime.Job, argv []string) ([]string, error) {
	var confined struct {
		Argv []string `json:"argv"`
	}
	sandbox, err := a.host.Service(ctx, "sandbox")
	if err == nil {
		err = sandbox.Call(ctx, "confine", &confined, argv, map[string]string{"mode": sandboxMode, "workspaceRoot": job.Dir})
	}
	switch {
	case err == nil:
		return confined.Argv, nil
	case errors.Is(err, bridge.ErrNoService), strings.Contains(err.Error(), noBackend):
		return nil, nil
	}
	return nil, fmt.Errorf("ask for DSH's sandbox: %w", err)
}
