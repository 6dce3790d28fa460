package git

import (
	"strings"
	"testing"
)

// No output makes a parser panic, and none is accepted with a part of it dropped.
func FuzzOutput(f *testing.F) {
	for _, seed := range []string{
		"", ":000000 100644 0000 e69d A\x00新 文件\x00:100644 000000 e69d 0000 D\x00a\nb\x00", ":000000 100644\x00a\x00", ":0 1 2 3 M\x00",
		" M a\x00?? b/\x00", "M\x00", "?? cut",
		"worktree /a\x00bare\x00\x00worktree /b\x00HEAD e69d\x00branch refs/heads/b\x00\x00", "branch refs/heads/b\x00bare\x00\x00",
		"global\x00user.name\nx\x00local\x00core.bare\x00",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, out string) {
		n := strings.Count(out, "\x00")
		if changes, err := parseChanges(out); err == nil && 2*len(changes) != n {
			t.Errorf("%d changes in %d items", len(changes), n)
		}
		if paths, err := parseStatus(out); err == nil && len(strings.Join(paths, ""))+n*len("XY \x00") != len(out) {
			t.Errorf("the paths are %q", paths)
		}
		for i, c := range parseCheckouts(out) {
			if c.Dir == "" || c.Main && i > 0 {
				t.Errorf("checkout %d is %+v", i, c)
			}
		}
		if user, _, _ := parseConfig(strings.Repeat("local\x00"+strings.ReplaceAll(out, "\x00", "")+"\x00", 2)); len(user) > 0 {
			t.Errorf("a repository's setting passed for the user's: %q", user)
		}
	})
}

func FuzzJournal(f *testing.F) {
	for _, seed := range []string{"main", "主\u3000线", "a\u00a0\xff", "main 1 2 3\n", "main 1 2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if m, ok := parseJournal(text); ok && string(m.journal()) != text {
			t.Errorf("it was read as %+v", m)
		}
		want := Move{Branch: text, From: "1", To: "2", Files: "3"}
		if got, _ := parseJournal(string(want.journal())); got != want && text != "" && !strings.Contains(text, " ") {
			t.Errorf("the journal of %+v was read as %+v", want, got)
		}
	})
}
