// Package repo makes real git repositories for tests.
package repo

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

// NoConfig holds the variables that hide the user's and the system's git config.
var NoConfig = []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}

// Tree is a working tree. Its methods end the test if they fail.
type Tree struct {
	Dir string

	t testing.TB
}

// New returns a repository's main tree, with one commit on main, and a worktree
// on the branch work. Their paths have spaces and Chinese names.
func New(t testing.TB, files ...string) (main, work Tree) {
	t.Helper()
	root := check.Must(filepath.EvalSymlinks(t.TempDir()))
	main, work = Tree{filepath.Join(root, "主 仓库"), t}, Tree{filepath.Join(root, "工作 区"), t}
	check.OK(t, os.Mkdir(main.Dir, 0o755))
	main.Git("init", "--quiet", "--template=", "--initial-branch=main")
	main.Commit(files...)
	main.Git("worktree", "add", "--quiet", "-b", "work", work.Dir)
	return main, work
}

// Git runs git in the tree, and returns its output.
func (r Tree) Git(args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=agent", "-c", "user.email=agent@example.com", "-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir, cmd.Env = r.Dir, append(os.Environ(), NoConfig...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Head returns the id of the commit that is checked out.
func (r Tree) Head() string { return r.Git("rev-parse", "HEAD") }

// Path returns where one of the tree's files is.
func (r Tree) Path(name string) string { return filepath.Join(r.Dir, name) }

// Write takes pairs of a name and its content, and removes a file whose content is "".
func (r Tree) Write(files ...string) {
	r.t.Helper()
	for ; len(files) > 0; files = files[2:] {
		path := r.Path(files[0])
		check.OK(r.t, os.RemoveAll(path))
		if files[1] != "" {
			check.OK(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
			check.OK(r.t, os.WriteFile(path, []byte(files[1]), 0o644))
		}
	}
}

// Commit writes files as [Tree.Write] does, and commits everything.
func (r Tree) Commit(files ...string) {
	r.t.Helper()
	r.Write(files...)
	r.Git("add", "--all", "--force")
	r.Git("commit", "--quiet", "--allow-empty", "--message=work")
}

// Files returns the content of each file outside .git, by its name.
func (r Tree) Files() map[string]string {
	r.t.Helper()
	tree, files := os.DirFS(r.Dir), map[string]string{}
	check.OK(r.t, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case name == ".git" && entry.IsDir():
			return fs.SkipDir
		case name != ".git" && !entry.IsDir():
			files[name] = string(check.Must(fs.ReadFile(tree, name)))
		}
		return err
	}))
	return files
}
