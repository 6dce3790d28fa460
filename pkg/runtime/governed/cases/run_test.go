//go:build unix

package cases

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/project/scaffold"
	"github.com/agora/agora/pkg/runtime"
	"github.com/agora/agora/pkg/runtime/proctree/treetest"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
	"github.com/agora/agora/pkg/textfile"
)

// initialised unpacks a project, and sets it up as agora govern init does.
func initialised(t *testing.T, archive string) (*project.Project, string) {
	dir := t.TempDir()
	check.OK(t, txtar.Write(check.Must(txtar.ParseFile("testdata/"+archive)), dir))
	check.Must(scaffold.Init(t.Context(), dir, ""))
	return check.Must(project.Load(dir)), dir
}

func expect(t *testing.T, p *project.Project, dir, test string, want agora.TestOutcome, output ...string) agora.TestRun {
	t.Helper()
	run := Run(t.Context(), p, dir, test, Exec{})
	if run.Outcome != want {
		t.Errorf("%q: %s, want %s\n%s", test, run.Outcome, want, run.Output)
	}
	check.Contains(t, run.Output, output...)
	return run
}

func TestGo(t *testing.T) {
	t.Parallel()
	p, dir := initialised(t, "go.txtar")
	// Linking is the cost of a run, so the test binaries are built once.
	binaries := *p
	binaries.Tests = new(*p.Tests)
	binaries.Tests.Setup = []string{"go", "test", "-c", "-o", "calc.test", "."}
	binaries.Tests.Command = []string{"go", "tool", "test2json", "-p", "calc", "./calc.test", "-test.v=test2json", "-test.run={test}"}
	check.OK(t, Setup(t.Context(), &binaries, dir, Exec{}))
	for test, want := range map[string]agora.TestOutcome{
		"TestTable/a+b": passed, "TestTable/none": absent, "TestAd": absent, "TestSkips": skipped, "TestSkipsAll": skipped, "TestForges": skipped,
	} {
		expect(t, &binaries, dir, test, want)
	}

	expect(t, p, dir, "TestTwice", failed, "wrong sum")
	p.Tests.Command = []string{"go", "test", "-json", "-run={test}", "."}
	expect(t, p, dir, "TestAdd", passed, "--- PASS: TestAdd")
	expect(t, p, dir, "TestAdd", skipped, "(cached)")
	check.OK(t, os.WriteFile(filepath.Join(dir, "broken.go"), []byte("package calc\nvar _ = missing\n"), 0o644))
	expect(t, p, dir, "TestAdd", failed, "undefined: missing")
}

func TestNode(t *testing.T) {
	t.Parallel()
	p, dir := initialised(t, "node.txtar")
	p.Tests.Command[0] = dsh.Node(t)
	for test, want := range map[string]agora.TestOutcome{
		"adds (1+1) #1": passed, "calc > divides": passed, "other > divides": failed, "skips": skipped, "later": skipped,
		"ghost": absent, ".*": absent, "empty": absent, "test/calc.test.js": absent,
	} {
		expect(t, p, dir, test, want)
	}
	p.Tests.Format = project.JUnit
	p.Tests.Command = slices.Replace(p.Tests.Command, 2, 3, "--test-reporter=junit", "--test-reporter-destination={report}")
	expect(t, p, dir, "calc > divides", passed)
	expect(t, p, dir, "other > divides", failed, "wrong quotient")
	if left := check.Must(filepath.Glob(dir + "/.agora*")); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}

func script(format project.Format, text string) *project.Project {
	return &project.Project{Tests: &project.Tests{
		Command: []string{"sh", "-c", text, "sh", "{test}"}, Format: format, Selector: project.SelectPlain, Timeout: check.Patience,
	}}
}

const printPass = `printf '1..1\nok 1 - %s\n' "$1"; `

