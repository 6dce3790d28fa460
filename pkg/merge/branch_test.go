package merge

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/repo"
)

// published is a project with uncommitted work, and a governed task's branch that builds on some of it.
type published struct {
	repo.Tree
	t *testing.T
	m agora.Merge
}

func newPublished(t *testing.T) published {
	main, work := repo.New(t, "clean", "1", "edited", "1", "revived", "1", "mine", "1", "staged", "1", ".gitattributes", "z filter=broken\n")
	found := []string{"edited", "2", "untracked", "2", "dropped", "2", "revived", ""}
	work.Commit(found...)
	work.Commit("clean", "3", "edited", "3", "untracked", "3", "dropped", "", "revived", "3", "z", "3")
	main.Git("worktree", "remove", work.Dir)
	main.Write(append(found, "mine", "2", "note", "2", "staged", "2")...)
	main.Git("add", "staged")
	return published{main, t, agora.Merge{HeadBranch: "work", MergeRequest: agora.MergeRequest{
		RepositoryPath: agora.Optional(main.Dir), BaseBranch: "main", BaseRevision: main.Head(), HeadRevision: main.Git("rev-parse", "work"),
	}}}
}

func (p published) execute() error {
	target := check.Must(lock(p.t.Context(), p.m))
	defer target.Unlock()
	return advise(check.Err(apply(p.t.Context(), target, p.m)), p.m)
}

func (p published) same(what string, got, want any) {
	p.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		p.t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (p published) refuses(parts ...string) {
	p.t.Helper()
	state := func() []any { return []any{p.Head(), p.Files(), p.Git("ls-files", "--stage")} }
	before := state()
	check.Fails(p.t, p.execute(), agora.ErrConflict, parts...)
	p.same("the project", state(), before)
}

func (p published) merges() {
	p.t.Helper()
	want := p.Files()
	delete(want, "dropped")
	for _, name := range []string{"clean", "edited", "untracked", "revived", "z"} {
		want[name] = "3"
	}
	check.OK(p.t, p.execute())
	check.OK(p.t, p.execute())
	p.same("files", p.Files(), want)
	p.same("status", p.Git("status", "--short"), "M mine\nM  staged\n?? note")
	p.same("second parent", p.Git("rev-parse", "HEAD^2"), p.m.HeadRevision)
}

func TestABranchOverwritesNothingThatItsTaskDidNotSee(t *testing.T) {
	p := newPublished(t)
	for _, later := range [][2]string{{"clean", "4"}, {"clean", ""}, {"edited", "4"}, {"edited", "1"}, {"untracked", "4"}, {"dropped", "4"}, {"revived", "4"}, {"z", "4"}} {
		name, found := later[0], p.Files()[later[0]]
		p.Write(name, later[1])
		p.refuses(name)
		p.Write(name, found)
	}
	p.Write("edited", "only in the index")
	p.Git("add", "edited")
	p.Write("edited", "2")
	p.refuses("edited", "staged")
	p.Git("add", "edited")
	p.merges()
}

func TestABranchAllowsLaterCommitsElsewhere(t *testing.T) {
	p := newPublished(t)
	p.Write("clean", "4")
	p.Git("commit", "--quiet", "--message=later", "clean")
	p.refuses("commits since the approved base have changed clean")
	p.Write("clean", "1", "other", "1")
	p.Git("add", "other")
	p.Git("commit", "--quiet", "--message=later", "clean", "other", "edited")
	p.merges()
}

func TestAFailedMergePutsUncommittedWorkBack(t *testing.T) {
	p := newPublished(t)
	global := filepath.Join(t.TempDir(), "config")
	check.OK(t, os.WriteFile(global, []byte("[filter \"broken\"]\nclean = cat\nsmudge = false\nrequired\n"), 0o644))
	t.Setenv("GIT_CONFIG_GLOBAL", global)
	before := p.Files()
	if p.execute() == nil {
		t.Fatal("the last file was written without its filter")
	}
	p.same("files", p.Files(), before)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	p.merges()
}
