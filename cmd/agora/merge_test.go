//go:build unix

package main

import (
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/git"
	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
	"github.com/agora/agora/pkg/testkit/repo"
)

// mergeCase is a repository with committed work in a worktree, and the agent that did it.
type mergeCase struct {
	t              *testing.T
	store          *testkit.Store
	m              proc.Machine
	agent          agora.Service
	main, work     repo.Tree
	task, artifact string
}

func newMergeCase(t *testing.T, s *testkit.Store) *mergeCase {
	token := s.ClientToken("agent")
	c := &mergeCase{t: t, store: s, agent: s.Connect(token)}
	c.m = proc.NewMachine(t).With(repo.NoConfig...).With("AGORA_SERVER_URL="+s.URL, "AGORA_API_TOKEN="+token)
	c.main, c.work = repo.New(t, "a", "old", "gone", "g", "z", "old")
	c.work.Commit("a", "the new text", "gone", "", "新 目录/文件", "内容", "z", "new")
	c.task = check.Must(c.agent.TaskCreate(t.Context(), agora.TaskCreateParams{Title: "t"})).ID
	c.artifact = check.Must(c.agent.ArtifactPut(t.Context(), agora.ArtifactPutParams{
		ArtifactLabel: agora.ArtifactLabel{Name: "tests", Kind: agora.ValidationKind, MediaType: "text/plain", OwnerKind: "task", OwnerRef: c.task},
		ContentBase64: base64.StdEncoding.EncodeToString([]byte(t.Name())),
	})).ID
	return c
}

func (c *mergeCase) propose(flags ...string) []string {
	return slices.Concat([]string{
		"agora", "merge", "propose", "--json", "--task-id", c.task, "--worktree", c.work.Dir, "--summary=--amend \x1b[2J修复", "--validation-artifact", c.artifact,
	}, flags)
}

func (c *mergeCase) approve(m agora.Merge) agora.Merge {
	decision := agora.MergeDecideParams{ID: m.ID, Decision: agora.ApproveMerge, Reason: "tests pass"}
	return check.Must(c.store.Human(agora.RoleAdmin).MergeDecide(c.t.Context(), decision))
}

func (c *mergeCase) approved() agora.Merge {
	return c.approve(proc.RunJSON[agora.Merge](c.m, c.propose()...))
}

func (c *mergeCase) current(m agora.Merge) agora.Merge {
	return check.Must(c.agent.MergeGet(c.t.Context(), agora.IDParams{ID: m.ID}))
}

// refuses checks that an execution fails, says why, and changes nothing.
func (c *mergeCase) refuses(m agora.Merge, status agora.MergeStatus, parts ...string) {
	c.t.Helper()
	state := func() []any {
		return []any{c.main.Git("for-each-ref"), c.main.Files(), string(check.Must(os.ReadFile(c.main.Path(".git/index"))))}
	}
	before := state()
	p := c.m.Start("agora", "merge", "execute", m.ID).Exits(1)
	check.Contains(c.t, p.Stdout.String()+p.Stderr.String(), parts...)
	check.Equal(c.t, "repository", state(), before)
	check.Equal(c.t, "status", c.current(m).Status, status)
}

func (c *mergeCase) isMergedOnce(m agora.Merge) {
	c.t.Helper()
	m = c.current(m)
	check.Equal(c.t, "status", m.Status, agora.MergeMerged)
	check.Equal(c.t, "merges", c.main.Git("log", "--merges", "--format=%H %P"), string(m.MergeCommit)+" "+m.BaseRevision+" "+m.HeadRevision)
	check.Equal(c.t, "files", c.main.Files(), c.work.Files())
	check.Equal(c.t, "changes", c.main.Git("status", "--short"), "")
	check.Equal(c.t, "what is left", slices.Concat(check.Must(filepath.Glob(c.main.Path(".git/*.lock"))), check.Must(filepath.Glob(c.main.Path(".git/agora-*")))), nil)
}

