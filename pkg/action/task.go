package action

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// TaskStore is the part of [agora.Service] that the actions on tasks use. It has no
// decision at a gate, since no action is known to come from a person.
type TaskStore interface {
	TaskCreate(context.Context, agora.TaskCreateParams) (agora.Task, error)
	TaskGet(context.Context, agora.IDParams) (agora.Task, error)
	TaskList(context.Context, agora.TaskListParams) ([]agora.Task, error)
	TaskStatus(context.Context, agora.IDParams) (agora.TaskStatus, error)
	TaskLog(context.Context, agora.TaskLogParams) (agora.TaskLog, error)
	TaskAdvance(context.Context, agora.TaskAdvanceParams) (agora.Task, error)
	TaskPause(context.Context, agora.TaskChangeParams) (agora.Task, error)
	TaskResume(context.Context, agora.TaskChangeParams) (agora.Task, error)
	TaskUnblock(context.Context, agora.TaskChangeParams) (agora.Task, error)
	TaskCancel(context.Context, agora.TaskChangeParams) (agora.Task, error)
	SessionBind(context.Context, agora.SessionBindParams) (agora.SessionBinding, error)
}

// TaskRef is the parameter of the actions on one task.
type TaskRef struct {
	TaskID string `json:"task_id" jsonschema_description:"The Agora task that this work belongs to."`
}

// ResolveTaskID is [ResolveID] for tasks. No prefix gives no id.
func ResolveTaskID(ctx context.Context, store TaskStore, prefix string) (string, error) {
	if prefix == "" || len(prefix) >= len(agora.TaskIDPrefix)+uuidChars {
		return prefix, nil
	}
	found, err := store.TaskList(ctx, agora.TaskListParams{IDPrefix: cell(prefix), Page: agora.Page{Limit: maxCandidates}})
	switch {
	case err != nil:
		return "", err
	case len(found) == 0 || strings.TrimPrefix(cell(prefix), agora.TaskIDPrefix) == "":
		return "", agora.Errorf(agora.ErrNotFound, "none of your tasks has an id that starts with %.60q; list the tasks to find it", prefix)
	case len(found) > 1:
		return "", agora.Invalidf("task_id", "%q starts more than one id; give more of it:\n%s", prefix, taskTable(found, Tool))
	}
	return found[0].ID, nil
}

// onTask makes one call for the task that r names, and describes the task that comes back.
func (r TaskRef) onTask(ctx context.Context, env Env, call func(id string) (agora.Task, error)) (res Result[agora.Task], err error) {
	id, err := ResolveTaskID(ctx, env.Store, r.TaskID)
	if err != nil {
		return res, err
	}
	t, err := call(id)
	if err != nil {
		return res, err
	}
	return describeTask(env, t), nil
}

// TasksInput is the input of [Tasks].
type TasksInput struct {
	State     agora.TaskState `json:"state,omitzero" jsonschema:"enum=active,enum=blocked,enum=paused,enum=done,enum=cancelled" jsonschema_description:"List only tasks in this state."`
	ProjectID string          `json:"project_id,omitzero" flag:"project" jsonschema_description:"A free label that groups tasks."`
	Cursor    string          `json:"cursor,omitzero" jsonschema_description:"The next_cursor of the page before."`
	// These are no parameters of the tool.
	Limit       int  `json:"-"`
	AwaitsHuman bool `json:"-"`
}

// Tasks lists one page of the caller's tasks.
var Tasks = &Action[TasksInput, []agora.Task]{
	Name:        "list",
	Description: "List your tasks, newest first. A task moves through stages, and groups the dispatches that name it.",
	Only:        On{Tool: "list", Verb: "list"},
	run:         listTasks,
}

// tasksBody is [TasksInput] as the Host API has it.
type tasksBody struct {
	State       agora.TaskState `json:"state,omitzero"`
	ProjectID   string          `json:"project_id,omitzero"`
	Cursor      string          `json:"cursor,omitzero"`
	Limit       int             `json:"limit,omitzero"`
	AwaitsHuman bool            `json:"awaits_human,omitzero"`
}

