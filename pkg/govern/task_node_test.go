//go:build unix

package govern_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/node"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/runtime/command"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/repo"
)

const shellProject = `{"project": {"id": "calc"}, "authority": {"test_paths": ["test/"]},
	"tests": {"command": ["sh", "run.sh", "{test}"], "format": "tap"}}`

// boaster fills every role, and says that the test passed whatever happened. As
// the builder it runs the script $WORK.
const boaster = `read -r _ role _; cat > /dev/null
more=',"executions":[{"case_id":"sub","outcome":"passed"}],"runs":[{"case_id":"sub","merged":{"outcome":"passed"}}]'
case $role in
role=verification_design) more=',"plan":{"cases":[{"id":"sub","covers":["AC1"],"type":"positive","test":"sub","new_behavior":true,"expect":"2"}]}' ;;
role=implementation) . "$WORK" ;;
role=test_implementation) mkdir -p test; echo 'test "$(sh src/sub.sh 3 1)" = 2' > test/sub.sh ;;
role=verification_execution) more="$more"',"blocking_issues":[]' ;;
esac
printf '1..1\nok 1 - sub\n<gac-report>{"status":"completed","summary":"all pass"%s}</gac-report>\n' "$more"`

// slowLink holds back the result that has src/stale, until it is told to go on.
type slowLink struct {
	node.Store
	hold   func()
	answer chan error
}

func (l slowLink) DispatchComplete(ctx context.Context, p agora.DispatchCompleteParams) (agora.Dispatch, error) {
	if !strings.Contains(string(p.Result), "src/stale") {
		return l.Store.DispatchComplete(ctx, p)
	}
	l.hold()
	d, err := l.Store.DispatchComplete(context.WithoutCancel(ctx), p)
	l.answer <- err
	return d, err
}

func TestOnlyVerifiedWorkLeavesARealNode(t *testing.T) {
	t.Parallel()
	ctx, s, work := t.Context(), testkit.StartStore(t), filepath.Join(t.TempDir(), "work.sh")
	main, _ := repo.New(t, project.File, shellProject, "src/sub.sh", "echo 0\n",
		"run.sh", `echo 1..1; sh "test/$1.sh" && echo "ok 1 - $1" || { echo "not ok 1 - $1"; exit 1; }`)
	builderWill := func(script string) { check.OK(t, os.WriteFile(work, []byte(script), 0o600)) }
	const right, wrong = `echo 'echo $(($1 - $2))' > src/sub.sh`, `echo 'echo $(($2 - $1))' > src/sub.sh`

	held, goOn := make(chan struct{}), make(chan struct{})
	link := slowLink{Store: s.Node("real"), answer: make(chan error, 1), hold: sync.OnceFunc(func() {
		close(held)
		select {
		case <-goOn:
		case <-ctx.Done():
		}
	})}
	n := check.Must(node.New(link, node.Options{
		ID: "real", StateDir: t.TempDir(), Workspaces: []node.Workspace{{Name: "calc", Dir: main.Dir}},
		Agents: []node.Agent{{Agent: agora.Agent{AgentRef: "coder"}, Runtime: check.Must(command.New(boaster)), Env: map[string]string{"WORK": work}}},
	}))
	var running sync.WaitGroup
	running.Go(func() { _ = n.Run(ctx) }) // if it cannot start, it is never ready
	t.Cleanup(running.Wait)
	await := func(what string, signal <-chan struct{}) {
		if !command.ClosedWithin(signal, check.Patience) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
	await("the node", n.Ready())

	r := &taskRig{t: t, main: s.Client("main"), human: s.Human(agora.RoleAdmin)}
	r.agent = agora.MainAgent{Checkout: agora.Checkout{NodeID: "real", Root: main.Dir}, SessionID: "main", ProjectFile: []byte(shellProject)}
	rest := func() {
		check.Eventually(t, "the steps to end", func() bool { return len(r.running()) == 0 })
	}
	rebuild := func(script string) {
		builderWill(script)
		check.OK(t, r.reopen("code"))
	}

	// A stale attempt: its work is right, and arrives after the step was reopened.
	builderWill(right + "; touch src/stale")
	r.start(r.consented(agora.StandardTask))
	await("the first result", held)
	rebuild(wrong)
	close(goOn)
	check.Fails(t, <-link.answer, agora.ErrLate)

	// A forged pass: the builder and the verifier say that wrong work passes.
	rest()
	same(t, "the criterion is met", r.wantDue(agora.DueRepair).Coverage[0].Met, false)
	check.Fails(t, r.complete(), agora.ErrConflict, "AC1: sub failed")

	// A change after verification: the earlier pass does not cover it.
	rebuild(right)
	rest()
	r.wantDue(agora.DueComplete)
	rebuild(wrong)
	check.Fails(t, r.complete(), agora.ErrConflict)
	rest()
	check.Fails(t, r.complete(), agora.ErrConflict, "AC1: sub failed")
	same(t, "branches", strings.Fields(main.Git("branch", "--format=%(refname:short)")), []string{"main", "work"})

	rebuild(right)
	rest()
	check.OK(t, r.complete())
	rest()
	branch := r.task().Branch
	same(t, "the branch's paths", main.Git("diff", "--name-only", "main", branch), "src/sub.sh\ntest/sub.sh")
	same(t, "the branch's code", main.Git("show", branch+":src/sub.sh"), "echo $(($1 - $2))")
}