func TestAMergeNeedsAnAdminAndNothingToHaveChanged(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), testkit.StartStore(t)
	c := newMergeCase(t, s)
	m := proc.RunJSON[agora.Merge](c.m, c.propose("--base", "main", "--head", "work", "--project-id", "p", "--requested-by", "dsh:n:a")...)
	check.Equal(t, "pins", []string{m.BaseRevision, m.HeadRevision, string(m.RepositoryPath), string(m.BaseBranch)}, []string{c.main.Head(), c.work.Head(), c.main.Dir, "main"})

	approval := agora.MergeDecideParams{ID: m.ID, Decision: agora.ApproveMerge, Reason: "tests pass"}
	for _, token := range []string{s.AdminToken, s.ClientToken("agent"), s.NodeToken("n")} {
		check.Fails(t, check.Err(rest(t, s.URL, token).MergeDecide(ctx, approval)), agora.ErrForbidden, "no token can")
	}
	c.m.Start("agora", "merge", "approve", m.ID).Exits(2)
	c.refuses(m, agora.MergeProposed, "is not approved", "signed in")
	s.AddUser(agora.RoleAdmin)
	check.Must(testkit.SignIn(t, s.URL, agora.RoleAdmin).MergeDecide(ctx, approval))

	for tree, role := range map[repo.Tree]string{c.work: "head", c.main: "base"} {
		tree.Commit("later", "l")
		c.refuses(m, agora.MergeApproved, "not at the approved "+role, "propose")
		tree.Git("reset", "HEAD^")
		c.refuses(m, agora.MergeApproved, tree.Dir+" is not clean: later", "git stash")
		tree.Write("later", "")
	}
	c.main.Write("z", "edited")
	c.refuses(m, agora.MergeApproved, "is not clean: z")
	c.main.Write("z", "old")
	c.main.Git("switch", "--quiet", "--create", "other")
	c.refuses(m, agora.MergeApproved, "is on other", "Switch it to main")
	c.main.Git("switch", "--quiet", "main")

	db := check.Must(store.Open(ctx, s.Settings.DB, &store.Options{Beside: true}))
	defer db.Close()
	setContent := func(content string) {
		check.OK(t, db.Write(store.Cost{}, func(tx *store.Tx) error {
			tx.Exec(store.SQL(`UPDATE artifact_contents SET content = ?`), []byte(content))
			return nil
		}))
	}
	setContent("forged")
	c.refuses(m, agora.MergeApproved, c.artifact, "SHA-256")
	setContent(t.Name())

	first, second := c.m.Start("agora", "merge", "execute", m.ID), c.m.Start("agora", "merge", "execute", m.ID)
	for _, p := range []*proc.Process{first.Exits(0), second.Exits(0)} {
		check.Contains(t, p.Stdout.String(), "merged", c.main.Head(), "user:admin: tests pass", "--amend 修复")
	}
	c.isMergedOnce(m)
	check.Contains(t, c.main.Git("log", "-1", "--format=%an <%ae>%n%B"), "Agora <", "Merge: --amend [2J修复", "Agora-Proposal: "+m.ID, "Approved-by: user:admin")
	check.Equal(t, "list", proc.RunJSON[[]agora.Merge](c.m, "agora", "merge", "list", "--json", "--project-id=p", "--status=merged"), []agora.Merge{c.current(m)})
}

func TestWhatCouldNeverMergeIsRefused(t *testing.T) {
	t.Parallel()
	c := newMergeCase(t, testkit.StartStore(t))
	refused := func(want string, flags ...string) {
		t.Helper()
		check.Contains(t, c.m.Start(c.propose(flags...)...).Exits(1).Stderr.String(), want)
	}
	refused(`--head "--all" is not a commit`, "--head=--all")
	refused("not at the head", "--head=main")
	refused("not in a git working tree", "--worktree", c.work.Path("missing"))
	refused("git worktree add", "--worktree", c.main.Dir)
	c.main.Commit("a", "rival")
	refused("conflicts with the base in a")

	// REST takes the proposer's word, so the executor is the one to find out.
	request := agora.MergeRequest{
		TaskID: c.task, BaseRevision: c.main.Head(), HeadRevision: c.work.Head(), WorktreePath: c.work.Dir, DiffSummary: "s", ValidationArtifactIDs: []string{c.artifact},
	}
	c.refuses(c.approve(check.Must(c.agent.MergePropose(t.Context(), request))), agora.MergeConflicted, "conflicts with the base in a", "propose again")
	clone := filepath.Join(t.TempDir(), "clone")
	c.main.Git("clone", "--quiet", "--template=", "--branch=work", ".", clone)
	request.RepositoryPath, request.WorktreePath = agora.Optional(c.main.Dir), clone
	c.refuses(c.approve(check.Must(c.agent.MergePropose(t.Context(), request))), agora.MergeApproved, "is not a worktree of")
}

