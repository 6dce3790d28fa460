package git

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/agora/agora/pkg/agora"
)

// Private is a checkout of a vault's commit for someone who is not trusted. It has
// a repository of its own for them to use, which its methods never read.
type Private struct {
	// Dir is its top folder.
	Dir string

	commit string
	files  *Tree // Dir, as the vault sees it
	rules  *Tree // a folder with nothing but the ignore files
	links  []string
}

// Checkout writes a commit's files to a new folder in scratch, which it takes over.
// The ignore rules that count are those of the commit rulesOf.
func (v *Vault) Checkout(ctx context.Context, commit, rulesOf, scratch string) (*Private, error) {
	view := func(name string) *Tree {
		dir := filepath.Join(scratch, name)
		t := v.withIndex(dir+".index").with("GIT_WORK_TREE="+dir, "GIT_CONFIG_PARAMETERS='checkout.workers=0'")
		t.Dir = dir
		return t
	}
	files := view("checkout")
	p := &Private{Dir: files.Dir, commit: commit, files: files, rules: view("rules")}
	own := filepath.Join(p.Dir, ".git")
	if err := v.borrower(ctx, own); err != nil {
		return nil, err
	}
	var rules errgroup.Group
	rules.Go(func() error { return p.writeRules(ctx, rulesOf) })
	_, err := files.run(ctx, "read-tree", "--reset", "-u", "--end-of-options", commit)
	if err := cmp.Or(err, rules.Wait()); err != nil {
		return nil, err
	}
	return p, errors.Join(
		writeFile(filepath.Join(own, "HEAD"), []byte(commit+"\n")),
		copyIfPresent(files.indexFile, filepath.Join(own, "index")),
		os.Mkdir(filepath.Join(own, "info"), 0o700),
		copyIfPresent(filepath.Join(v.gitDir, "info", "exclude"), p.excludeFile()))
}

func (p *Private) excludeFile() string { return filepath.Join(p.Dir, ".git", "info", "exclude") }

func (p *Private) writeRules(ctx context.Context, commit string) error {
	if err := os.Mkdir(p.rules.Dir, 0o700); err != nil {
		return err
	}
	if _, err := p.rules.run(ctx, "read-tree", "--end-of-options", commit); err != nil {
		return err
	}
	names, err := p.rules.list(ctx, "ls-files", "-z", "--", ":(glob)**/.gitignore")
	if err != nil {
		return err
	}
	return p.rules.feed(ctx, names, "checkout-index", "-z", "--stdin")
}

// Link puts a link to target at a path that has no tracked files. It is no change.
func (p *Private) Link(name, target string) error {
	file := p.files.file(name)
	if blocker := p.files.fileAbove(name); blocker != "" {
		return &fs.PathError{Op: "link below", Path: blocker, Err: fs.ErrExist}
	}
	if info, err := os.Lstat(file); err == nil && info.IsDir() {
		_ = os.Remove(file) // that of a submodule is empty; any other stays, and fails the link
	}
	rules, err := os.ReadFile(p.excludeFile())
	p.links = append(p.links, name)
	return errors.Join(err, writeFile(p.excludeFile(), append(rules, "/"+name+"\n"...)), os.MkdirAll(filepath.Dir(file), 0o755), os.Symlink(target, file))
}

// Status is how a [Private] differs from its commit.
type Status struct {
	// Tracked are the commit's files that may have changed.
	Tracked []string
	// Added are new, and not ignored. A nested repository is here by its .git.
	Added   []string
	Ignored []string
}

// Status looks at the files. It fails if a folder that is not ignored cannot be read.
func (p *Private) Status(ctx context.Context) (s Status, err error) {
	var tracked errgroup.Group // each of the three walks the whole checkout
	tracked.Go(func() (err error) {
		s.Tracked, err = p.files.modified(ctx)
		return err
	})
	tracked.Go(func() error { return p.checkFolders(ctx) })
	// No ignore rule is given, for those in the checkout may have been rewritten.
	level, err := p.files.list(ctx, "ls-files", "-z", "--others", "--directory")
	if err := cmp.Or(tracked.Wait(), err); err != nil {
		return s, err
	}
	for _, name := range s.Tracked {
		if info, err := os.Lstat(p.files.file(name)); err == nil && info.IsDir() && p.files.fileAbove(name) == "" {
			level = append(level, name+"/") // which git leaves out, as the index has that name
		}
	}
	for len(level) > 0 {
		if level, err = p.sort(ctx, level, &s); err != nil {
			return s, err
		}
	}
	return s, nil
}

