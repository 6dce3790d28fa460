package cases

import (
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
)

const tapIndent, maxTAPDepth = 4, 64

var (
	tapResult    = regexp.MustCompile(`^(not )?ok(?: +(\d+))?(?: +-)?(?: +(.*))?$`)
	tapPlan      = regexp.MustCompile(`^1\.\.(\d+)\s*(?:#.*)?$`)
	tapDirective = regexp.MustCompile(`(?i)(?:^|[^\\])(?:\\\\)*#\s*(?:skip|todo)`)
	tapUnescape  = strings.NewReplacer(`\\`, `\`, `\#`, "#")
)

// tapParser reads TAP 12 to 14, in which subtests are indented and come before
// their parent's result.
type tapParser struct {
	found  finding
	test   string
	levels [maxTAPDepth + 1]tapLevel
	// held is the last result, until it is clear whether its YAML block calls it a suite.
	held    *tapPoint
	yamlEnd string // the line that ends the open YAML block
}

// tapLevel is the results so far under one parent.
type tapLevel struct {
	count, planned int
	hasPlan        bool
	subtests       subtests
	// matches has outcomes by the start of the name that parents have yet to match.
	matches map[string]agora.TestOutcome
}

type tapPoint struct {
	depth   int
	title   string
	outcome agora.TestOutcome
	suite   bool
}

func parseTAP(r io.Reader, test string) finding {
	p := &tapParser{test: test}
	for line := range lines(r) {
		p.read(line)
	}
	p.settle()
	if !p.levels[0].hasPlan || p.yamlEnd != "" {
		p.found.doubt("it has no plan, or stops early")
	}
	p.endStream()
	return p.found
}

func (p *tapParser) read(line string) {
	text := strings.TrimLeft(line, " ")
	indent := len(line) - len(text)
	switch {
	case p.yamlEnd != "":
		if line == p.yamlEnd {
			p.yamlEnd = ""
		} else if text == "type: 'suite'" && indent == p.held.depth*tapIndent+2 {
			p.held.suite = true
		}
		return
	case text == "---" && p.held != nil && indent == p.held.depth*tapIndent+2:
		p.yamlEnd = line[:indent] + "..."
		return
	case indent%tapIndent != 0 || indent >= maxTAPDepth*tapIndent:
		return
	case line == "1..0":
		return // Node 22 prints one in mid-stream for each file in which no test was selected
	}
	p.settle()
	level := &p.levels[indent/tapIndent]
	if strings.HasPrefix(text, "Bail out!") {
		p.found.otherFailed = true
	} else if strings.HasPrefix(line, "TAP version ") && level.hasPlan {
		p.endStream()
	} else if plan := tapPlan.FindStringSubmatch(text); plan != nil {
		if level.hasPlan {
			p.found.doubt("it has two plans")
		}
		level.planned, _ = strconv.Atoi(plan[1]) // one that is too large meets no count
		level.hasPlan = true
	} else if result := tapResult.FindStringSubmatch(text); result != nil {
		level.count++
		if number := result[2]; number != "" && number != strconv.Itoa(level.count) {
			p.found.doubt("result %.20s is out of order, so something may have printed one", number)
		}
		p.held = newTAPPoint(indent/tapIndent, result[1] == "", result[3])
	}
}

func newTAPPoint(depth int, ok bool, description string) *tapPoint {
	point := &tapPoint{depth: depth, outcome: agora.TestFailed}
	if ok {
		point.outcome = agora.TestPassed
	}
	if directive := tapDirective.FindStringIndex(description); directive != nil {
		point.outcome = agora.TestSkipped
		description = description[:strings.LastIndexByte(description[:directive[1]], '#')]
	}
	description, _, _ = strings.Cut(description, " # time=")
	point.title = tapUnescape.Replace(strings.TrimSpace(description))
	return point
}

// settle takes in the held result, and with it those of its subtests.
func (p *tapParser) settle() {
	point := p.held
	if point == nil {
		return
	}
	p.held = nil
	level, inner := &p.levels[point.depth], p.endLevel(point.depth+1)
	outcome := inner.subtests.qualify(point.outcome)
	level.subtests.note(outcome)
	p.found.otherFailed = p.found.otherFailed || outcome == agora.TestFailed
	if !point.suite {
		level.match(p.test, point.title, outcome)
	}
	for rest, innerOutcome := range inner.matches {
		level.match(rest, point.title, worse(innerOutcome, outcome))
	}
}

// match keeps an outcome if title is the end of name, or no name is left to match.
func (l *tapLevel) match(name, title string, outcome agora.TestOutcome) {
	rest, ok := strings.CutSuffix(name, project.SuiteSeparator+title)
	if name == "" || name == title {
		rest, ok = "", true
	}
	if ok {
		if l.matches == nil {
			l.matches = map[string]agora.TestOutcome{}
		}
		l.matches[rest] = worse(l.matches[rest], outcome)
	}
}

func (p *tapParser) endLevel(depth int) tapLevel {
	level := p.levels[depth]
	p.levels[depth] = tapLevel{}
	if (level.hasPlan || level.count > 0) && (!level.hasPlan || level.planned != level.count) {
		p.found.doubt("it has %d results where its plan has %d, so it stops early or something printed one", level.count, level.planned)
	}
	return level
}

// endStream ends one of the streams that a command may print in a row.
func (p *tapParser) endStream() {
	p.found.outcome = worse(p.found.outcome, p.endLevel(0).matches[""])
}
