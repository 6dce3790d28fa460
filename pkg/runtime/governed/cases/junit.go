package cases

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/textfile"
)

const maxJUnitBytes, maxSuiteDepth = 32 << 20, 64

type junitCase struct {
	Name     string      `xml:"name,attr"`
	Class    string      `xml:"classname,attr"`
	Status   string      `xml:"status,attr"`
	Failures []junitNote `xml:"failure"`
	Errors   []junitNote `xml:"error"`
	Skipped  []junitNote `xml:"skipped"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// parseJUnit reads one XML report, and writes the test's failures to output.
func parseJUnit(r io.Reader, test string, selector project.Selector, output io.Writer) (found finding) {
	limited := &io.LimitedReader{R: r, N: maxJUnitBytes}
	decoder := newXMLDecoder(limited)
	var suites []string
	for roots := 0; ; {
		token, err := decoder.Token()
		switch element := token.(type) {
		case xml.EndElement:
			suites = suites[:len(suites)-1]
		case xml.StartElement:
			switch name := element.Name.Local; {
			case name == "testcase" && len(suites) > 0:
				var c junitCase
				if err = decoder.DecodeElement(&c, &element); err == nil {
					found.add(c.finding(c.isNamed(test, selector, suites), output))
				}
			case name != "testsuite" && name != "testsuites":
				err = decoder.Skip() // such as system-out, which holds what tests printed
			case len(suites) == maxSuiteDepth || len(suites) == 0 && roots > 0:
				err = errors.New("it has a second root, or too many levels")
			default:
				roots++
				suites = append(suites, nameOf(element))
			}
		}
		switch {
		case err == nil:
			continue
		case limited.N == 0:
			found.doubt("it is larger than %d bytes", maxJUnitBytes)
		case !errors.Is(err, io.EOF):
			found.doubt("it is not JUnit XML: %.200s", err.Error())
		case roots == 0:
			found.doubt("it is not JUnit XML")
		}
		return found
	}
}

// newXMLDecoder reads UTF-8, or UTF-16 with a byte-order mark, whatever the file declares.
// Reporters copy what tests print, so it drops the characters that XML forbids.
func newXMLDecoder(r io.Reader) *xml.Decoder {
	forbidden := runes.Predicate(func(c rune) bool { return c < ' ' && c != '\t' && c != '\n' && c != '\r' || c == 0xFFFE || c == 0xFFFF })
	decoder := xml.NewDecoder(transform.NewReader(textfile.Decode(r), runes.Remove(forbidden)))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return decoder
}

func nameOf(element xml.StartElement) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == "name" {
			return attr.Value
		}
	}
	return ""
}

func (c *junitCase) finding(named bool, output io.Writer) finding {
	outcome, faults := agora.TestPassed, slices.Concat(c.Failures, c.Errors)
	switch status := strings.ToLower(c.Status); {
	case len(faults) > 0 || strings.HasPrefix(status, "fail") || status == "error":
		outcome = agora.TestFailed
	case len(c.Skipped) > 0 || !slices.Contains([]string{"", "run", "pass", "passed", "success"}, status):
		outcome = agora.TestSkipped
	}
	if !named {
		return finding{otherFailed: outcome == agora.TestFailed}
	}
	for _, fault := range faults {
		fmt.Fprintf(output, "\n%s: %s\n%s\n", c.Name, fault.Message, fault.Text)
	}
	return finding{outcome: outcome}
}

// isNamed reports whether c is the test, or one run of it with parameters.
func (c *junitCase) isNamed(test string, selector project.Selector, suites []string) bool {
	switch selector {
	case project.SelectRegexp:
		return c.hasTitle(test, suites)
	case project.SelectPytest:
		file, rest, _ := strings.Cut(test, ".py::")
		path, parameters, _ := strings.Cut(rest, "[")
		want := strings.ReplaceAll(file, "/", ".") + "." + strings.ReplaceAll(path, "::", ".")
		if parameters != "" {
			return c.Class+"."+c.Name == want+"["+parameters
		}
		return c.Class+"."+withoutParameters(c.Name) == want
	default:
		dots := strings.NewReplacer("#", ".", "::", ".")
		return strings.HasSuffix(dots.Replace("."+c.Class+"."+withoutParameters(c.Name)), dots.Replace("."+test))
	}
}

// hasTitle takes suites in the name, as vitest and jest put them, or around it, as node does.
func (c *junitCase) hasTitle(test string, suites []string) bool {
	title := strings.TrimSpace(c.Name)
	if title == test || title == strings.ReplaceAll(test, project.SuiteSeparator, " ") {
		return true
	}
	for _, suite := range slices.Backward(suites) {
		var inside bool
		if test, inside = strings.CutSuffix(test, project.SuiteSeparator+title); !inside {
			break
		}
		title = suite
		if test == title {
			return true
		}
	}
	return false
}

func withoutParameters(name string) string {
	if i := strings.IndexAny(name, "[("); i >= 0 {
		return name[:i]
	}
	return name
}
