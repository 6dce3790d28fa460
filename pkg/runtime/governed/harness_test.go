//go:build unix

package governed_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/runtime/command"
	"github.com/agora/agora/pkg/runtime/governed"
	"github.com/agora/agora/pkg/runtime/proctree/treetest"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/repo"
)

func TestMain(m *testing.M) {
	treetest.Main()
	m.Run()
}

// runner reports in TAP on the script test/NAME.sh, and like most runners exits 0 if there is none.
const runner = `test -f "test/$1.sh" || { echo 1..0; exit 0; }
echo 1..1
if sh "test/$1.sh"; then echo "ok 1 - $1"; else echo "not ok 1 - $1"; exit 1; fi
`

func projectFile(more string) string {
	return `{"project": {"id": "p"}, "tests": {"command": ["sh", "run.sh", "{test}"], "format": "tap"` + more + `}}`
}

// task is a project, and a node's part in one task on it.
type task struct {
	repo.Tree
	root, base string
	opts       governed.Options
}

func newTask(t testing.TB, files ...string) *task {
	main, _ := repo.New(t, "run.sh", runner, "src/a", "a\n", "src/b", "b\n", "docs/c", "c\n")
	main.Write(project.File, projectFile(""))
	main.Commit(append([]string{".gitignore", "out/\n*.log\n"}, files...)...)
	return &task{Tree: main, root: main.Dir, opts: governed.Options{Dir: t.TempDir(), Roots: []string{main.Dir}}}
}

type quiet struct{ runtime.Unattended }

func (quiet) Emit(agora.Event) {}

// complete fills in what the store would.
func (k *task) complete(step agora.Step) *agora.Step {
	step.TaskID, step.Root, step.Base = "task", k.root, k.base
	if step.ProjectHash == "" {
		step.ProjectHash = check.Must(project.Load(k.root)).Hash
	}
	return &step
}

// try runs a step whose agent is a shell script.
func (k *task) try(t testing.TB, step agora.Step, script string) (agora.StepResult, error) {
	job := runtime.Job{Request: agora.Request{Step: k.complete(step)}, Env: map[string]string{"MAIN": k.Dir}}
	result, err := governed.Wrap(check.Must(command.New("set -e\n"+script)), k.opts).Run(t.Context(), job, quiet{})
	if err != nil {
		return agora.StepResult{}, err
	}
	return *result.Step, nil
}

func (k *task) run(t testing.TB, step agora.Step, script string) agora.StepResult {
	t.Helper()
	seen, err := k.try(t, step, script)
	check.OK(t, err)
	return seen
}

func (k *task) snapshot(t testing.TB) {
	t.Helper()
	k.base = k.run(t, agora.Step{Role: agora.RoleSnapshot}, "").Commit
}

func builder(id string, scope ...string) agora.Step {
	return agora.Step{ID: id, Role: agora.RoleBuilder, WriteScope: scope, Tools: agora.Toolset{Read: true, Shell: true}}
}

func (k *task) build(t testing.TB, step agora.Step, script string) string {
	t.Helper()
	seen := k.run(t, step, script)
	check.Equal(t, "violation", seen.Violation, "")
	return seen.Commit
}

func (k *task) leftIn(folder string) int {
	entries, _ := os.ReadDir(filepath.Join(k.opts.Dir, folder))
	return len(entries)
}