// crash executes m with a git that runs a script in place of the command that matches.
// In the script, run is that command, and kill -9 0 kills the executor and its gits.
func (c *mergeCase) crash(m agora.Merge, pattern, script string) *proc.Process {
	c.t.Helper()
	bin := c.t.TempDir()
	shim := "#!/bin/sh\nrun() { '" + check.Must(exec.LookPath("git")) + "' \"$@\"; }\ncase \"$*\" in " + pattern + ") " + script + ";; *) run \"$@\";; esac\n"
	check.OK(c.t, os.WriteFile(filepath.Join(bin, "git"), []byte(shim), 0o755))
	path := strings.Join([]string{bin, proc.Bin(c.t), os.Getenv("PATH")}, ":")
	return c.m.With("PATH="+path).Start("agora", "merge", "execute", m.ID)
}

func TestAMergeSurvivesKill9AtEveryStep(t *testing.T) {
	t.Parallel()
	c := newMergeCase(t, testkit.StartStore(t))
	m, before := c.approved(), c.main.Files()
	const checkout = `"read-tree -m -u --end-of-options "` // which an undo also runs, from the merge
	forward := checkout + m.BaseRevision + "*"
	killed := func(pattern, script string) {
		t.Helper()
		c.crash(m, pattern, script+"; kill -9 0").Exits(-1)
		check.Equal(t, "status after a kill at "+pattern, c.current(m).Status, agora.MergeMerging)
	}

	killed("commit-tree*", "true")
	check.Equal(t, "files before git's work", c.main.Files(), before)
	// Git has removed one file, written half of the next, and holds its lock.
	killed(forward, `rm gone; printf 'the new' > a; : > "$GIT_INDEX_FILE.lock"`)
	killed(checkout+"*", "true")
	killed(forward, `run "$@"`)

	c.main.Write("z", "written since")
	c.refuses(m, agora.MergeMerging, "were edited after a merge was cut short: z")
	c.main.Write("z", "")
	killed("update-ref*", ": > .git/refs/heads/main.lock; : > .git/HEAD.lock")
	killed("commit-tree*", "true")
	check.Equal(t, "files after an undo", c.main.Files(), before)

	killed("update-ref*", `run "$@"`)
	merge := c.main.Head()
	c.store.Advance(agora.MergeLease)
	check.Equal(t, "status after the lease", c.current(m).Status, agora.MergeApproved)
	c.m.Run("agora", "merge", "execute", m.ID)
	c.isMergedOnce(m)
	check.Equal(t, "head", c.main.Head(), merge)
}

func TestAGitThatOutlivesItsExecutorKeepsTheLock(t *testing.T) {
	t.Parallel()
	c := newMergeCase(t, testkit.StartStore(t))
	m, gate := c.approved(), filepath.Join(t.TempDir(), "gate")
	check.OK(t, syscall.Mkfifo(gate, 0o600))
	c.crash(m, "update-ref*", "kill -9 $PPID; read _ < '"+gate+`'; run "$@"`)
	release := check.Must(os.OpenFile(gate, os.O_WRONLY, 0)) // once the executor is dead
	defer release.Close()
	tree := check.Must(git.Open(t.Context(), c.main.Dir))
	check.Fails(t, check.Err(tree.Lock(t.Context(), 100*time.Millisecond)), git.ErrBusy)
	next := c.m.Start("agora", "merge", "execute", m.ID)
	check.OK(t, release.Close())
	next.Exits(0)
	c.isMergedOnce(m)
}
