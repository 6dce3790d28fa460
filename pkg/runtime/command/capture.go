package command

import (
	"context"
	"io"
	"os/exec"

	"github.com/agora/agora/pkg/runtime"
)

// Capture runs cmd as [Start] does, with no input, and copies its output as UTF-8.
// When cmd exits or ctx ends, it kills all that cmd started. It returns the cause
// of ctx, or else what [exec.Cmd.Wait] returned.
func Capture(ctx context.Context, cmd *exec.Cmd, job runtime.Job, stdout, stderr io.Writer) error {
	streams, err := attach(cmd, "")
	if err != nil {
		return err
	}
	defer streams.close()
	tree, err := Start(cmd, job)
	if err != nil {
		return err
	}
	defer tree.Close()

	streams.pump(stdout, stderr)
	select {
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-tree.Exited():
		err = tree.Wait()
	}
	_ = tree.Kill() // the result stands either way
	streams.drain(ctx)
	return err
}
