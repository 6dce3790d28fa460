package govern

import (
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/project"
)

// The classes that only the guard gives.
const (
	toolUnknown project.ToolClass = ""
	toolNote    project.ToolClass = "note"    // tells the agent nothing, and changes nothing
	toolSession project.ToolClass = "session" // steers a conversation with a person
	toolJob     project.ToolClass = "job"     // follows what a shell started
	toolCode    project.ToolClass = "code"    // each call that it makes reaches the guard
	toolGac     project.ToolClass = "gac"
	toolExpert  project.ToolClass = "expert"
)

// builtinTools cannot be given another class by a project. apply_patch is not
// among them, since its paths are in the patch.
var builtinTools = map[project.ToolClass][]string{
	project.ToolRead:  {"read", "read_image", "glob", "grep", "list_dir", "search", "skill", "web_fetch", "web_search"},
	project.ToolWrite: {"write", "edit", "str_replace", "str_replace_editor", "create_file", "delete_file", "move_file"},
	project.ToolShell: {"bash", "pwsh", "shell", "run_terminal"},
	project.ToolDelegate: {
		"subagent", "subagent_fork", "workflow", "ralph", "spawn_teammate", "send_message", "agora_task", "mcp__agora__agora_task",
	},
	toolNote: {"todo_write", "structured_output", "report"},
	toolSession: {
		"ask_user_question", "exit_plan_mode", "create_goal", "get_goal", "update_goal", "list_agents", "interrupt_agent",
		"schedule_create", "schedule_delete", "schedule_list",
	},
	toolJob:    {"job_list", "job_output", "job_kill"},
	toolCode:   {"run_code"},
	toolGac:    {"gac_project", "gac_task", "gac_scope", "gac_evidence"},
	toolExpert: {"gac_expert"},
}

var builtinClasses = func() map[string]project.ToolClass {
	classes := map[string]project.ToolClass{}
	for class, names := range builtinTools {
		for _, name := range names {
			classes[name] = class
		}
	}
	return classes
}()

var usualPathArguments = []string{"file_path", "path", "paths", "source", "destination", "from", "to"}

// ToolUse is a tool call that has yet to run.
type ToolUse struct {
	Tool string
	// Arguments are JSON of any shape.
	Arguments []byte
	// Nested says that another tool made the call.
	Nested bool
}

// rule takes a nil project for one that classes nothing.
func (u ToolUse) rule(p *project.Project) project.ToolRule {
	class, builtin := builtinClasses[u.Tool]
	switch {
	case u.Tool == "str_replace_editor" && u.argument("command").Str == "view":
		class = project.ToolRead
	case class == toolCode && u.Nested:
		class = toolUnknown
	case !builtin && p != nil:
		return p.Authority.Tool(u.Tool)
	}
	return project.ToolRule{Class: class}
}

func (u ToolUse) argument(name string) gjson.Result {
	return gjson.GetBytes(u.Arguments, gjson.Escape(name))
}

// paths returns every path that a write names, or none if any cannot be read.
func (u ToolUse) paths(rule project.ToolRule) (paths []string) {
	names := rule.Paths
	if len(names) == 0 {
		names = usualPathArguments
	}
	for _, name := range names {
		for _, value := range u.argument(name).Array() {
			if value.Str == "" {
				return nil
			}
			paths = append(paths, value.Str)
		}
	}
	return paths
}

// HarmlessTools names the tools with which a main agent can write nothing.
func HarmlessTools() []string {
	return slices.Concat(builtinTools[project.ToolRead], builtinTools[toolNote], builtinTools[toolSession], builtinTools[toolJob])
}

// StepTools names the tools to offer a step's agent. A name may end in "*".
func StepTools(step *agora.Step, p *project.Project) []string {
	classes := maps.Clone(builtinClasses)
	for name, rule := range p.Authority.Tools {
		if _, builtin := classes[name]; !builtin {
			classes[name] = rule.Class
		}
	}
	maps.DeleteFunc(classes, func(_ string, class project.ToolClass) bool { return !stepMayUse(step, class) })
	return slices.Sorted(maps.Keys(classes))
}

func stepMayUse(step *agora.Step, class project.ToolClass) bool {
	switch class {
	case toolNote:
		return true
	case project.ToolRead:
		return step.Tools.Read
	case project.ToolShell, toolJob, toolCode:
		return step.Tools.Shell
	case project.ToolWrite:
		return len(step.WriteScope) > 0
	case toolExpert:
		return step.Tools.Expert
	}
	return false
}
