package project

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agora/agora/pkg/agora"
)

// MaxNameBytes bounds a test's name.
const MaxNameBytes = 500

// SuiteSeparator parts a suite's name from a test's under [SelectRegexp].
const SuiteSeparator = " > "

// Selector says how a test command reads the name that it is given.
type Selector string

// The values of [Selector].
const (
	SelectGo     Selector = "go"     // as go test -run does
	SelectRegexp Selector = "regexp" // as one regular expression
	SelectPytest Selector = "pytest" // as a pytest node id
	SelectPlain  Selector = "plain"  // in some other way, so the name must be harmless in any
)

var (
	goName     = regexp.MustCompile(`^(Test|Example|Fuzz)[\pL\pN_]*(/[^/\s]+)*$`)
	pytestName = regexp.MustCompile(`^([\pL\pN_][\pL\pN_./-]*\.py)(::[\pL\pN_]+)+(\[.*\])?$`)
	plainName  = regexp.MustCompile(`^[\pL\pN_]+(([.#/-]|::)[\pL\pN_]+)*$`)
)

func defaultSelector(t *Tests) Selector {
	has := func(words ...string) bool {
		return slices.ContainsFunc(t.Command, func(arg string) bool {
			word, _, _ := strings.Cut(arg, "=")
			return slices.Contains(words, path.Base(word))
		})
	}
	switch {
	case t.Format == GoJSON:
		return SelectGo
	case has("--test-name-pattern", "--testNamePattern"):
		return SelectRegexp
	case has("pytest") && !has("-k"):
		return SelectPytest
	default:
		return SelectPlain
	}
}

// CheckName refuses a name that is unsafe, or does not select one test of this command.
func (t *Tests) CheckName(test string) error {
	switch {
	case test == "" || strings.TrimSpace(test) != test:
		return badName(test, "is blank, or starts or ends with a space")
	case len(test) > MaxNameBytes:
		return badName(test, fmt.Sprintf("is longer than %d bytes", MaxNameBytes))
	case !utf8.ValidString(test) || strings.ContainsFunc(test, unicode.IsControl):
		return badName(test, "has a control character")
	case strings.ContainsAny(test[:1], "-+/@"):
		return badName(test, "could be read as a flag or a file of arguments")
	case !t.Selector.selectsOne(test):
		return badName(test, "does not name one test. "+t.Naming())
	}
	return nil
}

func (s Selector) selectsOne(test string) bool {
	switch s {
	case SelectGo:
		return goName.MatchString(test)
	case SelectPytest:
		parts := pytestName.FindStringSubmatch(test)
		return parts != nil && fs.ValidPath(parts[1])
	case SelectRegexp:
		return true
	default:
		return plainName.MatchString(test)
	}
}

// Naming tells whoever plans or writes tests how to name one.
func (t *Tests) Naming() string {
	switch t.Selector {
	case SelectGo:
		return "Name a test by its Go function, such as TestAdd, or TestAdd/negative_sum for a subtest, with no package and no space."
	case SelectRegexp:
		if slices.Contains(t.Command, "--test") { // node 20 matches no suite's name
			return `Name a test by its own exact title, such as "adds two numbers", with no suite. It may be inside describe(), but not inside another test.`
		}
		return `Name a test by its exact title, such as "adds two numbers", or "calc > adds two numbers" inside a suite.`
	case SelectPytest:
		return "Name a test by its pytest node id, such as tests/test_calc.py::test_add."
	default:
		return "Name a test as its report does, with only letters, digits and _ joined by one of . # / - or ::, such as CalcTest#adds."
	}
}

// Args returns the command that runs one test, with the name escaped so that it
// selects no other. report fills [ReportPlaceholder].
func (t *Tests) Args(test, report string) ([]string, error) {
	if err := t.CheckName(test); err != nil {
		return nil, err
	}
	switch t.Selector {
	case SelectGo:
		test = "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
	case SelectRegexp:
		// Runners differ in what they put between a suite and its test.
		test = "^" + strings.ReplaceAll(regexp.QuoteMeta(test), SuiteSeparator, " (?:> )?") + "$"
	}
	fill := strings.NewReplacer(TestPlaceholder, test, ReportPlaceholder, report)
	args := make([]string, len(t.Command))
	for i, arg := range t.Command {
		args[i] = fill.Replace(arg)
	}
	return args, nil
}

func badName(test, why string) error {
	return agora.Errorf(agora.ErrInvalid, "the test name %.80q %s", test, why)
}
