// Package git runs the git program, version 2.38 or later, on working trees that
// an agent has written to.
//
// An agent in a linked worktree can write the config and the hooks of the whole
// repository. So no program that a repository names is ever run: not its hooks,
// filters, merge drivers, file monitor or transports, nor its submodules'. The
// user's global and system config apply as usual.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// ErrNoTree says that a folder is not in a working tree.
var ErrNoTree = errors.New("not in a git working tree")

// Tree is a working tree: a repository's main one, or a linked one.
type Tree struct {
	// Dir is its top folder, with symbolic links resolved.
	Dir string

	gitDir, commonDir string
	indexFile         string // if it is not the usual one
	env               []string
	disabledFilters   []string
	inherited         []*os.File // by each git process
}

// Open returns the working tree that dir is in.
func Open(ctx context.Context, dir string) (*Tree, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoTree, err)
	}
	t := &Tree{Dir: dir, env: environment()}
	out, err := t.run(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
	if exitCode(err) > 0 {
		return nil, fmt.Errorf("%w: %w", ErrNoTree, err)
	} else if err != nil {
		return nil, err
	}
	paths := strings.Split(filepath.FromSlash(out), "\n")
	if len(paths) != 3 {
		return nil, errors.New("git's answer has the wrong shape: it must be version 2.38 or later, and the path must have no line break")
	}
	// A repository's core.worktree can name any folder.
	if below, err := filepath.Rel(paths[0], dir); err != nil || !filepath.IsLocal(below) {
		return nil, fmt.Errorf("%w: core.worktree points to %s", ErrNoTree, paths[0])
	}
	t.Dir, t.gitDir, t.commonDir = paths[0], paths[1], paths[2]
	t.env = append(t.env, "GIT_DIR="+t.gitDir, "GIT_WORK_TREE="+t.Dir)
	return t, t.distrustConfig(ctx)
}

// SameRepository reports whether other is a working tree of t's repository.
func (t *Tree) SameRepository(other *Tree) bool { return t.commonDir == other.commonDir }

// redirections would aim git at another repository, as they do inside a hook.
var redirections = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
	"GIT_NAMESPACE", "GIT_PREFIX", "GIT_CONFIG", "GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT",
}

func environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(redirections, name) || strings.HasPrefix(name, "AGORA_")
	})
	return append(env,
		"GIT_ALLOW_PROTOCOL=",      // a partial clone would fetch through the repository's own commands
		"GIT_NO_REPLACE_OBJECTS=1", // an id means the commit that has it
		"GIT_GRAFT_FILE=",
		"GIT_OPTIONAL_LOCKS=0", // looking changes nothing
	)
}

func (t *Tree) run(ctx context.Context, args ...string) (string, error) {
	out, err := t.pipe(ctx, "", args...)
	return strings.TrimSuffix(out, "\n"), err
}

// list runs a command whose output is items that each end in a NUL.
func (t *Tree) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := t.pipe(ctx, "", args...)
	return items(out), err
}

func items(out string) []string {
	all := strings.Split(out, "\x00")
	return all[:len(all)-1]
}

// pipe returns git's output, also if it fails.
func (t *Tree) pipe(ctx context.Context, input string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env, cmd.ExtraFiles, cmd.Stderr = t.Dir, t.env, t.inherited, &stderr
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	out, err := cmd.Output()
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		err = fmt.Errorf("install git 2.38 or later: %w", err)
	default:
		err = fmt.Errorf("git %s: %s (%w)", args[0], strings.TrimSpace(stderr.String()), err)
	}
	return string(out), err
}

// exitCode returns the status that git failed with, or else 0 or -1.
func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return 0
}

// holds turns the error of a command that says no with status 1 into its answer.
func holds(_ string, err error) (bool, error) {
	if exitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}
