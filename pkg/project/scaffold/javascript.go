package scaffold

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/project"
)

func (f *folder) npm(key string) gjson.Result { return gjson.Get(f.read("package.json"), key) }

func (f *folder) dependsOn(name string) bool {
	return f.npm("devDependencies."+name).Exists() || f.npm("dependencies."+name).Exists()
}

// testScript returns "" for the script that npm init writes.
func (f *folder) testScript() string {
	if script := f.npm("scripts.test").Str; !strings.Contains(script, "no test specified") {
		return script
	}
	return ""
}

func usesNodeTest(f *folder) bool {
	if script := f.testScript(); script != "" {
		return slices.Contains(strings.Fields(script), "--test")
	}
	return f.has("package.json") || len(f.testPaths("*.test.js", "*.test.[cm]js", "test/*.js", "test/*.[cm]js")) > 0
}

// notForNode matches a test script's arguments that Agora gives itself, and globs
// for files that node finds by itself, which node 20 leaves to a shell.
var notForNode = regexp.MustCompile(`^--(test|watch|test-reporter.*)$|^(\./)?test/.*\*.*js$|\*.*\.test\.[cm]?js$`)

func nodeSetup(f *folder) setup {
	command := []string{"node", "--test", "--test-reporter=tap", "--test-name-pattern={test}"}
	// The script's other arguments, such as --import tsx, are kept if it needs no shell.
	if args, ok := strings.CutPrefix(f.testScript(), "node "); ok && !strings.ContainsAny(args, "&|;<>$`\\") {
		isValue := false
		for arg := range strings.FieldsSeq(args) {
			if arg = strings.Trim(arg, `"'`); !isValue && !notForNode.MatchString(arg) {
				command = append(command, arg)
			}
			isValue = arg == "--test-reporter" || arg == "--test-reporter-destination"
		}
	}
	return javascriptSetup(f, "node --test", project.TAP, command...)
}

func vitestSetup(f *folder) setup {
	return javascriptSetup(f, "vitest run", project.JUnit,
		"node", "node_modules/vitest/vitest.mjs", "run", "--no-cache", "--reporter=junit", "--outputFile={report}", "--testNamePattern={test}")
}

func jestSetup(f *folder) setup {
	s := javascriptSetup(f, "jest", project.JUnit,
		"node", "node_modules/jest/bin/jest.js", "--ci", "--reporters=default", "--reporters=jest-junit", "--testNamePattern={test}")
	s.reportFiles = []string{"junit.xml"}
	return s
}

func javascriptSetup(f *folder, entry string, format project.Format, command ...string) setup {
	s := setup{
		entry:     cmp.Or(f.testScript(), entry),
		command:   command,
		format:    format,
		selector:  project.SelectRegexp,
		testPaths: f.testPathsOr("test/", "tests/", "__tests__/", "*/__tests__/**", "*.test.*", "*.spec.*"),
	}
	// In a workspace, node_modules leads back to the project's own code, not the checkout's.
	if !f.npm("workspaces").Exists() && !f.has("pnpm-workspace.yaml") {
		s.linked = f.linkable("node_modules")
	}
	hasDependencies := len(f.npm("dependencies").Map())+len(f.npm("devDependencies").Map()) > 0 || f.npm("workspaces").Exists()
	switch {
	case len(s.linked) > 0:
	case f.has("pnpm-lock.yaml"):
		s.prepare = []string{"pnpm", "install", "--frozen-lockfile"}
	case !hasDependencies:
	case f.has("yarn.lock"):
		s.prepare = []string{"yarn", "install", "--frozen-lockfile"}
	case f.has("package-lock.json"):
		s.prepare = []string{"npm", "ci"}
	default:
		s.prepare = []string{"npm", "install", "--no-package-lock"}
	}
	return s
}
