//go:build unix

package gac

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/dsh"
)

type object = map[string]any

// change is a function to add to the project, with a test for each criterion and
// one that a wrong implementation fails.
type change struct {
	name, right, wrong string
	// tests are each a name and what it asserts.
	tests [3][2]string
}

var (
	total = change{name: "total", right: "(xs) => xs.reduce((a, b) => a + b, 0)", tests: [3][2]string{
		{"total adds", "total([1, 2]) === 3"}, {"total of nothing", "total([]) === 0"}, {"total keeps signs", "total([-1, 1]) === 0"},
	}}
	clamp = change{name: "clamp", right: "(x) => Math.min(Math.max(x, 0), 9)", wrong: "(x) => Math.min(Math.abs(x), 9)", tests: [3][2]string{
		{"clamp keeps", "clamp(4) === 4"}, {"clamp caps", "clamp(12) === 9"}, {"clamp does not mirror", "clamp(-3) === 0"},
	}}
)

func (c change) productFile() string { return "src/" + c.name + ".js" }
func (c change) testFile() string    { return "test/" + c.name + ".test.js" }
func (c change) product(body string) string {
	return fmt.Sprintf("export const %s = %s\n", c.name, body)
}

func (c change) testSource() string {
	source := "import assert from 'node:assert'\nimport test from 'node:test'\n"
	for _, test := range c.tests {
		source += fmt.Sprintf("test(%q, async () => {\n  const { %s } = await import('../%s')\n  assert.ok(%s)\n})\n", test[0], c.name, c.productFile(), test[1])
	}
	return source
}

// What a step is told when it is done again. Its agent acts on that.
const (
	revisionReason = "Say how negative numbers are treated."
	repairReason   = "case C3 did not pass"
)

// model plays the main agent, which does what a prompt tells it to, and every role.
type model struct {
	mu sync.Mutex
	// holds has the gate at which a role waits before its report.
	holds map[agora.StepRole]string
}

func (m *model) hold(role agora.StepRole, gate *dsh.Gate) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.holds[role] = gate.Name
}

var (
	rolePattern  = regexp.MustCompile(`\[gac\] role=(\w+) `)
	orderPattern = regexp.MustCompile(`^Do this: (.*)`)
)

// order is a prompt for one turn. Unlike a script, it leaves later turns free.
func order(replies ...dsh.Reply) string {
	return "Do this: " + string(agora.ObjectOf(map[string][]dsh.Reply{"replies": replies}))
}

func (m *model) answer(r dsh.Request) dsh.Reply {
	given := 0
	for _, message := range slices.Backward(r.Messages) {
		var turn struct {
			Replies []dsh.Reply `json:"replies"`
		}
		if message.Role == "assistant" {
			given++
		} else if message.Role != "user" {
			continue
		} else if role := rolePattern.FindStringSubmatch(message.Text); role != nil {
			turn.Replies = m.step(agora.StepRole(role[1]), message.Text)
		} else if match := orderPattern.FindStringSubmatch(message.Text); match != nil {
			_ = agora.DecodeJSON([]byte(match[1]), &turn) // order wrote it
		}
		if given < len(turn.Replies) {
			return turn.Replies[given]
		} else if turn.Replies != nil {
			break
		}
	}
	return dsh.Say("Noted.")
}

func (m *model) step(role agora.StepRole, prompt string) (replies []dsh.Reply) {
	c := total
	if strings.Contains(prompt, "Add clamp") {
		c = clamp
	}
	report := object{"status": "completed", "summary": "Done as " + string(role)}
	switch role {
	case agora.RoleSoftwareDesign:
		report["parts"] = designParts("software", c, prompt)
	case agora.RoleTestDesign:
		report["parts"] = designParts("test", c, prompt)
	case agora.RoleVerificationDesign:
		report["plan"] = object{"cases": []agora.Case{
			{ID: "C1", Covers: []string{"AC1"}, Type: agora.Positive, Test: c.tests[0][0], NewBehavior: true, Expect: c.tests[0][1]},
			{ID: "C2", Covers: []string{"AC2"}, Type: agora.Positive, Test: c.tests[1][0], NewBehavior: true, Expect: c.tests[1][1]},
			{ID: "C3", Covers: []string{"AC1", "AC2"}, Type: agora.Falsification, Test: c.tests[2][0], NewBehavior: true, ExpectFailure: "It drops the sign."},
		}}
	case agora.RoleBuilder:
		body := c.right
		if c.wrong != "" && !strings.Contains(prompt, repairReason) {
			body = c.wrong
		}
		replies = append(replies, dsh.Bash(fmt.Sprintf("printf %%s '%s' >%s", c.product(body), c.productFile())))
	case agora.RoleTestBuilder:
		replies = append(replies, write(c.testFile(), c.testSource()))
	case agora.RoleVerification:
		report["blocking_issues"] = []string{}
		if strings.Contains(prompt, "not ok") && strings.Count(prompt, `"outcome":"passed"`) < len(c.tests) {
			report["failures"] = object{"C3": "product_implementation"}
		}
	case agora.RoleReview:
		replies = append(replies, dsh.Call("read", object{"file_path": c.productFile()}))
		report["blocking_issues"] = []string{}
		report["engineering_quality"] = object{
			"reuse": "Nothing to reuse.", "duplication": "None.", "unnecessary_abstraction": "None.", "change_scope": "Two files.", "dependency": "None added.",
		}
	default:
		return []dsh.Reply{{Fail: "no script for the role " + string(role)}}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return append(replies, dsh.Reply{Hold: m.holds[role], Rest: []string{agora.ReportOpen + string(agora.ObjectOf(report)) + agora.ReportClose}})
}

func designParts(subject string, c change, prompt string) (parts []agora.DesignPart) {
	content := "One pure function, " + c.name + "."
	if strings.Contains(prompt, revisionReason) {
		content += " A negative number gives 0."
	}
	for _, level := range []string{"_architecture", "_detail"} {
		parts = append(parts, agora.DesignPart{Artifact: subject + level, Content: content, Traceability: []agora.Trace{{Criteria: "AC1", Where: "all"}, {Criteria: "AC2", Where: "all"}}})
	}
	return parts
}

func write(path, content string) dsh.Reply {
	return dsh.Call("write", object{"file_path": path, "content": content})
}