// checkFolders fails if one of the commit's folders cannot be both listed and
// entered. Git only warns of that, and takes all that is in it for unchanged.
func (p *Private) checkFolders(ctx context.Context) error {
	folders, err := p.files.list(ctx, "ls-tree", "-r", "-d", "-z", "--name-only", "--end-of-options", p.commit)
	for _, name := range append(folders, ".") {
		folder, err := os.Open(p.files.file(name) + "/.")
		if err == nil {
			folder.Close()
		} else if info, lookErr := p.files.lookUp(name); lookErr != nil || info != nil && info.IsDir() {
			return unreadable(name, err)
		}
	}
	return err
}

// sort adds new files and ignored folders to s, and returns what is in the other
// folders. A folder's name ends in a slash.
func (p *Private) sort(ctx context.Context, level []string, s *Status) (next []string, err error) {
	level = slices.DeleteFunc(level, func(name string) bool { return slices.Contains(p.links, name) })
	ignored, err := p.ignored(ctx, level)
	if err != nil {
		return nil, err
	}
	for _, name := range level {
		bare, isDir := strings.CutSuffix(name, "/")
		switch {
		case ignored["./"+bare] || isDir && p.isCache(bare):
			s.Ignored = append(s.Ignored, name)
		case !isDir || strings.EqualFold(path.Base(bare), ".git"):
			s.Added = append(s.Added, bare)
		default:
			entries, err := os.ReadDir(p.files.file(bare))
			if err != nil {
				return nil, unreadable(bare, err)
			}
			for _, entry := range entries {
				if entry.IsDir() {
					next = append(next, name+entry.Name()+"/")
				} else if entry.Type()&^fs.ModeSymlink == 0 {
					next = append(next, name+entry.Name())
				}
			}
		}
	}
	return next, nil
}

// isCache knows the folders that tools such as pytest mark, and hide with an ignore file of their own.
func (p *Private) isCache(dir string) bool {
	_, err := os.Lstat(p.files.file(dir + "/CACHEDIR.TAG"))
	return err == nil
}

// ignored returns the names that the rules match, each with "./" before it.
func (p *Private) ignored(ctx context.Context, names []string) (map[string]bool, error) {
	if len(names) == 0 {
		return nil, nil
	}
	var asked []string
	for _, name := range names {
		bare, isDir := strings.CutSuffix(name, "/")
		if isDir {
			_ = os.MkdirAll(p.rules.file(bare), 0o700) // for rules that match only folders; without it, fewer match
		}
		asked = append(asked, "./"+bare) // a leading colon would be magic
	}
	out, err := p.rules.pipe(ctx, joinItems(asked), "check-ignore", "--no-index", "-z", "--stdin")
	if exitCode(err) == 1 {
		return nil, nil
	}
	return agora.SetOf(items(out)), err
}

// Record stores these paths as they are now, and returns the tree that has them.
func (p *Private) Record(ctx context.Context, paths []string, maxBytes int64) (string, error) {
	if err := p.files.stageFiles(ctx, paths, maxBytes); err != nil {
		return "", err
	}
	return p.files.run(ctx, "write-tree")
}

// Filtered returns those of the paths that a filter, such as that of Git LFS, would rewrite.
func (p *Private) Filtered(ctx context.Context, paths []string) ([]string, error) {
	return p.files.filtered(ctx, paths, func(name string) bool { return name != "unspecified" && name != "unset" })
}

// filtered returns the paths whose filter, by the index's attributes, is one that matches.
func (t *Tree) filtered(ctx context.Context, paths []string, matches func(filter string) bool) (found []string, err error) {
	if len(paths) == 0 {
		return nil, nil
	}
	out, err := t.pipe(ctx, joinItems(paths), "check-attr", "--cached", "--stdin", "-z", "filter")
	if err != nil {
		return nil, err
	}
	answers, err := records(out, 3) // a path, the attribute, and its value
	for _, answer := range answers {
		if matches(answer[2]) {
			found = append(found, answer[0])
		}
	}
	return found, err
}
