package governed

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/git"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/runtime/governed/cases"
)

// checkout is a private copy of a commit, ready to work in.
type checkout struct {
	*git.Private
	commit string
	root   string // the project's folder in it
}

func (a *attempt) links() []string {
	if a.project.Tests == nil {
		return nil
	}
	return a.project.Tests.LinkedFolders
}

// checkOut makes a checkout with the project's ignored dependencies.
func (a *attempt) checkOut(ctx context.Context, commit string) (*checkout, error) {
	dir, err := os.MkdirTemp(a.scratch, "")
	if err != nil {
		return nil, err
	}
	private, err := a.vault.Checkout(ctx, commit, a.step.Base, dir)
	if err != nil {
		return nil, err
	}
	c := &checkout{Private: private, commit: commit, root: filepath.Join(private.Dir, a.main.Prefix)}
	if err := os.MkdirAll(c.root, 0o755); err != nil {
		return nil, err
	}
	for _, link := range a.links() {
		target := a.linkTarget(link)
		if _, err := os.Stat(target); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := c.Link(a.inRepository(link), target); err != nil {
			return nil, setupFailed(fmt.Errorf("link the folder %s: %w", link, err))
		}
	}
	return c, a.setUp(ctx, c)
}

func (a *attempt) linkTarget(link string) string { return filepath.Join(a.step.Root, link) }

func setupFailed(err error) error {
	return runtime.Fail(agora.FailAgentStart, fmt.Errorf("GAC_SETUP_FAILED: %w", err))
}

// setUp runs the project's set-up command, unless nothing could be run afterwards.
func (a *attempt) setUp(ctx context.Context, c *checkout) error {
	if tests := a.project.Tests; tests == nil || len(tests.Setup) == 0 || a.step.Role.HasAgent() && !a.step.Tools.Shell {
		return nil
	}
	if err := cases.Setup(ctx, a.project, c.root, a.exec()); err != nil {
		return setupFailed(err)
	}
	changes, err := a.differences(ctx, c)
	if len(changes) > 0 {
		return setupFailed(fmt.Errorf("the set-up command changed %s; it may write only files that git ignores", agora.Some(a.shown(git.Paths(changes)))))
	}
	return err
}

// differences returns how a checkout differs from its commit.
func (a *attempt) differences(ctx context.Context, c *checkout) ([]git.Change, error) {
	status, err := c.Status(ctx)
	if err != nil {
		return nil, err
	}
	_, changes, err := a.record(ctx, c, status)
	return changes, err
}

// record stores what a checkout holds, and returns how that differs from its commit.
func (a *attempt) record(ctx context.Context, c *checkout, status git.Status) (tree string, changes []git.Change, err error) {
	if tree, err = c.Record(ctx, append(status.Tracked, status.Added...), a.opts.MaxBytes); err != nil {
		return "", nil, err
	}
	changes, err = a.vault.Changes(ctx, c.commit, tree)
	return tree, changes, err
}
