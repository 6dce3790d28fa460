package git

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Vault is a git folder with no working tree, which keeps commits that are not
// yet a repository's business. It reads that repository's objects and writes only
// its own. It has no refs and reads no user's config, so it has no hooks or filters.
type Vault struct{ *Tree }

// NewVault makes a vault for t's repository in dir, or brings one up to date.
func (t *Tree) NewVault(ctx context.Context, dir string) (*Vault, error) {
	if err := t.borrower(ctx, dir, "--bare"); err != nil {
		return nil, err
	}
	// The rules that are in no commit, as they are now. The later ones win.
	global, err := t.run(ctx, "config", "--type=path", "--default=", "core.excludesFile")
	if err != nil {
		return nil, err
	}
	var rules []byte
	for _, file := range []string{global, filepath.Join(t.commonDir, "info", "exclude")} {
		content, _ := os.ReadFile(file) // git too goes on without it
		rules = append(append(rules, content...), '\n')
	}
	if err := writeFile(filepath.Join(dir, "info", "exclude"), rules); err != nil {
		return nil, err
	}
	return OpenVault(ctx, dir)
}

// OpenVault returns the vault in dir, or [os.ErrNotExist].
func OpenVault(ctx context.Context, dir string) (*Vault, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	t := &Tree{Dir: dir, gitDir: dir, commonDir: dir, env: append(bareEnvironment(), "GIT_DIR="+dir)}
	return &Vault{t}, t.distrustConfig(ctx)
}

func bareEnvironment() []string {
	// Git for Windows knows this name too, and refuses NUL.
	return append(environment(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
}

// borrower makes an empty git folder that can read t's objects.
func (t *Tree) borrower(ctx context.Context, gitDir string, options ...string) error {
	format, err := t.run(ctx, "rev-parse", "--show-object-format")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(gitDir, 0o700); err != nil {
		return err
	}
	fresh := Tree{Dir: filepath.Dir(gitDir), env: append(bareEnvironment(), "GIT_DIR="+gitDir)}
	if _, err := fresh.run(ctx, append([]string{"init", "--quiet", "--template=", "--object-format=" + format}, options...)...); err != nil {
		return err
	}
	return errors.Join(
		writeFile(filepath.Join(gitDir, "objects", "info", "alternates"), []byte(filepath.Join(t.commonDir, "objects")+"\n")),
		copyIfPresent(filepath.Join(t.commonDir, "shallow"), filepath.Join(gitDir, "shallow")))
}

// writingTo returns t, with its new objects going to the vault.
func (t *Tree) writingTo(v *Vault) *Tree {
	return t.with("GIT_OBJECT_DIRECTORY=" + filepath.Join(v.gitDir, "objects"))
}

// Snapshot stores t's files as they are, without those that are ignored, in a
// nested repository, or at or below one of leftOut. It returns the tree's id, and
// changes nothing in t or its repository.
func (v *Vault) Snapshot(ctx context.Context, t *Tree, leftOut []string, maxBytes int64) (string, error) {
	draft, done, err := t.writingTo(v).withScratchIndex(v.gitDir)
	if err != nil {
		return "", err
	}
	defer done()
	if err := copyIfPresent(filepath.Join(t.gitDir, "index"), draft.indexFile); err != nil {
		return "", err
	}
	paths, err := draft.modified(ctx)
	if err != nil {
		return "", err
	}
	untracked, err := draft.list(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return "", err
	}
	untracked = slices.DeleteFunc(untracked, func(path string) bool {
		_, err := t.lookUp(path)
		return err != nil // as git leaves out a folder that it cannot list
	})
	paths = slices.DeleteFunc(append(paths, untracked...), func(path string) bool { return strings.HasSuffix(path, "/") || Below(path, leftOut...) })
	if err := draft.stageFiles(ctx, paths, maxBytes); err != nil {
		return "", err
	}
	if _, err := draft.run(ctx, append([]string{"rm", "-r", "--cached", "--force", "--quiet", "--sparse", "--ignore-unmatch", "--"}, literally(leftOut)...)...); err != nil {
		return "", err
	}
	return draft.run(ctx, "write-tree")
}

// Version is a tree and the message to commit it with.
type Version struct{ Tree, Message string }

// ErrBranchTaken says that a branch exists and holds something else.
var ErrBranchTaken = errors.New("the branch holds other work")

// Publish makes a branch in t's repository with a commit for each version on top
// of base, and returns its head. If the branch has just those, it changes nothing.
func (v *Vault) Publish(ctx context.Context, t *Tree, branch, base string, versions []Version) (string, error) {
	ref := branchPrefix + branch
	if head, err := t.Resolve(ctx, ref); err == nil {
		return head, t.checkVersions(ctx, base, head, versions)
	} else if !errors.Is(err, ErrNoCommit) {
		return "", err
	}
	head := base
	for _, version := range versions {
		var err error
		if head, err = t.writingTo(v).Commit(ctx, version.Tree, version.Message, head); err != nil {
			return "", err
		}
	}
	if err := v.send(ctx, t, base, head); err != nil {
		return "", err
	}
	// Interrupted, it would leave the branch locked.
	_, err := t.run(context.WithoutCancel(ctx), "update-ref", "--end-of-options", ref, head, "")
	return head, err
}

// send copies the objects that head has beyond base, by way of a file: they may not fit in memory.
func (v *Vault) send(ctx context.Context, to *Tree, base, head string) error {
	pack, err := os.CreateTemp(v.gitDir, "pack-")
	if err != nil {
		return err
	}
	defer os.Remove(pack.Name())
	defer pack.Close()
	if err := v.stream(ctx, strings.NewReader(head+"\n^"+base+"\n"), pack, "pack-objects", "--quiet", "--revs", "--stdout"); err != nil {
		return err
	}
	if _, err := pack.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return to.stream(ctx, pack, nil, "unpack-objects", "-q")
}

func (t *Tree) checkVersions(ctx context.Context, base, head string, versions []Version) error {
	trees, err := t.run(ctx, "rev-list", "--reverse", "--no-commit-header", "--format=%T", "--end-of-options", base+".."+head)
	if err == nil && !slices.EqualFunc(strings.Fields(trees), versions, func(tree string, v Version) bool { return tree == v.Tree }) {
		return ErrBranchTaken
	}
	return err
}

func literally(paths []string) (pathspecs []string) {
	for _, path := range paths {
		pathspecs = append(pathspecs, ":(literal)"+path)
	}
	return pathspecs
}
