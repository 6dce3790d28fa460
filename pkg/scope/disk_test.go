//go:build unix

package scope

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

// linkedProject returns a root named p, and whether its disk ignores case.
func linkedProject(t *testing.T) (root string, ignoresCase bool) {
	root = filepath.Join(t.TempDir(), "p")
	for _, dir := range []string{"src/sub", "secret/deep", ".git", "settings/gac", "../elsewhere"} {
		check.OK(t, os.MkdirAll(filepath.Join(root, dir), 0o755))
	}
	for link, target := range map[string]string{
		"src/link": "../../elsewhere", "src/far": "../secret/deep", "src/dangling": "../secret/new/x", "src/away": root + "/../gone",
		"src/chain": "dangling", "src/loop": "loop", "src/git": "../.git", "src/near": "sub", "src/detour": "none/../link",
		"alias": "src", "secret/a.c": "../src/a.c", ".dsh": "settings", "../q": "p",
	} {
		check.OK(t, os.Symlink(target, filepath.Join(root, link)))
	}
	return root, check.Err(os.Stat(filepath.Join(root, "SRC"))) == nil
}

func TestDocumentedCasesOnDisk(t *testing.T) {
	root, ignoresCase := linkedProject(t)
	for row, c := range documented {
		path := c.path
		if strings.HasPrefix(path, "/") {
			path = filepath.Dir(root) + path
		}
		// Here SRC/MOD.C is another file, and src\a.c one in the root.
		if row == 17 && !ignoresCase || row == 18 {
			c.want = deny
		}
		if got := verdictOf(c.entry, func(s Scope) bool { return s.Check(root, path).Allowed }); row != 0 && got != c.want {
			t.Errorf("row %d: %q and %q: %s, want %s", row, c.entry, path, got, c.want)
		}
	}
}

func TestCheckFollowsLinks(t *testing.T) {
	root, _ := linkedProject(t)
	for _, c := range []struct {
		entry, path string
		allowed     bool
		reason      string
	}{
		{"src/", "src/new/deep/a.c", true, `matches the folder "src/"`},
		{"src/", "src/near/a.c", true, `leads to "src/sub/a.c"`},
		{"src/", "alias/a.c", true, `leads to "src/a.c"`},
		{"src/", root + "/../q/src/a.c", true, `"src/a.c" matches`},
		{"src/", "src/link/new/x", false, "outside the project"},
		{"src/", "src/detour/x", false, "outside the project"},
		{"src/", "src/away", false, "outside the project"},
		{"src/", "src/dangling", false, `leads to "secret/new/x"`},
		{"src/", "src/chain", false, `leads to "secret/new/x"`},
		{"src/", "src/loop/x", false, "loop"},
		{"src/", "src/far/../a.c", false, "two places"},
		{"src/", "src/none/../far/x", false, `leads to "secret/deep/x"`},
		{"src/", "secret/a.c", false, `"secret/a.c" matches no entry`},
		{"src/", `secret/x\..\..\src\a.c`, false, "matches no entry"},
		{"src/", " src/a.c", false, "matches no entry"},
		{"**", "src/git/config", false, "no scope allows"},
		{"**", ".dsh/gac/project.json", false, "no scope allows"},
		{"**", "settings/gac/project.json", false, "no scope allows"},
	} {
		for _, via := range []string{root, filepath.Join(root, "../q")} {
			if got := of(c.entry).Check(via, c.path); got.Allowed != c.allowed || !strings.Contains(got.Reason, c.reason) {
				t.Errorf("%q and %q: %+v, want %t and %q", c.entry, c.path, got, c.allowed, c.reason)
			}
		}
	}
	check.Fails(t, check.Err(Resolve(root, "src/link/x")), ErrOutside)
}

func TestOutsideTakesNamesLiterally(t *testing.T) {
	root, ignoresCase := linkedProject(t)
	want := []string{`src\a.c`, " src/a.c", "src/.git/config", "src/../../x"}
	if !ignoresCase {
		want = append(want, "SRC/a.c")
	}
	if got := of("src/").Outside(root, append([]string{"src/a.c", "src/link"}, want...)); !slices.Equal(got, want) {
		t.Errorf("outside = %q, want %q", got, want)
	}
}