func TestAPassNeedsACleanExit(t *testing.T) {
	dir := t.TempDir()
	expect(t, script(project.TAP, printPass+"exit 3"), dir, "a", failed, "exited with 3")
	if run := expect(t, script(project.TAP, printPass+"kill -9 $$"), dir, "a", killed); run.ExitCode != nil {
		t.Errorf("exit code %d", *run.ExitCode)
	}
	expect(t, script(project.TAP, "{ "+printPass+"} >&2"), dir, "a", absent)
	expect(t, script(project.TAP, printPass), dir, "-a", absent, "a flag")
	expect(t, new(project.Project), dir, "a", absent, "agora govern init")
	run := expect(t, script(project.TAP, "head -c 3000000 /dev/zero | tr '\\0' x; echo; "+printPass), dir, "a", passed, "left out", "ok 1 - a")
	if len(run.Output) > headBytes+tailBytes+100 {
		t.Errorf("kept %d bytes", len(run.Output))
	}
}

func TestOutputKeepsItsCharactersWhole(t *testing.T) {
	dir := t.TempDir()
	for _, text := range []string{
		`printf '\344\270' >&2; sleep 0.05; echo between; sleep 0.05; printf '\226' >&2; `,
		`yes 世 | head -n 9999 | tr -d '\n'; echo; `,
		`printf x; yes 世 | head -n 9999 | tr -d '\n'; echo x; `,
	} {
		if run := expect(t, script(project.TAP, text+printPass), dir, "a", passed, "世"); strings.Contains(run.Output, "\uFFFD") {
			t.Errorf("%s gave a broken character", text)
		}
	}
	expect(t, script(project.TAP, `printf 'a\377世\n'; `+printPass), dir, "a", passed, "a\uFFFD世")
}

func TestOnlyAFreshReportCounts(t *testing.T) {
	dir, other := t.TempDir(), t.TempDir()
	report := suite(`<testcase name="a"/>`)
	for _, folder := range []string{dir, other} {
		check.OK(t, os.WriteFile(filepath.Join(folder, "report.xml"), []byte(report), 0o644))
	}
	for _, c := range []struct {
		script string
		want   agora.TestOutcome
	}{
		{"true", absent},
		{"echo " + textfile.Quote(report) + " >report.xml", passed},
		{"ln -s " + textfile.Quote(other+"/report.xml") + " report.xml", absent},
		{"mkfifo report.xml", absent},
	} {
		p := script(project.JUnit, c.script)
		p.Tests.ReportFiles = []string{"*.xml"}
		expect(t, p, dir, "a", c.want)
	}
	check.Must(os.Stat(other + "/report.xml"))
}

func TestTheProcessTreeIsKilled(t *testing.T) {
	line := treetest.NewLifeline(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan agora.TestRun)
	p, dir := script(project.TAP, line.Hold(printPass+"("+treetest.Stubborn+") & wait")), t.TempDir()
	go func() { ended <- Run(ctx, p, dir, "a", Exec{}) }()
	line.Started(1)
	cancel()
	if run := <-ended; run.Outcome != killed {
		t.Errorf("%+v", run)
	}
	line.Ended()

	p = script(project.TAP, printPass+"sleep 60")
	p.Tests.Timeout = 50 * time.Millisecond
	expect(t, p, dir, "a", killed, "tests.timeout_seconds")
}

type sandbox struct{ err error }

func (s sandbox) Confine(_ context.Context, _ runtime.Job, argv []string) ([]string, error) {
	return append([]string{"env", "CONFINED=yes"}, argv...), s.err
}

func TestCommandsRunInTheSandbox(t *testing.T) {
	p, dir := script(project.TAP, `test "$CONFINED" && `+printPass), t.TempDir()
	if run := Run(t.Context(), p, dir, "a", Exec{Sandbox: sandbox{}}); run.Outcome != passed || !run.Sandboxed {
		t.Errorf("%+v", run)
	}
	if run := Run(t.Context(), p, dir, "a", Exec{Sandbox: sandbox{errors.New("broken")}}); run.Outcome != absent || run.ExitCode != nil {
		t.Errorf("%+v", run)
	}
	p.Tests.Setup = []string{"sh", "-c", "echo confined=$CONFINED; false"}
	check.Contains(t, fmt.Sprint(Setup(t.Context(), p, dir, Exec{Sandbox: sandbox{}})), "exit status 1", "confined=yes")
}
