package governed

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"slices"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/runtime/governed/cases"
)

// maxHistory is far more commits than a task's attempts can make.
const maxHistory = 10_000

// runCases runs each case on the merged work, and those of new behaviour also without it.
func (a *attempt) runCases(ctx context.Context) (answer string, err error) {
	if a.seen.Commit, err = a.combine(ctx); err != nil {
		return "", err
	}
	changed, err := a.vault.ChangedPaths(ctx, a.step.Base, a.seen.Commit)
	if err != nil {
		return "", err
	}
	a.seen.ChangedPaths = a.shown(changed)
	merged, err := a.runOn(ctx, a.seen.Commit, a.seen.Tree, "merged work", a.step.Cases)
	if err != nil {
		return "", err
	}
	onBase, err := a.runOnBase(ctx, changed)
	if err != nil {
		return "", err
	}
	passed := 0
	for i, c := range a.step.Cases {
		run := agora.CaseRun{CaseID: c.ID, Merged: merged[i]}
		if c.NewBehavior {
			run.OnBase, onBase = &onBase[0], onBase[1:]
		}
		if run.Merged.Outcome == agora.TestPassed {
			passed++
		}
		a.seen.Runs = append(a.seen.Runs, run)
	}
	a.seen.Environment = a.environment(slices.ContainsFunc(merged, func(run agora.TestRun) bool { return run.Sandboxed }))
	return fmt.Sprintf("%d of %d tests passed on the tree %s.", passed, len(merged), a.seen.Tree), nil
}

func (a *attempt) runOnBase(ctx context.Context, changed []string) ([]agora.TestRun, error) {
	fresh := slices.DeleteFunc(slices.Clone(a.step.Cases), func(c agora.Case) bool { return !c.NewBehavior })
	if len(fresh) == 0 {
		return nil, nil
	}
	paths, err := a.testPaths(ctx, changed)
	if err != nil {
		return nil, err
	}
	tree, err := a.vault.Overlay(ctx, a.step.Base, a.seen.Commit, paths)
	if err != nil {
		return nil, err
	}
	commit, err := a.vault.Commit(ctx, tree, "Add only the tests", a.step.Base)
	if err != nil {
		return nil, err
	}
	return a.runOn(ctx, commit, tree, "base", fresh)
}

// testPaths returns the changed paths that are tests: by the project's word, or
// because a test builder wrote them. Merging its commit instead would bring
// along any product change that it started from.
func (a *attempt) testPaths(ctx context.Context, changed []string) ([]string, error) {
	paths := slices.DeleteFunc(slices.Clone(changed), func(name string) bool { return !a.project.Authority.TestPaths.Matches(a.inProject(name)) })
	for _, change := range a.step.TestChanges {
		history, err := a.vault.History(ctx, a.step.Base+".."+change, maxHistory)
		if err != nil {
			return nil, err
		}
		for _, commit := range history {
			if commit.Subject != history[0].Subject {
				continue
			}
			written, err := a.vault.ChangedPaths(ctx, commit.Parent, commit.ID)
			if err != nil {
				return nil, err
			}
			paths = append(paths, written...)
		}
	}
	return paths, nil
}

// runOn runs cases on a commit. After one that changes the checkout, the next gets another.
func (a *attempt) runOn(ctx context.Context, commit, tree, label string, list []agora.Case) (runs []agora.TestRun, err error) {
	var c *checkout
	for i, one := range list {
		if c == nil {
			if c, err = a.checkOut(ctx, commit); err != nil {
				return nil, err
			}
		}
		run := cases.Run(ctx, a.project, c.root, one.Test, a.exec())
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		run.Tree = tree
		runs = append(runs, run)
		a.sink.Emit(runtime.Text(fmt.Sprintf("%s on the %s: %s\n", one.ID, label, run.Outcome)))
		if i == len(list)-1 || !a.intact(ctx, c) {
			a.opts.discard(filepath.Dir(c.Dir))
			c = nil
		}
	}
	return runs, nil
}

func (a *attempt) intact(ctx context.Context, c *checkout) bool {
	changes, err := a.differences(ctx, c)
	return err == nil && len(changes) == 0
}

// exec gives the project's commands the agent's sandbox, since agents wrote what they run.
func (a *attempt) exec() cases.Exec {
	sandbox, _ := a.inner.(runtime.Sandbox)
	return cases.Exec{Job: a.job, Sandbox: sandbox}
}

// environment identifies what, besides the tree, a result may depend on.
func (a *attempt) environment(sandboxed bool) string {
	parts := []string{a.job.NodeID, a.project.Hash, os.Getenv("PATH"), fmt.Sprint(a.job.Env, sandboxed)}
	var files []string
	if tests := a.project.Tests; tests != nil {
		program, _ := exec.LookPath(tests.Command[0]) // one in the checkout is part of the tree
		files = append(files, program)
	}
	for _, link := range a.links() {
		files = append(files, a.linkTarget(link))
	}
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			parts = append(parts, fmt.Sprint(file, info.Size(), info.ModTime().UnixNano()))
		}
	}
	return goruntime.GOOS + "-" + goruntime.GOARCH + "-" + digest(parts...)[:16]
}
