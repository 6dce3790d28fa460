package govern_test

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/govern"
	"github.com/agora/agora/pkg/project"
	"github.com/agora/agora/pkg/scope"
	"github.com/agora/agora/pkg/testkit/check"
)

var guardedProject = check.Must(project.Parse([]byte(`{"project": {"id": "shop"}, "authority": {
	"coordinator_write": "protected", "protected_paths": ["core/"],
	"tools": {"mcp__db__*": "read", "mcp__db__dump": {"class": "write", "paths": ["out.file"]}, "bash": "read"}}}`)))

func deniedAs(d *govern.Denial) string {
	if d == nil {
		return ""
	}
	return d.Code
}

// byName is a [govern.WriteCheck] that needs no disk.
func byName(allowed scope.Scope, path string) scope.Verdict {
	name, _ := scope.Relative("", path)
	return scope.Verdict{Allowed: allowed.Allows(path), Path: name, Reason: path}
}

func toolUse(tool, arguments string) govern.ToolUse {
	return govern.ToolUse{Tool: tool, Arguments: []byte(arguments)}
}

func TestMainAgentVerdicts(t *testing.T) {
	type seat = govern.MainSeat
	status := func(s agora.OperationStatus) func(*seat) { return func(m *seat) { m.Operation.Status = s } }
	invalid := func(m *seat) { m.Project, m.ProjectErr = nil, errors.New("it is empty") }
	inScope, protected, shell := toolUse("write", `{"file_path":"src/a"}`), toolUse("edit", `{"file_path":"CORE/a"}`), toolUse("bash", `{}`)
	for name, c := range map[string]struct {
		change func(*seat)
		use    govern.ToolUse
		code   string
		exempt []string
	}{
		"in scope":                     {use: inScope},
		"out of scope":                 {use: toolUse("write", `{"file_path":"src/../a"}`), code: "GAC_WRITE_SCOPE_DENIED"},
		"a second path":                {use: toolUse("move_file", `{"path":"src/a","to":"lib/a"}`), code: "GAC_WRITE_SCOPE_DENIED"},
		"a list of paths":              {use: toolUse("delete_file", `{"paths":["src/a","lib/a"]}`), code: "GAC_WRITE_SCOPE_DENIED"},
		"a path that is no string":     {use: toolUse("write", `{"path":"src/a","file_path":{}}`), code: "GAC_UNGUARDABLE_WRITE_DENIED"},
		"arguments that are no JSON":   {use: toolUse("write", `"{src/a"`), code: "GAC_UNGUARDABLE_WRITE_DENIED"},
		"git's folder":                 {use: toolUse("write", `{"path":"src/.git/config"}`), code: "GAC_WRITE_SCOPE_DENIED"},
		"a patch":                      {use: toolUse("apply_patch", `{"path":"src/a"}`), code: "GAC_UNGUARDABLE_WRITE_DENIED"},
		"code in code":                 {use: govern.ToolUse{Tool: "run_code", Nested: true}, code: "GAC_UNGUARDABLE_WRITE_DENIED"},
		"the editor viewing":           {use: toolUse("str_replace_editor", `{"command":"view","path":"lib/a"}`)},
		"the editor creating":          {use: toolUse("str_replace_editor", `{"command":"create","path":"lib/a"}`), code: "GAC_WRITE_SCOPE_DENIED"},
		"a project's read":             {use: toolUse("mcp__db__query", `{}`)},
		"a project's write":            {use: toolUse("mcp__db__dump", `{"path":"src/a","out.file":"lib/a"}`), code: "GAC_WRITE_SCOPE_DENIED"},
		"protected, but assessed":      {use: toolUse("edit", `{"file_path":"core/a"}`)},
		"protected, and not assessed":  {change: func(m *seat) { m.Assessed = scope.Scope{} }, use: protected, code: "GAC_WRITE_SCOPE_DENIED"},
		"protected, with no operation": {change: func(m *seat) { m.Operation = agora.Operation{} }, use: protected, exempt: []string{"CORE/a"}},
		"protected, in a task":         {change: status(agora.OperationStandard), use: protected, exempt: []string{"CORE/a"}},
		"protected, when refused":      {change: status(agora.OperationRejected), use: protected, code: "GAC_UPGRADE_REJECTED"},
		"no operation":                 {change: func(m *seat) { m.Operation = agora.Operation{} }, use: inScope, code: "GAC_ASSESSMENT_REQUIRED"},
		"ended":                        {change: status(agora.OperationEnded), use: inScope, code: "GAC_ASSESSMENT_REQUIRED"},
		"another project file":         {change: func(m *seat) { m.Operation.ProjectHash = "old" }, use: inScope, code: "GAC_ASSESSMENT_REQUIRED"},
		"read only":                    {change: func(m *seat) { m.Operation.Mode = agora.ReadOnly }, use: inScope, code: "GAC_READ_ONLY_DENIED"},
		"a task":                       {change: status(agora.OperationHighRisk), use: inScope, code: "GAC_COORDINATOR_WRITE_DENIED"},
		"the shell, when pending":      {change: status(agora.OperationPending), use: shell, code: "GAC_UPGRADE_PENDING"},
		"a dispatch, when pending":     {change: status(agora.OperationPending), use: toolUse("agora_task", `{}`), code: "GAC_UPGRADE_PENDING"},
		"asking, when pending":         {change: status(agora.OperationPending), use: toolUse("gac_project", `{}`)},
		"an invalid file":              {change: invalid, use: inScope, code: "GAC_PROJECT_ADAPTER_INVALID"},
		"reading, with it":             {change: invalid, use: toolUse("read", `{}`)},
		"a subagent's task":            {change: func(m *seat) { m.Subagent = true }, use: toolUse("gac_task", `{}`), code: "GAC_OPERATION_ROOT_REQUIRED"},
	} {
		m := seat{Project: guardedProject, Assessed: check.Must(scope.Parse([]string{"src/", "core/"})), Operation: agora.Operation{
			ID: "op-1", Status: agora.OperationDirect, Mode: agora.DirectEdit, ProjectHash: guardedProject.Hash, Assessment: &agora.Assessment{},
		}}
		if c.change != nil {
			c.change(&m)
		}
		permit, denial := m.Judge(c.use, byName)
		if deniedAs(denial) != c.code || !slices.EqualFunc(permit.Protected, c.exempt, strings.EqualFold) {
			t.Errorf("%s: got %+v and %v, want %s and exemptions for %q", name, permit, denial, cmp.Or(c.code, "no denial"), c.exempt)
		}
	}
}

