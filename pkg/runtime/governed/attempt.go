package governed

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/git"
	"github.com/agora/agora/pkg/mend"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/runtime"
)

// stateFolder is where a project keeps what no step may see or change.
const stateFolder = ".dsh"

// maxListed bounds the lists in a result that only inform.
const maxListed = 200

// lastLook bounds the comparison of the project after a step was stopped.
const lastLook = 2 * time.Second

// attempt is one try at a step.
type attempt struct {
	opts  Options
	inner runtime.Runtime
	job   runtime.Job
	step  *agora.Step
	sink  runtime.Sink

	project *project.Project
	main    *git.Tree // the user's own checkout
	vault   *git.Vault
	scratch string
	seen    agora.StepResult
}

// open finds the project, and the task's vault unless this step makes it.
func (a *attempt) open(ctx context.Context) (err error) {
	if err := a.opts.allows(a.step.Root); err != nil {
		return err
	}
	if a.project, err = project.Load(a.step.Root); err != nil {
		return err
	}
	if a.project.Hash != a.step.ProjectHash {
		return fmt.Errorf("GAC_PROJECT_CHANGED: the project file of %s is not the one that the user consented to; put it back, or cancel the task and ask again", a.step.Root)
	}
	if a.main, err = openProject(ctx, a.step.Root); err != nil {
		return err
	}
	if a.step.Role == agora.RoleSnapshot || a.blind() {
		return nil
	}
	if a.vault, err = git.OpenVault(ctx, a.vaultDir()); errors.Is(err, fs.ErrNotExist) {
		return errors.New("GAC_SNAPSHOT_MISSING: this node no longer has the task's snapshot; cancel the task and start another")
	} else if err != nil {
		return err
	}
	return os.Chtimes(a.vaultDir(), time.Time{}, time.Now()) // puts off its expiry
}

func (a *attempt) blind() bool {
	return a.step.Role.HasAgent() && !a.step.Tools.Read && len(a.step.WriteScope) == 0
}

// inRepository returns git's path for one that is relative to the project.
func (a *attempt) inRepository(name string) string { return path.Join(a.main.Prefix, name) }

// inProject is the reverse of inRepository.
func (a *attempt) inProject(name string) string {
	relative, _ := filepath.Rel(a.main.Prefix, name) // both are relative
	return filepath.ToSlash(relative)
}

// shown returns git's paths as a result has them.
func (a *attempt) shown(names []string) (all []string) {
	for _, name := range names {
		all = append(all, mend.Text(a.inProject(name)))
	}
	return all
}

// watchProject notes what changes in the user's own checkout during work.
func (a *attempt) watchProject(ctx context.Context, work func() error) error {
	before, err := a.main.Marks(ctx)
	if err != nil {
		return err
	}
	failure := work()
	if ctx.Err() != nil { // a step that was stopped may have written there too
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), lastLook)
		defer cancel()
	}
	after, err := a.main.Marks(ctx)
	if err == nil {
		for _, name := range after.Since(before) {
			if len(a.seen.MainChanges) < maxListed && !git.Below(name, a.inRepository(stateFolder)) {
				a.seen.MainChanges = append(a.seen.MainChanges, mend.Text(name))
			}
		}
	}
	switch {
	case failure == nil:
		return err
	case len(a.seen.MainChanges) > 0:
		return fmt.Errorf("%w\nMeanwhile these changed in the project itself: %s", failure, agora.Some(a.seen.MainChanges))
	default:
		return failure
	}
}

// explain adds the next step to an error about size.
func (a *attempt) explain(err error) error {
	if errors.Is(err, git.ErrTooLarge) {
		return runtime.Fail(agora.FailOutputLimit, fmt.Errorf("GAC_CHECKOUT_TOO_LARGE: %w: a checkout holds at most %d MiB; have git ignore large files, and list large dependencies as linked folders", err, a.opts.MaxBytes>>20))
	}
	return err
}
