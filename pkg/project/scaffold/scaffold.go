// Package scaffold writes or completes a project file, for `agora govern init`.
package scaffold

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/atomicwriter"

	"github.com/agora/agora/pkg/project"
)

// Result says what [Init] did.
type Result struct {
	File    string `json:"file"`
	Created bool   `json:"created"`
	// Added lists the keys that were written.
	Added []string `json:"added"`
	// Runner is the test runner that was set up, if one was.
	Runner      string   `json:"runner,omitzero"`
	TestCommand []string `json:"test_command"`
	// Warnings say what is ignored, or still in the way of a task.
	Warnings []string `json:"warnings"`
}

// Summary tells a person what was done, without the warnings.
func (res Result) Summary() string {
	text := "Nothing to add to " + res.File
	if res.Created {
		text = "Wrote " + res.File
	} else if len(res.Added) > 0 {
		text = fmt.Sprintf("Added to %s: %s", res.File, strings.Join(res.Added, ", "))
	}
	if len(res.TestCommand) > 0 {
		text += "\nA test runs as: " + project.CommandLine(res.TestCommand)
	}
	if len(res.Added) > 0 {
		text += "\nNext: look it over, and commit .dsh/gac"
	}
	return text
}

// Init adds what is missing to the project file under root, and keeps the rest of
// its folder out of git. It changes no key that is there, and refuses an invalid
// file. runner is one of [Runners], or "" to detect it.
func Init(ctx context.Context, root, runner string) (Result, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return Result{}, err
	}
	res := Result{File: filepath.Join(root, project.File)}
	folder, err := survey(ctx, root)
	if err != nil {
		return res, err
	}
	p, err := project.Load(root)
	if res.Created = errors.Is(err, project.ErrAbsent); err != nil && !res.Created {
		return res, fmt.Errorf("%w\nCorrect the file and run this again; nothing was changed", err)
	}
	doc, err := openDocument(res.File, res.Created)
	if err != nil {
		return res, err
	}
	if res.Created {
		p = new(project.Project)
		doc.add("schema_version", 1)
		doc.add("project.id", filepath.Base(root))
	}

	if p.Tests == nil {
		switch found, err := pickRunner(folder, runner, p.Verification.TestEntry); {
		case err == nil:
			res.Runner = found.name
			found.configure(folder).addTo(doc)
		case runner != "":
			return res, err
		default:
			res.Warnings = append(res.Warnings, err.Error())
		}
	} else if runner != "" {
		res.Warnings = append(res.Warnings, `the file already has "tests", which is kept; remove it to use `+runner)
	}

	if p, err = project.Parse([]byte(doc.text)); err != nil {
		return res, err
	}
	if res.Added = doc.added; p.Tests != nil {
		res.TestCommand = p.Tests.Command
	}
	res.Warnings = slices.Concat(p.Warnings, res.Warnings)
	if folder.noGit != nil {
		res.Warnings = append(res.Warnings, "direct edits work here, but a task needs git: "+folder.noGit.Error())
	}
	if err := ignoreState(filepath.Dir(res.File)); err != nil {
		return res, err
	}
	return res, doc.save()
}

func (s setup) addTo(doc *document) {
	doc.add("verification_context.test_entry", s.entry)
	doc.add("verification_context.capabilities", []string{"unit_test"})
	doc.add("authority.test_paths", s.testPaths)
	doc.add("tests.command", s.command)
	doc.add("tests.format", s.format)
	doc.add("tests.selector", s.selector)
	doc.add("tests.timeout_seconds", project.DefaultTimeout.Seconds())
	doc.addList("tests.report_files", s.reportFiles)
	doc.addList("tests.setup", s.prepare)
	doc.addList("tests.linked_folders", s.linked)
}

const ignoreRules = "# All here but the project file is local state.\n*\n!.gitignore\n!project.json\n"

// ignoreState puts its rules first, so that the user's own still win.
func ignoreState(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	path := filepath.Join(dir, ".gitignore")
	rules, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if slices.Contains(strings.Fields(string(rules)), "*") {
		return nil
	}
	return atomicwriter.WriteFile(path, append([]byte(ignoreRules), rules...), 0o644)
}
