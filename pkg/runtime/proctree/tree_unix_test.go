//go:build linux || darwin

package proctree

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/agora/agora/pkg/runtime/proctree/treetest"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/textfile"
)

func TestMain(m *testing.M) {
	treetest.Main()
	goleak.VerifyTestMain(m)
}

// start runs script, and waits for one of its processes to announce itself.
func start(t *testing.T, dir, script string) (*Tree, *treetest.Lifeline) {
	t.Helper()
	line := treetest.NewLifeline(t)
	tree, err := Start(Shell(line.Hold(script)), dir)
	check.OK(t, err)
	t.Cleanup(func() {
		_ = tree.Kill()
		line.Ended()
	})
	line.Started(1)
	return tree, line
}

func withoutEnvironment(script string) string { return "env -i /bin/sh -c " + textfile.Quote(script) }

// Each of these is within reach by a different rule.
var awkwardTrees = map[string]string{
	"IgnoresSIGTERM":                  treetest.Stubborn,
	"Grandchild":                      "( (" + treetest.Stubborn + ") & wait ) & wait",
	"RootWithoutEnvironment":          "exec " + withoutEnvironment(treetest.Stubborn),
	"OrphanInOwnSession":              "( " + treetest.Detached(treetest.Stubborn) + " & ); sleep 60",
	"OrphanWithoutEnvironment":        "( " + withoutEnvironment(treetest.Stubborn) + " & ); sleep 60",
	"OwnSessionAndNoEnvironment":      "env -i " + treetest.Detached(treetest.Stubborn) + " & wait",
	"BareOrphanInADescendantsSession": treetest.Detached("( "+withoutEnvironment(treetest.Stubborn)+" & ); sleep 60") + " & wait",
	"KeepsForking":                    "trap '' TERM; echo >&3; while :; do sleep 60 & sleep 0.02; done",
}

func TestKill(t *testing.T) {
	for name, script := range awkwardTrees {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tree, line := start(t, "", script)
			check.OK(t, tree.Kill())
			line.Ended()
		})
	}
}

func TestKillSurvivors(t *testing.T) {
	for name, script := range awkwardTrees {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			_, line := start(t, dir, script)
			check.OK(t, KillSurvivors(dir))
			line.Ended()
			if left, _ := os.ReadDir(dir); len(left) > 0 {
				t.Errorf("records left: %v", left)
			}
		})
	}
}

func TestKillLetsAProcessCleanUp(t *testing.T) {
	t.Parallel()
	tree, _ := start(t, "", "trap 'exit 7' TERM; echo >&3; while :; do sleep 60 & wait; done")
	check.OK(t, tree.Kill())
	if err := tree.Wait(); err == nil || err.Error() != "exit status 7" {
		t.Errorf("Wait() = %v, want the status that its SIGTERM handler gives", err)
	}
}

func TestOtherProcessesAreSpared(t *testing.T) {
	t.Parallel()
	bystander, line := start(t, "", treetest.Sleeper)
	neighbour, _ := start(t, "", treetest.Sleeper)
	check.OK(t, neighbour.Kill())

	dir, root := t.TempDir(), bystander.root
	for name, record := range map[string]string{
		"REUSEDPID":   fmt.Sprintln(root.pid, root.started-1, bootID()),
		"EARLIERBOOT": fmt.Sprintln(root.pid, root.started, "another-boot"),
		"UNFINISHED":  "",
	} {
		check.OK(t, os.WriteFile(filepath.Join(dir, markerPrefix+name), []byte(record), 0o600))
	}
	check.OK(t, KillSurvivors(dir))
	if line.EndsWithin(100 * time.Millisecond) {
		t.Error("a process outside the trees was killed")
	}
}

func TestClose(t *testing.T) {
	for name, tc := range map[string]struct {
		script string
		ends   bool
	}{
		"EndsBackgroundJobs": {"(" + treetest.Stubborn + ") &", true},
		"SparesDaemons":      {treetest.Detached(treetest.Sleeper) + " &", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			tree, line := start(t, dir, tc.script)
			check.OK(t, tree.Wait())
			check.OK(t, tree.Close())
			if left, _ := os.ReadDir(dir); len(left) > 0 {
				t.Errorf("records left: %v", left)
			}
			if tc.ends {
				line.Ended()
			} else if line.EndsWithin(100 * time.Millisecond) {
				t.Error("the daemon was killed")
			}
		})
	}
}
