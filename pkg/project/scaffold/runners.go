package scaffold

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/project"
)

// A runner is a way of running tests that [Init] can set up.
type runner struct {
	name      string
	detect    func(*folder) bool
	configure func(*folder) setup
}

// setup is what a runner adds to the project file.
type setup struct {
	entry                                            string
	command, reportFiles, prepare, linked, testPaths []string
	format                                           project.Format
	selector                                         project.Selector
}

var runners = []runner{
	{"go", func(f *folder) bool { return f.has("go.mod") }, goSetup},
	{"maven", func(f *folder) bool { return f.has("pom.xml") }, mavenSetup},
	{"vitest", func(f *folder) bool { return f.dependsOn("vitest") }, vitestSetup},
	{"jest", func(f *folder) bool { return f.dependsOn("jest") }, jestSetup},
	{"pytest", usesPytest, pytestSetup},
	{"node", usesNodeTest, nodeSetup},
}

// Runners lists the test runners that [Init] knows.
func Runners() []string {
	var names []string
	for _, r := range runners {
		names = append(names, r.name)
	}
	return names
}

// pickRunner returns the named runner, else the one that the project's own test
// command names, else the first that is detected.
func pickRunner(f *folder, name, testEntry string) (runner, error) {
	words := strings.Fields(testEntry + " " + f.testScript())
	i := slices.IndexFunc(runners, func(r runner) bool {
		return r.name == name || name == "" && slices.Contains(words, r.name) && r.detect(f)
	})
	if i < 0 && name == "" {
		i = slices.IndexFunc(runners, func(r runner) bool { return r.detect(f) })
	}
	known := strings.Join(Runners(), ", ")
	switch {
	case i < 0 && name != "":
		return runner{}, fmt.Errorf("%q is not a known test runner; choose one of %s", name, known)
	case i < 0:
		return runner{}, fmt.Errorf(`no test runner was found, so only direct edits work. For tasks, run this again with --runner (%s), or add "tests" as docs/govern-project.md shows`, known)
	case runners[i].name == "jest" && !f.dependsOn("jest-junit"):
		return runner{}, errors.New("jest has no report that Agora reads, so only direct edits work. For tasks, run `npm install --save-dev jest-junit`, and this again")
	}
	return runners[i], nil
}

func goSetup(f *folder) setup {
	return setup{
		entry:     "go test ./...",
		command:   []string{"go", "test", "-json", "-count=1", "-run={test}", "./..."},
		format:    project.GoJSON,
		selector:  project.SelectGo,
		linked:    f.linkable("vendor"),
		testPaths: append([]string{"*_test.go"}, f.testPaths("testdata/", "*/testdata/**")...),
	}
}

func mavenSetup(f *folder) setup {
	return setup{
		entry:       "mvn test",
		command:     []string{"mvn", "--batch-mode", "--quiet", "test", "-Dsurefire.failIfNoSpecifiedTests=false", "-Dtest={test}"},
		format:      project.JUnit,
		selector:    project.SelectPlain,
		reportFiles: []string{"target/surefire-reports/TEST-*.xml", "*/target/surefire-reports/TEST-*.xml", "*/*/target/surefire-reports/TEST-*.xml"},
		testPaths:   f.testPathsOr("src/test/", "*/src/test/**"),
	}
}

var pytestFiles = []string{"test_*.py", "*/test_*.py", "*_test.py", "conftest.py", "*/conftest.py"}

func usesPytest(f *folder) bool {
	return f.has("pytest.ini") || strings.Contains(pythonSettings(f), "pytest") ||
		len(f.testPaths(pytestFiles...)) > 0
}

func pytestSetup(f *folder) setup {
	s := setup{
		entry:     "pytest",
		command:   []string{"python3", "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "--rootdir=.", "--junitxml={report}"},
		format:    project.JUnit,
		selector:  project.SelectPytest,
		testPaths: f.testPathsOr(append([]string{"tests/", "test/"}, pytestFiles...)...),
	}
	for _, python := range []string{".venv/bin/python", "venv/bin/python", ".venv/Scripts/python.exe", "venv/Scripts/python.exe"} {
		if f.has(python) {
			env, _, _ := strings.Cut(python, "/")
			s.command[0], s.linked = python, f.linkable(env)
			break
		}
	}
	// An editable install would import the project's own code instead of the checkout's.
	switch {
	case !f.has("src") || strings.Contains(pythonSettings(f), "pythonpath"):
	case runtime.GOOS == "windows":
		s.command = append(s.command, "-o", "pythonpath=src")
	default: // pytest 7 takes that option only with a settings file
		s.command = append([]string{"env", "PYTHONPATH=src"}, s.command...)
	}
	s.command = append(s.command, project.TestPlaceholder)
	return s
}

func pythonSettings(f *folder) string {
	return f.read("pyproject.toml") + f.read("pytest.ini") + f.read("setup.cfg") + f.read("tox.ini")
}
