package project

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agora/agora/pkg/scope"
	"github.com/agora/agora/pkg/textfile"
)

// Placeholders in [Tests.Command].
const (
	TestPlaceholder   = "{test}"   // the test's name
	ReportPlaceholder = "{report}" // a fresh file for the report
)

// Bounds on [Tests.Timeout].
const (
	DefaultTimeout = 10 * time.Minute
	MaxTimeout     = 24 * time.Hour
)

// Format is that of a test command's report.
type Format string

// The values of [Format].
const (
	GoJSON Format = "go-json"
	JUnit  Format = "junit"
	TAP    Format = "tap"
)

// Tests is the "tests" section: how Agora runs one named test.
type Tests struct {
	// Command is a program and its arguments, of which one has [TestPlaceholder].
	Command []string
	Format  Format
	// Selector says how the command reads the name.
	Selector Selector
	// ReportFiles are globs for the reports, from the root. With neither them nor
	// [ReportPlaceholder], the report is the command's standard output.
	ReportFiles []string
	// Timeout bounds one run of Command or Setup.
	Timeout time.Duration
	// Setup is a program and its arguments that prepare a fresh checkout, or nil.
	Setup []string
	// LinkedFolders are ignored folders of the project, such as node_modules, that a
	// checkout gets a link to. Each is a clean path inside the root.
	LinkedFolders []string
}

// String returns the command for a person to read.
func (t *Tests) String() string { return CommandLine(t.Command) }

// CommandLine shows an argument list on one line, quoted as for a POSIX shell. A word
// with a character that does not print is shown with Go's escapes.
func CommandLine(args []string) string {
	words := slices.Clone(args)
	for i, word := range words {
		if strings.ContainsFunc(word, func(r rune) bool { return !strconv.IsPrint(r) }) {
			words[i] = strconv.Quote(word)
		} else if word == "" || strings.ContainsAny(word, " \"'\\$`|&;<>()*?[]#~!") {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// WritesReport reports whether the command has [ReportPlaceholder].
func (t *Tests) WritesReport() bool {
	return slices.ContainsFunc(t.Command, func(arg string) bool { return strings.Contains(arg, ReportPlaceholder) })
}

func readTests(s *section) *Tests {
	defer s.close()
	command, format := s.get("command"), s.get("format")
	t := &Tests{Command: readCommand(command), Setup: readCommand(s.get("setup")), Format: oneOf(format, GoJSON, JUnit, TAP)}
	if len(t.Command) == 0 || strings.Contains(t.Command[0], TestPlaceholder) || strings.Count(strings.Join(t.Command, " "), TestPlaceholder) != 1 {
		command.failf("must have %s once, in an argument after the program", TestPlaceholder)
	} else if inScript(t.Command) {
		command.failf("has %s inside a script, which would run the name as code; give it as an argument of its own", TestPlaceholder)
	}
	if format.absent() {
		format.failf("must be one of %q", []Format{GoJSON, JUnit, TAP})
	}
	if selector := s.get("selector"); !selector.absent() {
		t.Selector = oneOf(selector, SelectGo, SelectRegexp, SelectPytest, SelectPlain)
	} else {
		t.Selector = defaultSelector(t)
	}

	timeout := s.get("timeout_seconds")
	if t.Timeout = cmp.Or(time.Duration(timeout.count())*time.Second, DefaultTimeout); t.Timeout > MaxTimeout {
		timeout.failf("must be at most %.0f", MaxTimeout.Seconds())
	}
	for _, files := range s.get("report_files").items() {
		glob := readInnerPath(files)
		if _, err := path.Match(glob, ""); err != nil {
			files.failf("is not a glob: %v", err)
		}
		if t.WritesReport() {
			files.failf("cannot be used with %s in the command", ReportPlaceholder)
		}
		t.ReportFiles = append(t.ReportFiles, glob)
	}
	for _, folder := range s.get("linked_folders").items() {
		t.LinkedFolders = append(t.LinkedFolders, readInnerPath(folder))
	}
	return t
}

func readCommand(v value) []string {
	if v.Str != "" {
		v.failf(`must be a list, such as ["make", "test"]: no shell reads it`)
	}
	args := v.texts()
	if strings.ContainsRune(strings.Join(args, ""), 0) {
		v.failf("has a NUL character")
	}
	return args
}

var (
	// codeFlag is followed by code, whatever the program.
	codeFlag = regexp.MustCompile(`^(?i:-(l|e|eu)?c|/[ck]|-command|--eval)$`)
	// interpreterCall is the words before the code of a known interpreter, such as bash -o pipefail -xc.
	interpreterCall = regexp.MustCompile(`(^|[ /])((ba|da|k|z)?sh( -\w*o \w+| -\S+)* -[a-z]*c[a-z]*|(node|perl|ruby)( -\S+)* -[a-z]*[ep])( -\S+)*$`)
)

// inScript reports whether the name would land in the code that a shell or an
// interpreter is given, as in sh -c "go test -run {test}".
func inScript(command []string) bool {
	i := slices.IndexFunc(command, func(arg string) bool { return strings.Contains(arg, TestPlaceholder) })
	return codeFlag.MatchString(command[i-1]) || interpreterCall.MatchString(strings.Join(command[:i], " "))
}

func readInnerPath(v value) string {
	if err := textfile.CheckPath(v.Str); err != nil {
		v.failf("%v", err)
	}
	name, err := scope.Relative("", v.requiredText())
	if err != nil || !fs.ValidPath(name) || scope.Reserved(name) {
		v.failf("must be a path inside the project, and outside .git and .dsh/gac")
	}
	return name
}
