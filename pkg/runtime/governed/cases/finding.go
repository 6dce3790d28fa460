package cases

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/agora/agora/pkg/agora"
)

// finding is what reports say about one test.
type finding struct {
	// outcome is the worst of the tests that have the name, or "" if none has.
	outcome agora.TestOutcome
	// otherFailed says that something else failed, such as the build.
	otherFailed bool
	// flaw says why a report is not to be believed.
	flaw error
}

var bySeverity = []agora.TestOutcome{"", agora.TestPassed, agora.TestSkipped, agora.TestFailed}

func worse(a, b agora.TestOutcome) agora.TestOutcome {
	return bySeverity[max(slices.Index(bySeverity, a), slices.Index(bySeverity, b))]
}

func (f *finding) add(other finding) {
	f.outcome = worse(f.outcome, other.outcome)
	f.otherFailed = f.otherFailed || other.otherFailed
	f.flaw = cmp.Or(f.flaw, other.flaw)
}

func (f *finding) doubt(format string, args ...any) {
	if f.flaw == nil {
		f.flaw = fmt.Errorf(format, args...)
	}
}

// verdict returns the outcome of a command that exited, and why it is no pass.
func (f finding) verdict(exitCode int) (agora.TestOutcome, error) {
	switch {
	case f.outcome == agora.TestFailed:
		return agora.TestFailed, errors.New("the test failed")
	case f.outcome == agora.TestSkipped:
		return agora.TestSkipped, errors.New("the test was skipped, is a to-do, or had its result taken from a cache")
	case f.otherFailed:
		return agora.TestFailed, errors.New("the build, or something else in the run, failed")
	case f.flaw != nil:
		return agora.TestAbsent, fmt.Errorf("the report does not count: %w", f.flaw)
	case f.outcome == "":
		return agora.TestAbsent, errors.New("the report has no test of that name")
	case exitCode != 0:
		return agora.TestFailed, fmt.Errorf("the test is reported as passed, but the command exited with %d", exitCode)
	default:
		return agora.TestPassed, nil
	}
}

// subtests sums up the tests inside a test.
type subtests struct{ seen, passed bool }

func (s *subtests) note(outcome agora.TestOutcome) {
	s.seen, s.passed = true, s.passed || outcome == agora.TestPassed
}

// qualify takes the pass from a test whose subtests were all skipped.
func (s subtests) qualify(outcome agora.TestOutcome) agora.TestOutcome {
	if s.seen && !s.passed {
		return worse(outcome, agora.TestSkipped)
	}
	return outcome
}
