package project

import "strings"

// ToolClass says what a tool can do, and so how the guard judges a call of it.
type ToolClass string

// The classes that a project can give a tool.
const (
	ToolRead     ToolClass = "read"     // changes nothing in the project
	ToolWrite    ToolClass = "write"    // changes only the files that its arguments name
	ToolShell    ToolClass = "shell"    // may change anything
	ToolDelegate ToolClass = "delegate" // hands work to another agent
)

// ToolRule is one entry of authority.tools.
type ToolRule struct {
	Class ToolClass
	// Paths are the arguments of a write that hold a path or a list of them. Empty
	// means the usual names.
	Paths []string
}

// Tool returns the project's rule for a tool: that of its name, else that of the
// longest entry which ends in "*" and starts it.
func (a Authority) Tool(name string) ToolRule {
	rule, exact := a.Tools[name]
	if exact {
		return rule
	}
	longest := -1
	for entry, candidate := range a.Tools {
		if prefix, wild := strings.CutSuffix(entry, "*"); wild && len(prefix) > longest && strings.HasPrefix(name, prefix) {
			rule, longest = candidate, len(prefix)
		}
	}
	return rule
}

func readToolRules(v value) map[string]ToolRule {
	rules := map[string]ToolRule{}
	for _, m := range v.members() {
		class, rule := m, ToolRule{}
		if m.IsObject() {
			s := m.section()
			class, rule.Paths = s.get("class"), s.get("paths").texts()
			s.close()
		}
		class.requiredText()
		rule.Class = oneOf(class, ToolRead, ToolWrite, ToolShell, ToolDelegate)
		rules[m.name] = rule
	}
	return rules
}
