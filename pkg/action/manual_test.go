package action

import (
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/manual"
)

func TestManualHasTheToolsActionsAndParameters(t *testing.T) {
	page := manual.Read(t, "docs/mcp-tool.md")
	manual.Same(t, ToolName, page.Column("Actions", "action"), inTool.all())

	ownTable := map[string][]string{
		"dispatch":   page.Column("Actions", "Parameter of dispatch"),
		"coordinate": page.Column("Runs", "Parameter"),
	}
	for _, row := range page.Rows("Actions") {
		for _, name := range row["action"] {
			if e, found := inTool.find(name); found {
				manual.Same(t, name, slices.Concat(row["Required"], row["Optional"], ownTable[name]), parameters(e.input))
			}
		}
	}
}

func TestManualHasEveryVerb(t *testing.T) {
	var listed []string
	for _, usage := range manual.Read(t, "docs/dsh.md").Column("The command", "Verb") {
		listed = append(listed, strings.Fields(usage)[0])
	}
	// The plugin adds these three.
	manual.Same(t, "/agora", listed, append(inCommand.all(), "help", "im", "dashboard"))
}

func TestManualHasTheGacTools(t *testing.T) {
	page := manual.Read(t, "docs/govern-tools.md")
	// The page says once which actions take these.
	shared := []string{"task_id", "operation_id", "offset", "wait_seconds"}
	listed := map[string][]string{}
	var tool string
	for _, row := range page.Rows("The other three") {
		if len(row["Tool"]) > 0 {
			tool = row["Tool"][0]
		}
		for _, span := range row["Parameters"] {
			name, _, _ := strings.Cut(span, ":")
			listed[tool] = append(listed[tool], name)
		}
	}
	tools := page.Column("The other three", "Tool")
	for _, name := range []string{GacProject, GacTask} {
		tools = append(tools, name)
		listed[name] = slices.Concat(page.Column(name, "Parameters"), page.Column(name, "Parameters beside task_id"), []string{actionKey})
	}
	var built []string
	for _, tool := range GacTools() {
		built = append(built, tool.Name)
		manual.Same(t, tool.Name, slices.Concat(listed[tool.Name], shared), slices.Concat(parameters(tool.input), shared))
		if rows := page.Column(tool.Name, "action"); len(rows) > 0 {
			var actions []string
			for _, e := range tool.actions {
				actions = append(actions, e.name)
			}
			manual.Same(t, "the actions of "+tool.Name, rows, actions)
		}
	}
	manual.Same(t, "the gac tools", tools, built)
}
