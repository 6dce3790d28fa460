//go:build unix

package governed_test

import (
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime/governed"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestABinRemovesEveryCheckout(t *testing.T) {
	t.Parallel()
	k := newTask(t)
	k.opts.Bin = governed.NewBin()
	k.snapshot(t)
	change := k.build(t, builder("b", "src/", "test/"), "mkdir -p test out/locked; echo 'test -f src/new' > test/new.sh; touch src/new out/locked/f; chmod 500 out/locked")
	seen := k.run(t, agora.Step{Role: agora.RoleTestRun, Changes: []string{change}, Cases: []agora.Case{{ID: "C1", Test: "new", NewBehavior: true}}}, "")
	check.Equal(t, "passes on the merged work and the base",
		[2]bool{seen.Runs[0].Merged.Outcome == agora.TestPassed, seen.Runs[0].OnBase.Outcome == agora.TestPassed}, [2]bool{true, false})
	k.opts.Bin.Wait()
	check.Equal(t, "scratch folders", k.leftIn("scratch"), 0)
}