func TestStepVerdicts(t *testing.T) {
	builder := agora.Step{WriteScope: []string{"core/"}, Tools: agora.Toolset{Read: true, Shell: true}}
	reviewer, blind := agora.Step{Tools: agora.Toolset{Read: true}}, agora.Step{Tools: agora.Toolset{Expert: true}}
	for _, c := range []struct {
		step                  agora.Step
		tool, arguments, code string
	}{
		{builder, "write", `{"file_path":"core/a"}`, ""},
		{builder, "write", `{"file_path":"src/a"}`, "GAC_WRITE_SCOPE_DENIED"},
		{builder, "write", `{}`, "GAC_UNGUARDABLE_WRITE_DENIED"},
		{builder, "write", `{"file_path":"core/a","sandbox_permissions":"danger-full-access"}`, "GAC_SANDBOX_ESCAPE_DENIED"},
		{builder, "bash", `{}`, ""},
		{builder, "subagent", `{}`, "GAC_CHILD_DELEGATION_DENIED"},
		{builder, "agora_task", `{}`, "GAC_CHILD_DELEGATION_DENIED"},
		{builder, "gac_evidence", `{}`, "GAC_ROLE_TOOL_DENIED"},
		{builder, "gac_expert", `{}`, "GAC_ROLE_TOOL_DENIED"},
		{builder, "stranger", `{}`, "GAC_UNGUARDABLE_WRITE_DENIED"},
		{reviewer, "mcp__db__query", `{}`, ""},
		{reviewer, "edit", `{"file_path":"core/a"}`, "GAC_ROLE_TOOL_DENIED"},
		{reviewer, "bash", `{}`, "GAC_ROLE_TOOL_DENIED"},
		{reviewer, "run_code", `{}`, "GAC_ROLE_TOOL_DENIED"},
		{blind, "grep", `{}`, "GAC_ROLE_TOOL_DENIED"},
		{blind, "str_replace_editor", `{"command":"view"}`, "GAC_ROLE_TOOL_DENIED"},
		{blind, "gac_expert", `{}`, ""},
	} {
		seat := govern.StepSeat{Step: &c.step, Project: guardedProject, WriteScope: check.Must(scope.Parse(c.step.WriteScope))}
		if denial := seat.Judge(toolUse(c.tool, c.arguments), byName); deniedAs(denial) != c.code {
			t.Errorf("%s %s with %+v: got %v, want %q", c.tool, c.arguments, c.step.Tools, denial, c.code)
		}
	}
	if tools := govern.StepTools(&reviewer, guardedProject); !slices.Contains(tools, "mcp__db__*") || slices.Contains(tools, "bash") {
		t.Errorf("a reviewer with no shell is offered %q", tools)
	}
}