var tasksEndpoint = &Action[tasksBody, []agora.Task]{
	Name: Tasks.Name, Description: Tasks.Description, Only: On{Endpoint: "tasks"},
	run: func(ctx context.Context, env Env, in tasksBody) (Result[[]agora.Task], error) {
		in.Limit = cmp.Or(in.Limit, MaxLimit) // dsh-agora's callers read one page
		return listTasks(ctx, env, TasksInput(in))
	},
}

func listTasks(ctx context.Context, env Env, in TasksInput) (res Result[[]agora.Task], err error) {
	page, err := checkedPage(agora.Page{Limit: in.Limit, Cursor: in.Cursor})
	if err != nil {
		return res, err
	}
	tasks, err := env.Store.TaskList(ctx, agora.TaskListParams{State: in.State, ProjectID: in.ProjectID, AwaitsHuman: in.AwaitsHuman, Page: page})
	if err != nil {
		return res, err
	}
	if env.Surface == Tool {
		tasks = slices.Clone(tasks)
		for i := range tasks {
			tasks[i].Description = agora.Clip(tasks[i].Description, agora.BriefPromptBytes)
		}
	}
	return result(tasks, taskTable(tasks, env.Surface), in.next(tasks, env)), nil
}

func (in TasksInput) next(tasks []agora.Task, env Env) string {
	switch {
	case len(tasks) > 0:
		return env.nextPage(agora.Optional(tasks[len(tasks)-1].NextCursor))
	case in != TasksInput{Limit: in.Limit}:
		return "No tasks match. List them without a filter to see them all."
	default:
		return "No tasks yet. Make one with " + env.Surface.say(env.suggest("create TITLE", "create TITLE")+".",
			`action "create" and a title. Work that was sent to agents is listed by action "dispatches".`)
	}
}

// TaskShow reads one task.
var TaskShow = &Action[TaskRef, agora.Task]{
	Name:        "show",
	Description: "Show a task: its state, stages and participants.",
	Only:        On{Tool: "show", Verb: "show", Endpoint: "task"},
	run: func(ctx context.Context, env Env, in TaskRef) (Result[agora.Task], error) {
		return in.onTask(ctx, env, func(id string) (agora.Task, error) { return env.Store.TaskGet(ctx, agora.IDParams{ID: id}) })
	},
}

// TaskStatus reads one task with its history.
var TaskStatus = &Action[TaskRef, agora.TaskStatus]{
	Name:        "status",
	Description: "Show a task with its dispatches, sessions and history.",
	run: func(ctx context.Context, env Env, in TaskRef) (Result[agora.TaskStatus], error) {
		var status agora.TaskStatus
		res, err := in.onTask(ctx, env, func(id string) (_ agora.Task, err error) {
			status, err = env.Store.TaskStatus(ctx, agora.IDParams{ID: id})
			return status.Task, err
		})
		if env.Surface == Tool {
			status.FlowLog, status.ProgressLog, status.Subtasks = newest(status.FlowLog), newest(status.ProgressLog), newest(status.Subtasks)
		}
		return result(status, statusText(status, env.Surface), res.Next), err
	},
}

func newest[T any](oldestFirst []T) []T { return oldestFirst[max(0, len(oldestFirst)-DefaultLimit):] }

// TaskDecisionsInput is the input of [TaskDecisions].
type TaskDecisionsInput struct {
	Limit  int    `json:"limit,omitzero" jsonschema_description:"How many decisions to list. Default 20."`
	Cursor string `json:"cursor,omitzero" jsonschema_description:"The next_cursor of the page before."`
}

// TaskDecisions lists one page of what people decided at gates.
var TaskDecisions = &Action[TaskDecisionsInput, agora.TaskLog]{
	Name:        "task_decisions",
	Description: "List who decided at tasks' gates, when and why.",
	Only:        On{Verb: "task-decisions", Endpoint: "task-decisions"},
	run: func(ctx context.Context, env Env, in TaskDecisionsInput) (res Result[agora.TaskLog], err error) {
		page, err := checkedPage(agora.Page(in))
		if err != nil {
			return res, err
		}
		log, err := env.Store.TaskLog(ctx, agora.TaskLogParams{Page: page})
		return result(log, decisionTable(log.Entries), env.nextPage(log.NextCursor)), err
	},
}

