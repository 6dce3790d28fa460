package action

import (
	"cmp"
	"context"

	"github.com/invopop/jsonschema"

	"github.com/agora/agora/pkg/agora"
)

// Origin is who makes a call, and from which chat. Either may be unset.
type Origin struct {
	Actor string
	Chat  *agora.IMTarget
}

// TaskPriority is low, normal or high. The tool has one parameter for this and for a
// dispatch's priority, which is a number, so a number is taken by its sign.
type TaskPriority string

// JSONSchema gives the type that the tool publishes.
func (TaskPriority) JSONSchema() *jsonschema.Schema { return &jsonschema.Schema{Type: "integer"} }

// UnmarshalJSON takes a word or a number.
func (p *TaskPriority) UnmarshalJSON(data []byte) error {
	var n float64
	if agora.DecodeJSON(data, &n) != nil {
		return agora.DecodeJSON(data, (*string)(p))
	}
	*p = [...]TaskPriority{"low", "normal", "high"}[cmp.Compare(n, 0)+1]
	return nil
}

// TaskCreateInput is the input of [TaskCreate].
type TaskCreateInput struct {
	Title       string       `json:"title" jsonschema_description:"The task, in one line."`
	TaskType    string       `json:"task_type,omitzero" flag:"type" jsonschema_description:"The kind of work. Default general. A task's is one of general, implementation, quick, coding, coding_heavy, research, document or brainstorm. A run's is any label, whose scorecards choose its members."`
	Description string       `json:"description,omitzero" jsonschema_description:"The task, in full."`
	Priority    TaskPriority `json:"priority,omitzero" jsonschema:"minimum=-100,maximum=100" jsonschema_description:"Of your own waiting dispatches, the highest starts first. Default 0. A task's is high above 0 and low below it, and may be given as those words."`
	ProjectID   string       `json:"project_id,omitzero" flag:"project" jsonschema_description:"A free label that groups tasks."`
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
	Title       string       `json:"title"`
	TaskType    string       `json:"type,omitzero"`
	Description string       `json:"description,omitzero"`
	Priority    TaskPriority `json:"priority,omitzero"`
	ProjectID   string       `json:"project_id,omitzero"`
	Creator     string       `json:"creator,omitzero"`
	Locale      string       `json:"locale,omitzero"`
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
	params := agora.TaskCreateParams{
		Title: in.Title, Type: in.TaskType, Description: in.Description, Priority: string(in.Priority), Locale: in.Locale,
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
