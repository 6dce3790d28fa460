package action

import (
	"cmp"
	"context"

	"github.com/agora/agora/pkg/agora"
)

// Origin is who makes a call, and from which chat. Either may be unset.
type Origin struct {
	Actor string
	Chat  *agora.IMTarget
}

// TaskCreateInput is the input of [TaskCreate].
type TaskCreateInput struct {
	Title       string   `json:"title" jsonschema_description:"The task, in one line."`
	TaskType    string   `json:"task_type,omitzero" flag:"type" jsonschema_description:"The kind of work. Default general. A task's is one of general, implementation, quick, coding, coding_heavy, research, document or brainstorm. A run's is any label, whose scorecards choose its members."`
	Description string   `json:"description,omitzero" jsonschema_description:"The task, in full."`
	Priority    Priority `json:"priority,omitzero" jsonschema_description:"low, normal (the default) or high, or a number from -100 to 100, where those are -50, 0 and 50. Of your own waiting dispatches, the highest starts first."`
	ProjectID   string   `json:"project_id,omitzero" flag:"project" jsonschema_description:"A free label that groups tasks."`
	// These are no parameters of the tool.
	Creator string `json:"-"`
	Locale  string `json:"-"`
}

// TaskCreate makes a task.
var TaskCreate = &Action[TaskCreateInput, agora.Task]{
	Name:        "create",
	Description: "Create a task. No agent starts until a dispatch names it.",
	Only:        On{Tool: "create", Verb: "create"},
	run:         createTask,
}

// taskCreateBody is [TaskCreateInput] as the Host API spells it.
type taskCreateBody struct {
	Title       string   `json:"title"`
	TaskType    string   `json:"type,omitzero"`
	Description string   `json:"description,omitzero"`
	Priority    Priority `json:"priority,omitzero"`
	ProjectID   string   `json:"project_id,omitzero"`
	Creator     string   `json:"creator,omitzero"`
	Locale      string   `json:"locale,omitzero"`
}

var taskCreateEndpoint = &Action[taskCreateBody, agora.Task]{
	Name: TaskCreate.Name, Description: TaskCreate.Description, Only: On{Endpoint: "create"},
	run: func(ctx context.Context, env Env, in taskCreateBody) (Result[agora.Task], error) {
		return createTask(ctx, env, TaskCreateInput(in))
	},
}

func createTask(ctx context.Context, env Env, in TaskCreateInput) (Result[agora.Task], error) {
	var origin Origin
	if env.Origin != nil {
		origin = env.Origin(ctx)
	}
	priority, err := in.Priority.word()
	if err != nil {
		return Result[agora.Task]{}, err
	}
	params := agora.TaskCreateParams{
		Title: in.Title, Type: in.TaskType, Description: in.Description, Priority: priority, Locale: in.Locale,
		ProjectID: agora.Optional(in.ProjectID), Creator: cmp.Or(in.Creator, origin.Actor), IMTarget: origin.Chat,
		IdempotencyKey: agora.Optional(RetryKey{}.key(env)),
	}
	t, err := resend(ctx, func() (agora.Task, error) { return env.Store.TaskCreate(ctx, params) })
	if agora.Retryable(explainInterruption(err)) {
		err = advise(err, "It may have been created all the same, so list the tasks before you try again.")
	}
	if err != nil {
		return Result[agora.Task]{}, err
	}
	return describeTask(env, t), nil
}