// TaskAdvanceInput is the input of [TaskAdvance].
type TaskAdvanceInput struct {
	TaskRef
	NextStageID string `json:"next_stage_id,omitzero" flag:"next-stage" jsonschema_description:"The stage to go to, if not the next one."`
	Visit       int    `json:"visit,omitzero" jsonschema:"minimum=0" jsonschema_description:"The task's visit as you last saw it. It keeps a repeated advance from passing a second stage."`
}

// TaskAdvance leaves a stage whose gate needs no person.
var TaskAdvance = &Action[TaskAdvanceInput, agora.Task]{
	Name:        "advance",
	Description: "Move a task to its next stage, or finish it. It cannot pass a gate that needs a person.",
	run: func(ctx context.Context, env Env, in TaskAdvanceInput) (Result[agora.Task], error) {
		return in.onTask(ctx, env, func(id string) (agora.Task, error) {
			return env.Store.TaskAdvance(ctx, agora.TaskAdvanceParams{TaskVisit: agora.TaskVisit{ID: id, Visit: in.Visit}, NextStageID: in.NextStageID})
		})
	},
}

// TaskChangeInput is the input of the actions that change a task's state.
type TaskChangeInput struct {
	TaskRef
	Reason string `json:"reason,omitzero" jsonschema_description:"Why, for the task's history."`
}

// The changes of a task's state. A model is not offered them.
var (
	TaskPause   = taskChange("pause", "Pause a task: it takes no new work, and what was sent goes on.", Store.TaskPause)
	TaskResume  = taskChange("resume", "Resume a paused task.", Store.TaskResume)
	TaskUnblock = taskChange("unblock", "Accept the failed dispatches that block a task.", Store.TaskUnblock)
	TaskCancel  = taskChange("cancel", "Cancel a task, and its unfinished dispatches and runs.", Store.TaskCancel)
)

func taskChange(name, description string, change func(Store, context.Context, agora.TaskChangeParams) (agora.Task, error)) *Action[TaskChangeInput, agora.Task] {
	return &Action[TaskChangeInput, agora.Task]{
		Name: name, Description: description, Only: On{Verb: "task-" + name, Endpoint: "task-" + name},
		run: func(ctx context.Context, env Env, in TaskChangeInput) (Result[agora.Task], error) {
			return in.onTask(ctx, env, func(id string) (agora.Task, error) {
				return change(env.Store, ctx, agora.TaskChangeParams{ID: id, Reason: in.Reason})
			})
		},
	}
}

// AttachSessionInput is the input of [AttachSession].
type AttachSessionInput struct {
	TaskRef
	ParticipantBindingID string `json:"participant_binding_id" jsonschema_description:"The participant of that task that does the work."`
	SessionID            string `json:"session_id" jsonschema_description:"The session_id of an earlier dispatch, to resume that agent session."`
	RuntimeTargetRef     string `json:"runtime_target_ref,omitzero" flag:"to" jsonschema_description:"The agent, as dsh:<node>:<agent> or by its name alone; or any:<capability> for the first free agent that has it. Left out, a dispatch goes to the default agent and a reset covers every agent."`
}

// AttachSession binds an agent session to a task's participant.
var AttachSession = &Action[AttachSessionInput, agora.SessionBinding]{
	Name:        "attach_session",
	Description: "Bind the session of one of your dispatches to a task's participant.",
	Only:        On{Tool: "attach_session", Endpoint: "attach-session"},
	run: func(ctx context.Context, env Env, in AttachSessionInput) (res Result[agora.SessionBinding], err error) {
		id, err := ResolveTaskID(ctx, env.Store, in.TaskID)
		if err != nil {
			return res, err
		}
		b, err := env.Store.SessionBind(ctx, agora.SessionBindParams{TaskID: id, ParticipantID: in.ParticipantBindingID, BoundSession: agora.BoundSession{
			RuntimeProvider: agora.RuntimeProvider, RuntimeSessionRef: in.SessionID, RuntimeActorRef: agora.Optional(in.RuntimeTargetRef),
			ContinuityRef: agora.Optional(agora.RuntimeProvider + ":" + in.SessionID),
		}})
		if err != nil {
			return res, err
		}
		text := fmt.Sprintf("Session %s is bound to %s, on %s.", cell(b.RuntimeSessionRef), cell(b.ParticipantID), cmp.Or(cell(b.RuntimeActorRef), "its node"))
		return result(b, text, "A dispatch continues it by naming it as its session."), nil
	},
}
