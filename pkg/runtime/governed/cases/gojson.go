package cases

import (
	"io"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

type goEvent struct{ Action, Package, Test, Output string }

var goOutcomes = map[string]agora.TestOutcome{"pass": agora.TestPassed, "skip": agora.TestSkipped, "fail": agora.TestFailed}

// goPackage is what one package has said of the test so far.
type goPackage struct {
	runs, ends    int
	outcome       agora.TestOutcome
	subtests      subtests
	cached, empty bool
}

// parseGoJSON reads the events of go test -json, and writes their text to output.
func parseGoJSON(r io.Reader, test string, output io.Writer) (found finding) {
	open := map[string]*goPackage{}
	for line := range lines(r) {
		var e goEvent
		if agora.DecodeJSON([]byte(line), &e) != nil {
			_, _ = io.WriteString(output, line+"\n")
			continue
		}
		if !e.isNoise() {
			_, _ = io.WriteString(output, e.Output)
		}
		outcome, ends := goOutcomes[e.Action]
		found.otherFailed = found.otherFailed || outcome == agora.TestFailed || e.Action == "build-fail"
		if e.Test == test && open[e.Package] == nil {
			open[e.Package] = new(goPackage)
		}
		switch pkg := open[e.Package]; {
		case pkg == nil:
		case e.Test == "" && ends:
			found.add(pkg.finding())
			delete(open, e.Package)
		default:
			pkg.note(e, test)
		}
	}
	if len(open) > 0 {
		found.doubt("it stops before the test's package has ended")
	}
	return found
}

func (p *goPackage) note(e goEvent, test string) {
	outcome, ends := goOutcomes[e.Action]
	switch {
	case e.Test == "" && strings.HasPrefix(e.Output, "ok  \t"):
		p.cached = p.cached || strings.Contains(e.Output, "\t(cached)")
		p.empty = p.empty || strings.Contains(e.Output, "[no tests to run]")
	case e.Test == test && e.Action == "run":
		p.runs++
	case e.Test == test && ends:
		p.ends++
		p.outcome = worse(p.outcome, outcome)
	case ends && strings.HasPrefix(e.Test, test+"/"):
		p.subtests.note(outcome)
	}
}

func (p *goPackage) finding() finding {
	found := finding{outcome: p.subtests.qualify(p.outcome)}
	if p.cached {
		found.outcome = worse(found.outcome, agora.TestSkipped)
	}
	if p.empty || p.runs != p.ends {
		found.doubt("the test's result does not fit the rest of it, so something may have printed one")
	}
	return found
}

// isNoise reports whether e is what each package without the test says.
func (e goEvent) isNoise() bool {
	return e.Test == "" && (e.Output == "PASS\n" || strings.Contains(e.Output, "no tests to run") || strings.Contains(e.Output, "[no test files]"))
}
