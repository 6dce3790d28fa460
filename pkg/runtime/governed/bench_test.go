//go:build unix

package governed_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime/governed"
	"github.com/agora/agora/pkg/testkit/check"
)

func BenchmarkStep(b *testing.B) {
	for _, size := range []int{500, 50_000} {
		b.Run(fmt.Sprint(size, "Files"), func(b *testing.B) {
			var files []string
			for i := range size {
				files = append(files, fmt.Sprintf("lib/%d/%d", i/50, i), fmt.Sprintln(i))
			}
			k := newTask(b, files...)
			k.Git("gc", "--quiet")
			k.opts.Bin = governed.NewBin()
			defer k.opts.Bin.Wait()
			k.snapshot(b)
			b.Run("PlainGit", func(b *testing.B) {
				for b.Loop() {
					dir := b.TempDir()
					k.Git("clone", "--quiet", "--shared", ".", dir)
					k.Git("-C", dir, "status")
					check.OK(b, os.RemoveAll(dir))
				}
			})
			b.Run("Builder", func(b *testing.B) {
				for b.Loop() {
					k.build(b, builder("b", "src/"), "echo x > src/a")
				}
			})
			b.Run("Snapshot", func(b *testing.B) {
				for b.Loop() {
					k.run(b, agora.Step{Role: agora.RoleSnapshot}, "")
				}
			})
		})
	}
}
