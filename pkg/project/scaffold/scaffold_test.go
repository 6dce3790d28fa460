package scaffold

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/manual"
	"github.com/agora/agora/pkg/testkit/repo"
)

func TestDetection(t *testing.T) {
	tree, _ := repo.New(t, ".gitignore", "node_modules/\n.venv/\n")
	for i, c := range []struct {
		files []string
		want  string // the command, test paths, linked folders and set-up, or a warning
	}{
		{[]string{"go.mod", "m", "vendor/x", "x", "a/testdata/x", "x"}, "go test -json -count=1 -run={test} ./... [*_test.go */testdata/**] [] []"},
		{[]string{"test/a.test.js", "x"}, "node --test --test-reporter=tap --test-name-pattern={test} [test/] [] []"},
		{
			[]string{"package.json", `{"scripts": {"test": "node --import tsx --test --test-reporter spec 'src/*.test.ts' test/*.js"}}`, "src/a.test.ts", "x", "node_modules/a/b.spec.js", "x"},
			"={test} --import tsx 'src/*.test.ts' [*.test.*] [node_modules] []",
		},
		{[]string{"package.json", `{"devDependencies": {"vitest": "1"}, "workspaces": ["a"]}`, "package-lock.json", "{}", "node_modules/x", "x"}, "--testNamePattern={test} [test/] [] [npm ci]"},
		{[]string{"package.json", `{"devDependencies": {"jest": "1", "jest-junit": "1"}}`}, "--reporters=jest-junit"},
		{[]string{"package.json", `{"devDependencies": {"jest": "1"}}`}, "npm install --save-dev jest-junit"},
		{[]string{"package.json", `{"scripts": {"test": "mocha"}}`}, "no test runner was found"},
		{[]string{"tests/test_a.py", "x", "src/a.py", "x", ".venv/bin/python", "x"}, "{test} [tests/] [.venv] []"},
		{[]string{"pom.xml", "x"}, "-Dtest={test} [src/test/] [] []"},
		{[]string{"go.mod", "m", "pytest.ini", "x", project.File, `{"project": {"id": "p"}, "verification_context": {"test_entry": "pytest -q"}}`}, "-m pytest"},
	} {
		dir := fmt.Sprint("p", i, "/")
		for files := c.files; len(files) > 0; files = files[2:] {
			tree.Write(dir+files[0], files[1])
		}
		got := strings.Join(check.Must(Init(t.Context(), tree.Path(dir), "")).Warnings, "\n")
		if p := check.Must(project.Load(tree.Path(dir))); p.Tests != nil && got == "" {
			got = fmt.Sprint(p.Tests, p.Authority.TestPaths.Entries(), p.Tests.LinkedFolders, p.Tests.Setup)
		}
		check.Contains(t, got, c.want)
	}
}

func TestAnExistingFileIsOnlyAddedTo(t *testing.T) {
	const before = `
{
	"project": { "id": "计算器" },
	"own":   [1.50],
	"tests": null,
	"authority": { "test_paths": [] },
	"verification_context": {
		"test_entry": "make test"
	}
}
`
	const after = `
{
	"project": { "id": "计算器" },
	"own":   [1.50],
	"tests": {
		"command": ["go", "test", "-json", "-count=1", "-run={test}", "./..."],
		"format": "go-json",
		"selector": "go",
		"timeout_seconds": 600
	},
	"authority": { "test_paths": [] },
	"verification_context": {
		"test_entry": "make test",
		"capabilities": ["unit_test"]
	}
}
`
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	saved := func(text string) string {
		return check.Must(utf16.NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n")))
	}
	tree, _ := repo.New(t, "go.mod", "m")
	tree.Write(project.File, saved(before), ".dsh/gac/tasks/a.json", "{}", ".dsh/gac/.gitignore", "!notes.md\n", ".dsh/gac/notes.md", "x")
	for _, added := range []int{5, 0} {
		res := check.Must(Init(t.Context(), tree.Dir, ""))
		if got := tree.Files()[project.File]; got != saved(after) || len(res.Added) != added {
			t.Fatalf("added %q:\n%s", res.Added, check.Must(utf16.NewDecoder().String(got)))
		}
	}
	if got := tree.Git("ls-files", "--others", "--exclude-standard"); got != ".dsh/gac/.gitignore\n.dsh/gac/notes.md\n"+project.File {
		t.Errorf("git sees:\n%s", got)
	}
}

func TestTheManualListsEveryRunner(t *testing.T) {
	manual.Same(t, "runners", manual.Read(t, "docs/govern-project.md").Column("init", "Runner"), Runners())
}

func TestRefusalsChangeNothing(t *testing.T) {
	tree, _ := repo.New(t, "go.mod", "m")
	check.Contains(t, fmt.Sprint(check.Err(Init(t.Context(), tree.Dir, "mocha"))), "choose one of go,")
	check.Fails(t, check.Err(Init(t.Context(), tree.Path("missing"), "")), os.ErrNotExist)
	tree.Write(project.File, "{")
	check.Fails(t, check.Err(Init(t.Context(), tree.Dir, "")), agora.ErrInvalid, "line 1")
	if files := tree.Files(); len(files) != 2 || files[project.File] != "{" {
		t.Errorf("files = %q", files)
	}
}
