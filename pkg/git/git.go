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
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ErrNoTree says that a folder is not in a working tree.
var ErrNoTree = errors.New("not in a git working tree")

// Tree is a working tree: a repository's main one, or a linked one.
type Tree struct {
	// Dir is its top folder, with symbolic links resolved.
	Dir string
	// Prefix is git's path for the folder that was opened, or "." for the top.
	Prefix string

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
	out, err := t.run(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir", "--show-prefix", "--is-inside-work-tree")
	if exitCode(err) > 0 {
		return nil, fmt.Errorf("%w: %w", ErrNoTree, err)
	} else if err != nil {
		return nil, err
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 5 {
		return nil, fmt.Errorf("%w, and the path must have no line break", errShape)
	}
	// A repository's core.worktree can name any folder. Only git can tell, since
	// on macOS and Windows it may spell dir in another way.
	if lines[4] != "true" {
		return nil, fmt.Errorf("%w: core.worktree points to %s", ErrNoTree, lines[0])
	}
	t.Dir, t.gitDir, t.commonDir = filepath.FromSlash(lines[0]), filepath.FromSlash(lines[1]), filepath.FromSlash(lines[2])
	t.Prefix = path.Clean(lines[3])
	t.env = append(t.env, "GIT_DIR="+t.gitDir, "GIT_WORK_TREE="+t.Dir)
	return t, t.distrustConfig(ctx)
}

// SameRepository reports whether other is a working tree of t's repository.
func (t *Tree) SameRepository(other *Tree) bool { return t.commonDir == other.commonDir }

// redirections would aim git at another repository, as they do inside a hook, or at other paths.
var redirections = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
	"GIT_NAMESPACE", "GIT_PREFIX", "GIT_CONFIG", "GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT",
	"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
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

// pipe returns git's output, also if it fails.
func (t *Tree) pipe(ctx context.Context, input string, args ...string) (string, error) {
	var stdin io.Reader
	if input != "" {
		stdin = strings.NewReader(input)
	}
	var out strings.Builder
	err := t.stream(ctx, stdin, &out, args...)
	return out.String(), err
}

const (
	// pipePatience is how long a filter that outlives git can hold up a call.
	pipePatience = 3 * time.Second
	// causeBytes is how much of the end of stderr an error has. A warning for each file may come before.
	causeBytes = 2000
)

func (t *Tree) stream(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env, cmd.ExtraFiles, cmd.WaitDelay = t.Dir, t.env, t.inherited, pipePatience
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &stderr
	switch err := cmd.Run(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("install git 2.38 or later: %w", err)
	default:
		stderr.Next(max(stderr.Len()-causeBytes, 0))
		return fmt.Errorf("git %s: %s (%w)", args[0], strings.TrimSpace(strings.ToValidUTF8(stderr.String(), "")), err)
	}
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
