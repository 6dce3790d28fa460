package project

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/scope"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/manual"
	"github.com/agora/agora/pkg/testkit/saved"
)

var (
	everyKey  = string(check.Must(os.ReadFile("testdata/every_key.json")))
	byEntries = cmp.Transformer("entries", scope.Scope.Entries)
)

func with(members string) []byte { return []byte(`{"project": {"id": "p"},` + "\n" + members + "}") }

func TestEveryKeyOfAnExistingFileLoads(t *testing.T) {
	p := check.Must(Parse([]byte(everyKey)))
	paths := func(entries ...string) scope.Scope { return check.Must(scope.Parse(entries)) }
	large := agora.ModelRoute{Provider: "p", Model: "large", ReasoningEffort: "high", MaxTokens: 9}
	want := &Project{
		Text: p.Text, Hash: p.Hash, ID: "calc",
		Capabilities: []string{"implementation", "verification", "review"},
		Executors:    []Executor{{"verification", []string{"verifier"}}, {"implementation", []string{"builder"}}},
		Execution: Execution{
			RequireContract:             []agora.Mode{agora.HighRiskTask},
			RoleRoutes:                  map[string]agora.ModelRoute{"*": {Model: "small"}, "implementation": large},
			RevokeShellForReadOnlyRoles: true,
			RequiredCapabilities:        []string{"write_claims", "role_isolation"},
		},
		Risk:      Risk{paths("src/core/", "src/auth/"), []string{"boot"}},
		Authority: Authority{TestPaths: paths("test/"), Protected: true, ProtectedPaths: paths("src/")},
		Verification: VerificationContext{
			`{"test_entry":"npm test","capabilities":["unit"],"environment_id":"ci","limits":{"a":1}}`, "npm test",
		},
		Engineering: `{"reuse":"first"}`,
	}
	if diff := cmp.Diff(want, p, byEntries, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
	if p.Route(agora.RoleTestBuilder) != large || p.Route(agora.RoleReview).Model != "small" {
		t.Error("a role has the wrong route")
	}
	if !p.Protects("SRC/a.c") || p.Protects("docs/a.md") {
		t.Error("the wrong paths are protected")
	}
	check.Fails(t, p.CheckReady(), agora.ErrInvalid, "test_entry", "agora govern init")
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	want := check.Must(Parse([]byte(everyKey)))
	check.Fails(t, check.Err(Load(t.TempDir())), ErrAbsent)
	saved.Each(t, File, everyKey, func(t *testing.T, root, path string) {
		for _, got := range []*Project{check.Must(Load(root)), check.Must(Parse(check.Must(os.ReadFile(path))))} {
			if diff := cmp.Diff(want, got, byEntries, cmpopts.AcyclicTransformer("trim", strings.TrimSpace)); diff != "" {
				t.Error(diff)
			}
		}
	})
	if check.Must(Parse([]byte(strings.Replace(everyKey, "src/auth", "src/else", 1)))).Hash == want.Hash {
		t.Error("another file has the same hash")
	}
}

func TestDefaultsAndWarnings(t *testing.T) {
	p := check.Must(Parse(with(`"execution": null, "capabilities": null, "colour": 1, "risk": 1,
		"risk": {"high_risk_paths": ["/home/me/abs/", "src/*/", "../"]}, "authority": {"owner": "x", "protected_paths": ["src/"]}`)))
	if e := p.Execution; e.IndependentModels || e.RevokeShellForReadOnlyRoles || p.Tests != nil || p.Protects("src/a") {
		t.Errorf("defaults: %+v", p)
	}
	check.Contains(t, strings.Join(p.Warnings, "\n"),
		"colour is not a known key", "authority.owner is not", "risk is given more than once", "high_risk_paths[0] is ignored", `read as "src/*/**"`,
		"high_risk_paths[2] is ignored")
}

func TestAPathWithOneObviousMeaningHasIt(t *testing.T) {
	protecting := func(entry string) []byte {
		return with(`"authority": {"coordinator_write": "protected", "protected_paths": ["` + entry + `"]}`)
	}
	for entry, all := range map[string]bool{"/src/": false, `\\src\\`: false, "/src/*/": false, "src": false, "/src": false, "./": true, ".": true, "/": true, "./**": true} {
		if p := check.Must(Parse(protecting(entry))); !p.Protects("src/core/a.c") || p.Protects("docs/src/a.md") != all {
			t.Errorf("%q is read as %q", entry, p.Authority.ProtectedPaths.Entries())
		}
	}
	for _, entry := range []string{"C:/calc/src/", "//host/calc/src/", "/Users/me/calc/src/", "/../src/"} {
		check.Fails(t, check.Err(Parse(protecting(entry))), agora.ErrInvalid, "would protect nothing")
	}
	check.Fails(t, check.Err(parse("/data/calc", File, string(protecting("/data/calc/src/")))), agora.ErrInvalid, "is absolute")
}

func TestNoTaskStartsWithTestsThatABuilderCouldWrite(t *testing.T) {
	testsIn := func(entry string) *Project {
		return check.Must(Parse(with(`"tests": {"format": "tap", "command": ["t", "{test}"]}, "authority": {"test_paths": ["spec/", "` + entry + `"]}`)))
	}
	for _, entry := range []string{"/test/", "test"} {
		if p := testsIn(entry); p.CheckReady() != nil || !p.Authority.TestPaths.Matches("test/a.js") {
			t.Errorf("%q is read as %q: %v", entry, p.Authority.TestPaths.Entries(), p.CheckReady())
		}
	}
	for _, entry := range []string{"../test/", "/home/me/calc/test/", "./"} {
		check.Fails(t, testsIn(entry).CheckReady(), agora.ErrInvalid, "authority.test_paths[1]", entry)
	}
}

func TestAMisspeltKeyGetsASuggestion(t *testing.T) {
	p := check.Must(Parse(with(`"risk": {` + "\n\n" + `"high_risk_path": ["src/"]}`)))
	check.Contains(t, p.Warnings[0], `line 4: risk.high_risk_path is not a known key, and is ignored; did you mean "high_risk_paths"?`)
	check.Fails(t, check.Err(Parse([]byte("{\n"+`"porject": {"id": "p"}}`))), agora.ErrInvalid, "line 2", `porject is not a known key; did you mean "project"?`)
}

func TestAnInvalidFileSaysWhereAndWhy(t *testing.T) {
	const tests = `"tests": {"format": "tap", "command": ["t", "{test}"], `
	const protected = `"authority": {"coordinator_write": "protected", "protected_paths": `
	for members, want := range map[string]string{
		`"risk": {,}`:                                              "line 2: it is not JSON",
		`"a": 1} {`:                                                "line 2: it is not JSON: there is more",
		"\"a\": \"\xff\"":                                          "line 2: it is not valid UTF-8",
		protected + `["src\test\new.c"]}`:                          `line 2: authority.protected_paths[0] would protect nothing: "src\test\new.c" holds a control character`,
		tests + `"linked_folders": ["a\build"]}`:                   `linked_folders[0] "a\build" holds a control character`,
		`"project": {}`:                                            "project.id must be a string",
		`"capabilities": ["a", ""]`:                                "line 2: capabilities[1] must be",
		`"executors": {"x": ["y"]}`:                                "executors.x is not listed in capabilities",
		`"risk": []`:                                               "risk must be an object",
		`"risk": {"default_level": "bad"}`:                         `risk.default_level must be one of ["low" "medium" "high"]`,
		`"authority": {"coordinator_write": "protected"}`:          "protected_paths must name a path",
		protected + `["/home/me/calc/src/"]}`:                      "protected_paths[0] would protect nothing",
		protected + `["a", "../"]}`:                                "protected_paths[1] would protect nothing",
		`"authority": {"test_paths": "test/"}`:                     "authority.test_paths must be a list",
		`"execution": {"require_contract": ["always"]}`:            "execution.require_contract[0] must be one of",
		`"execution": {"role_routes": {"*": {"max_tokens": 1.5}}}`: "max_tokens must be a whole number",
		`"tests": {"command": "go test"}`:                          "no shell reads it",
		`"tests": {"command": ["{test}"]}`:                         "must have {test} once",
		`"tests": {"command": ["t", "{test}"]}`:                    "tests.format must be one of",
		tests + `"linked_folders": ["../x"]}`:                      "linked_folders[0] must be a path inside",
		tests + `"report_files": [".git/*"]}`:                      "report_files[0] must be a path inside",
		tests + `"timeout_seconds": 100000}`:                       "at most 86400",
		`"a": "` + strings.Repeat("x", MaxBytes) + `"`:             "too large",
	} {
		check.Fails(t, check.Err(Parse(with(members))), agora.ErrInvalid, "GAC_PROJECT_ADAPTER_INVALID: "+File, want)
	}
	root := t.TempDir()
	check.OK(t, os.MkdirAll(filepath.Join(root, File), 0o755))
	check.Fails(t, check.Err(Load(root)), agora.ErrInvalid, root, "not a file")
}

func TestANameNeverLandsInAScript(t *testing.T) {
	for command, refused := range map[string]bool{
		`"sh", "-c", "t {test}"`:                         true,
		`"/bin/bash", "-xc", "t {test}"`:                 true,
		`"env", "A=1", "bash", "-c", "--", "t {test}"`:   true,
		`"bash", "-o", "pipefail", "-exc", "t {test}"`:   true,
		`"node", "-e", "run('{test}')"`:                  true,
		`"cmd", "/C", "t {test}"`:                        true,
		`"sh", "-c", "exec t \"$0\"", "{test}"`:          false,
		`"sh", "-e", "run.sh", "-race", "{test}"`:        false,
		`"node", "--test", "--test-name-pattern={test}"`: false,
		`"rspec", "-e", "{test}"`:                        false,
		`"bash", "-eu", "{test}"`:                        false,
		`"ruby", "-rminitest", "{test}"`:                 false,
	} {
		_, err := Parse(with(`"tests": {"format": "tap", "command": [` + command + `]}`))
		if refused != (err != nil) || refused && !strings.Contains(err.Error(), "inside a script") {
			t.Errorf("%s: %v", command, err)
		}
	}
}

func TestACommandIsShownOnOneLine(t *testing.T) {
	if got, want := CommandLine([]string{"t", "it's", "a\nMay write: b\u202e", "{test}"}), `t 'it'\''s' "a\nMay write: b\u202e" {test}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheManualListsEveryKey(t *testing.T) {
	// keys returns those that a reader asks its section for.
	keys := func(prefix string, read func(*section)) (names []string) {
		s := value{doc: new(document)}.section()
		read(s)
		for _, name := range s.known {
			names = append(names, prefix+name)
		}
		return names
	}
	sections := map[string]func(*section){
		"project":   func(s *section) { readID(s) },
		"execution": func(s *section) { readExecution(s) },
		"risk":      func(s *section) { readRisk(s) },
		"authority": func(s *section) { readAuthority(s) },
	}
	var others []string
	for _, name := range keys("", new(Project).read) {
		if read, ok := sections[name]; ok {
			others = append(others, keys(name+".", read)...)
		} else if name != "tests" {
			others = append(others, name)
		}
	}
	page := manual.Read(t, "docs/govern-project.md")
	manual.Same(t, "keys", page.Column("The other keys", "Key"), others)
	manual.Same(t, "keys of tests", page.Column("The test command", "Key of tests"), keys("", func(s *section) { readTests(s) }))
}

func TestANameFillsOneArgumentAndSelectsOneTest(t *testing.T) {
	for _, c := range []struct {
		selector   Selector
		name, want string
	}{
		{SelectGo, "TestA/b.*|c", `^TestA$/^b\.\*\|c$`},
		{SelectGo, "Test.*", ""},
		{SelectGo, "TestA/", ""},
		{SelectRegexp, "calc > a (b) $(x) {report}", `^calc (?:> )?a \(b\) \$\(x\) \{report\}$`},
		{SelectRegexp, "--require=x", ""},
		{SelectRegexp, "@args", ""},
		{SelectRegexp, "a\nb", ""},
		{SelectRegexp, "", ""},
		{SelectRegexp, strings.Repeat("a", MaxNameBytes+1), ""},
		{SelectPytest, "tests/test_a.py::TestA::test_b[1-2]", "tests/test_a.py::TestA::test_b[1-2]"},
		{SelectPytest, "tests/test_a.py", ""},
		{SelectPytest, "a/../../b.py::test_b", ""},
		{SelectPlain, "CalcTest#adds", "CalcTest#adds"},
		{SelectPlain, "Calc*", ""},
		{SelectPlain, "A,B", ""},
		{SelectPlain, "a or b", ""},
		{SelectPlain, "a/../b", ""},
	} {
		args, err := (&Tests{Command: []string{"t", "{test}"}, Selector: c.selector}).Args(c.name, "report")
		if c.want == "" {
			check.Fails(t, err, agora.ErrInvalid, "the test name")
		} else if !slices.Equal(args, []string{"t", c.want}) {
			t.Errorf("%s: %q gives %q, %v; want %q", c.selector, c.name, args, err, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(everyKey))
	f.Add(with(`"tests": {"format": "junit", "command": ["pytest", "{test}"], "setup": ["make"]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, err := Parse(data); err == nil {
			if diff := cmp.Diff(p, check.Must(Parse([]byte(p.Text))), byEntries); diff != "" {
				t.Fatal(diff)
			}
		}
	})
}
