package scope

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

func of(entries ...string) Scope { return check.Must(Parse(entries)) }

const allow, deny, refuse = "allow", "deny", "refuse the entry"

// The verdicts of dsh-gac-runtime under the root /p, but for its faults: 15, 16, 24 and 26 to 29.
var documented = []struct{ entry, path, want string }{
	1:  {"mod.c", "./mod.c", allow},
	2:  {"mod.c", "sub/mod.c", deny},
	3:  {"src", "src/a.c", deny},
	4:  {"src/", "src/sub/deep/a.c", allow},
	5:  {"src/", "src", allow},
	6:  {"src/", "src2/a.c", deny},
	7:  {"src/**", "src/deep/a.c", allow},
	8:  {"src/*.c", "src/sub/a.c", allow},
	9:  {"src/*.c", "src/a.h", deny},
	10: {"src/**/*.c", "src/a.c", allow},
	11: {"**/a.c", "a.c", deny},
	12: {"a?c", "a/c", allow},
	13: {"src/[ab].c", "src/b.c", allow},
	14: {"src/[!a].c", "src/b.c", deny},
	15: {"app/[id]/x.ts", "app/[id]/x.ts", allow},
	16: {"src/*/", "src/x/a.c", refuse},
	17: {"src/mod.c", "SRC/MOD.C", allow},
	18: {`src\`, `src\a.c`, allow},
	19: {"src/", "src/sub/../a.c", allow},
	20: {"src/", "src/../other.c", deny},
	21: {"src/", "../p/src/a.c", deny},
	22: {"src/a.c", "/p/src/a.c", allow},
	23: {"src/", "/p2/src/a.c", deny},
	24: {"/p/src/", "/p/src/a.c", refuse},
	25: {"./", "a.c", deny},
	26: {"./", "/other/x", deny},
	27: {"*.c", "../x.c", deny},
	28: {"src/", "src/link/x", deny},
	29: {"src/*Test.java", "src/FooTest.java", allow},
}

func verdictOf(entry string, allows func(Scope) bool) string {
	switch s, err := Parse([]string{entry}); {
	case err != nil:
		return refuse
	case allows(s):
		return allow
	default:
		return deny
	}
}

func TestDocumentedCases(t *testing.T) {
	const needsDisk = 28 // TestDocumentedCasesOnDisk has it
	for row, c := range documented {
		got := verdictOf(c.entry, func(s Scope) bool {
			name, err := Relative("/p", c.path)
			return err == nil && s.Allows(name)
		})
		if row != 0 && row != needsDisk && got != c.want {
			t.Errorf("row %d: %q and %q: %s, want %s", row, c.entry, c.path, got, c.want)
		}
	}
	if name, err := Relative("D:/p", `D:\P\SRC\A.C`); err != nil || !of("src/a.c").Allows(name) {
		t.Errorf("row 22 with a drive: %q, %v", name, err)
	}
}

func TestMoreCases(t *testing.T) {
	for _, c := range []struct{ entry, path, want string }{
		{"**", "a/b", allow},
		{"**", "/etc/x", deny},
		{"**", "C:/x", deny},
		{"**", ".", deny},
		{"**", "a\x00b", deny},
		{"**", strings.Repeat("a", MaxPathBytes+1), deny},
		{"*.c", "a\nb.c", allow},
		{"src/[^a].c", "src/b.c", allow},
		{"**/auth/**", "a/auth/b/c", allow},
		{"./**", "a.c", deny},
		{"app/[id]/", "app/[id]/x.ts", allow},
		{"app/[id]/", "app/i/x.ts", deny},
		{"app/[post-id]/*.ts", "app/[post-id]/x.ts", allow},
		{"app/[[...all]]/*.ts", "app/[[...all]]/x.ts", allow},
		{"a[/(x)+.c", "a[/(x)+.c", allow},
		{"caf\u00e9/", "CAFE\u0301/x", allow},
		{"**", ".git/hooks/pre-commit", deny},
		{".git/", ".git/config", deny},
		{"**", "sub/.GIT", deny},
		{"**", ".git. /config", deny},
		{"**", "GIT~1/config", deny},
		{"**", ".git::$INDEX_ALLOCATION/config", deny},
		{"**", ".g\u200cit/config", deny},
		{"**", ".Dsh/Gac/project.json", deny},
		{"**", ".dsh", deny},
		{"**", ".dsh/skills/a.md", allow},
		{"**", ".github/.gitignore", allow},
		{" ", "a", refuse},
		{"../x/", "../x/a", refuse},
		{`C:\p\`, "a", refuse},
		{strings.Repeat("a", MaxEntryBytes+1), "a", refuse},
		{strings.Repeat("*a", 500) + "b", strings.Repeat("a", 200), deny}, // backtracking would never end
	} {
		if got := verdictOf(c.entry, func(s Scope) bool { return s.Allows(c.path) }); got != c.want {
			t.Errorf("%.50q and %.50q: %s, want %s", c.entry, c.path, got, c.want)
		}
	}
	if (Scope{}).Allows("a") {
		t.Error("the empty scope allows a path")
	}
	if !of(".dsh/").Matches(".DSH/gac/x") {
		t.Error("protection skips a reserved path")
	}
	if odd := `src/a\..\..\b.js`; !of("src/").Matches(odd) || of("b.js").Matches(odd) {
		t.Error("protection misreads a Unix name that has backslashes")
	}
	check.Contains(t, of("src").judge("src/a.c", false).Reason, `"src/" would be the folder`)
	check.Contains(t, fmt.Sprint(check.Err(Parse(make([]string, MaxEntries+1)))), "at most 1000")
}

func TestComparisons(t *testing.T) {
	for _, c := range []struct {
		a, b                        string
		overlaps, touches, contains bool
	}{
		{"src/", "src/deep/a.c", true, true, true},
		{"src/deep/a.c", "src/", true, true, false},
		{"src/", "SRC/a.c", true, true, false},
		{"src/*.c", "src/*.h", true, false, false},
		{"*.md", "src/", true, true, false},
		{".", "src/", true, false, false},
		{"src/a.c", "src/b.c", false, false, false},
		{"src/", "src2/", false, false, false},
		{"mod.c", "src/mod.c", false, false, false},
		{"src", "src/", true, true, false},
		{"**", "src/", true, true, true},
		{"test/", "**", true, true, false},
		{"src/", "src/**/*.c", true, true, true},
		{"src/", "src*", true, true, false},
		{"*_test.go", "pkg/a.go", true, false, false},
		{"*_test.go", "pkg/*_test.go", true, true, true},
		{"a?", "a*", true, true, false},
		{"app/[id]/**", "app/[id]/x.ts", true, true, true},
		{"app/[id]/", "app/[id]/x.ts", true, true, false}, // which also matches app/i/x.ts
	} {
		a, b := of(c.a), of(c.b)
		got := [...]bool{a.Overlaps(b), b.Overlaps(a), a.Touches(b), b.Touches(a), a.Contains(b)}
		if want := [...]bool{c.overlaps, c.overlaps, c.touches, c.touches, c.contains}; got != want {
			t.Errorf("%q and %q: overlap and touch both ways, and contain = %v, want %v", c.a, c.b, got, want)
		}
	}
	if of().Overlaps(of("**")) {
		t.Error("the empty scope overlaps")
	}
	if ours, theirs, _ := of("a.c", "src/x.c").Overlap(of("b.c", "src/")); ours != "src/x.c" || theirs != "src/" {
		t.Errorf("the overlap is of %q and %q", ours, theirs)
	}
}
