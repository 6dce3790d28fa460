package scaffold

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/git"
	"github.com/agora/agora/pkg/scope"
	"github.com/agora/agora/pkg/textfile"
)

// dependencyFolders are where tools install what a project needs.
var dependencyFolders = []string{"node_modules", ".venv", "venv", "vendor"}

// folder is what detection knows of a project.
type folder struct {
	root  string
	files []string
	// untracked are those of dependencyFolders that a checkout would lack.
	untracked []string
	noGit     error
}

func survey(ctx context.Context, root string) (*folder, error) {
	if _, err := os.ReadDir(root); err != nil {
		return nil, err
	}
	f := &folder{root: root}
	// A folder that cannot be read has no tests to find.
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, _ error) error {
		switch {
		case name == ".":
		case !entry.IsDir():
			f.files = append(f.files, name)
		case strings.HasPrefix(entry.Name(), ".") || slices.Contains(dependencyFolders, entry.Name()):
			return fs.SkipDir
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}

	var tree *git.Tree
	tree, f.noGit = git.Open(ctx, root)
	for _, name := range dependencyFolders {
		if f.has(name) && (tree == nil || tree.Ignores(ctx, filepath.Join(root, name))) {
			f.untracked = append(f.untracked, name)
		}
	}
	return f, nil
}

func (f *folder) has(name string) bool {
	_, err := os.Stat(filepath.Join(f.root, name))
	return err == nil
}

// read returns "" for a file that cannot be read.
func (f *folder) read(name string) string {
	text, _ := textfile.Read(filepath.Join(f.root, name))
	return string(text)
}

// linkable returns those of names that a checkout needs a link to.
func (f *folder) linkable(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(f.untracked, name) })
}

// testPaths returns the entries that hold files which no earlier entry does, so
// that a glob, which touches every folder, is listed only if it is needed.
func (f *folder) testPaths(entries ...string) (used []string) {
	rest := slices.Clone(f.files)
	for _, entry := range entries {
		matcher, _ := scope.Parse([]string{entry}) // they are constants
		count := len(rest)
		if rest = slices.DeleteFunc(rest, matcher.Matches); len(rest) < count {
			used = append(used, entry)
		}
	}
	return used
}

// testPathsOr is testPaths, or the first entry in a project with no tests yet.
func (f *folder) testPathsOr(entries ...string) []string {
	if used := f.testPaths(entries...); len(used) > 0 {
		return used
	}
	return entries[:1]
}
