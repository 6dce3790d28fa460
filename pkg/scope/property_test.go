package scope

import (
	"math/rand/v2"
	"path"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

// checkLaws holds the comparisons against what the two scopes make of one path.
func checkLaws(t *testing.T, a, b Scope, file string) (shared bool) {
	if !b.Allows(file) {
		return false
	}
	name := check.Must(Relative("", file))
	if path.IsAbs(name) || strings.HasPrefix(name, "../") || strings.Contains(strings.ToLower("/"+name+"/"), "/.git/") {
		t.Fatalf("%q allows %q", b.Entries(), file)
	}
	if shared = a.Allows(file); shared && (!a.Overlaps(b) || !a.Touches(b)) {
		t.Fatalf("%q and %q both allow %q, but overlap = %t and touch = %t", a.Entries(), b.Entries(), file, a.Overlaps(b), a.Touches(b))
	}
	if b.judge(name, true).Allowed && a.Contains(b) && !a.judge(name, true).Allowed {
		t.Fatalf("%q contains %q, but not its %q", a.Entries(), b.Entries(), file)
	}
	return shared
}

func TestScopesThatShareAPathOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(parts ...string) string {
		var text strings.Builder
		for range 1 + random.IntN(5) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		return text.String()
	}
	var scopes []Scope
	for len(scopes) < 300 {
		if s, err := Parse([]string{draw("a", "a/", "b/", "A", ".c", "/", `\`, "*", "**", "/**", "/**/", "?", "[ab]", "[^a]", "./", "../")}); err == nil {
			scopes = append(scopes, s)
		}
	}
	shared := 0
	for range 30_000 {
		if checkLaws(t, scopes[random.IntN(len(scopes))], scopes[random.IntN(len(scopes))], draw("a", "a/", "b/", "b", "A/", ".c", "[ab]", "../", ".git/")) {
			shared++
		}
	}
	if shared < 100 {
		t.Fatalf("only %d pairs shared a path", shared)
	}
}

func FuzzScope(f *testing.F) {
	for _, c := range documented {
		f.Add(c.entry, "src/*", c.path)
		f.Add("*.[ch]", c.entry, c.path)
	}
	f.Fuzz(func(t *testing.T, first, second, file string) {
		a, errA := Parse([]string{first})
		b, errB := Parse([]string{second})
		if errA == nil && errB == nil {
			checkLaws(t, a, b, file)
			checkLaws(t, b, a, file)
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	root, s := b.TempDir(), of("docs/", "*.md", "src/**/*.c")
	for b.Loop() {
		s.Check(root, "src/deep/er/a.c")
	}
}
