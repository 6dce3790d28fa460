package cases

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/testkit/check"
)

const passed, failed, skipped, absent, killed = agora.TestPassed, agora.TestFailed, agora.TestSkipped, agora.TestAbsent, agora.TestKilled

type sample struct {
	test, report string
	want         agora.TestOutcome
}

// events turns "action package test" triples into go test's JSON.
func events(list string) string {
	var text strings.Builder
	for event := range strings.SplitSeq(list, ", ") {
		words := append(strings.Fields(event), "")
		fmt.Fprintf(&text, `{"Action":%q,"Package":%q,"Test":%q}`+"\n", words[0], words[1], words[2])
	}
	return text.String()
}

var goSamples = []sample{
	{"TestA", events("run a TestA, pass a TestA, pass a, skip b"), passed},
	{"TestA", events("run a TestA, pass a TestA"), absent},
	{"TestA", events("pass a TestA, pass a"), absent},
	{"TestA", events("run a TestAB, pass a TestAB, pass a"), absent},
	{"TestA", events("run a TestA, run b TestA, pass a TestA, skip b TestA, pass a, pass b"), skipped},
	{"TestA", events("build-fail b, run a TestA, pass a TestA, pass a"), failed},
	{"TestA", strings.Repeat("x", 3*maxLineBytes) + "\n" + events("run a TestA, pass a TestA, pass a"), passed},
}

var tapSamples = []sample{
	{"a", "TAP version 13\nok 1 - a\n1..0\nok 2 - other.test.js\n1..2\n", passed},
	{"a", "1..2\r\nok 1 a\r\nok 2 - b # SKIP\r\n", passed},
	{"a # b", "ok - a \\# b\n1..1\n", passed},
	{"a", "TAP version 13\n1..1\nok 1 b\nTAP version 13\n1..1\nok 1 a\n", passed},
	{"s > a", "    ok 1 - a\n    1..1\nok 1 - s\n1..1\n", passed},
	{"t > a", "    ok 1 - a\n    1..1\nok 1 - s\n1..1\n", absent},
	{"a", "    ok 1 - a\n    1..1\nok 1 - s # TODO\n1..1\n", skipped},
	{"a", "ok 1 - a # skip why\n1..1\n", skipped},
	{"a", "ok 1 - a\nnot ok 2 - a\n1..2\n", failed},
	{"a", "1..1\nok 1 - a\nBail out!\n", failed},
	{"a", "ok 1 - a\n", absent},
	{"a", "1..2\nok 1 - a\n", absent},
	{"a", "ok 1 - a\nok 1 - b\n1..1\n", absent},
	{"a", "    ok 1 - a\nok 1 - b\n1..1\n", absent},
	{"a", "ok 1 - b\n  ---\n  log: |\n    ...\n    ok 1 - a\n    1..1\n  ...\nok 2 - c\n1..2\n", absent},
}

func suite(inner string) string {
	return `<?xml version="1.0" encoding="UTF-8"?><testsuites><testsuite name="s">` + inner + "</testsuite></testsuites>"
}

var junitSamples = map[project.Selector][]sample{
	project.SelectPlain: {
		{"CalcTest#adds", suite(`<testcase classname="org.CalcTest" name="adds(int)[1]"/>`), passed},
		{"CalcTest#adds", suite(`<testcase classname="org.OtherCalcTest" name="adds"/>`), absent},
		{"a", suite(`<testcase classname="x" name="a"/><testcase classname="y" name="a"><error/></testcase>`), failed},
		{"a", suite(`<testcase name="a"><skipped/></testcase>`), skipped},
		{"a", suite(`<testcase name="a" status="notrun"/>`), skipped},
		{"a", suite(`<system-out><testcase name="a"/></system-out>`), absent},
		{"世", suite("<testcase name='世'><system-out>\xff \x1b[0m \x00</system-out></testcase>"), passed},
		{"a", `<?xml version="1.0" encoding="ISO-8859-1"?><testsuite><testcase name="a"/></testsuite>`, passed},
		{"世", check.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(suite(`<testcase name="世"/>`))), passed},
		{"a", `<testsuite><testcase name="a"/>`, absent},
		{"a", `<testsuite><testcase name="a"/></testsuite><testsuite/>`, absent},
	},
	project.SelectPytest: {
		{"tests/test_a.py::TestA::test_b", suite(`<testcase classname="tests.test_a.TestA" name="test_b[1]"/>`), passed},
		{"tests/test_a.py::test_b[2]", suite(`<testcase classname="tests.test_a" name="test_b[1]"/>`), absent},
	},
	project.SelectRegexp: {
		{"s > a", suite(`<testcase name="a"/>`), passed},
		{"t > a", suite(`<testcase name="a"/>`), absent},
		{"t > a", suite(`<testcase name="t &gt; a"/>`), passed},
		{"t > a", suite(`<testcase name="t a"/>`), passed},
	},
}

type parser func(report io.Reader, test string) finding

func goParser(r io.Reader, test string) finding { return parseGoJSON(r, test, io.Discard) }

func junitParser(selector project.Selector) parser {
	return func(r io.Reader, test string) finding { return parseJUnit(r, test, selector, io.Discard) }
}

func TestReports(t *testing.T) {
	try := func(parse parser, samples []sample) {
		for _, s := range samples {
			found := parse(strings.NewReader(s.report), s.test)
			if got, why := found.verdict(0); got != s.want {
				t.Errorf("%q in %.300q: %s (%v), want %s", s.test, s.report, got, why, s.want)
			}
			if got, _ := found.verdict(1); got == passed {
				t.Errorf("%q passed with exit status 1", s.test)
			}
		}
	}
	try(goParser, goSamples)
	try(parseTAP, tapSamples)
	for selector, samples := range junitSamples {
		try(junitParser(selector), samples)
	}
}

// fuzz holds that a pass is for the named test: no report passes a name that it cannot spell.
func fuzz(f *testing.F, parse parser, samples []sample) {
	for _, s := range samples {
		f.Add(s.report, s.test)
	}
	f.Fuzz(func(t *testing.T, report, test string) {
		got, why := parse(strings.NewReader(report), test).verdict(0)
		if (got == passed) != (why == nil) {
			t.Fatalf("%s, because %v", got, why)
		}
		if got, _ := parse(strings.NewReader(report), test+strings.Repeat("x", len(report)+1)).verdict(0); got == passed {
			t.Fatal("a test that is not in the report passed")
		}
	})
}

func FuzzGoJSON(f *testing.F) { fuzz(f, goParser, goSamples[:len(goSamples)-1]) }
func FuzzTAP(f *testing.F)    { fuzz(f, parseTAP, tapSamples) }
func FuzzJUnit(f *testing.F) {
	fuzz(f, junitParser(project.SelectRegexp), append(junitSamples[project.SelectRegexp], junitSamples[project.SelectPlain]...))
}
