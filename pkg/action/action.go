// Package action defines each user operation once: its name, its typed input,
// how it runs against the store, and its text for people and models.
//
// A program that knows the operation calls it with types:
//
//	res, err := action.Agents.Run(ctx, action.Env{Store: store}, action.ReadOn{})
//
// A tool that a model drives publishes [Description] and [InputSchema], and
// passes the model's arguments to [Call]. A [Command] reads a typed line, and
// [CallEndpoint] a Host API request. To add an operation to all of these, define
// an [Action] and list it in the registry.
package action

import (
	"context"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// Store is the part of [agora.Service] that actions use. A feature's actions
// declare their methods in an interface of their own, which is embedded here.
type Store interface {
	Health(context.Context, agora.None) (agora.Health, error)
	NodeList(context.Context, agora.Page) (agora.NodeList, error)
	TargetList(context.Context, agora.Page) (agora.TargetList, error)
	DispatchCreate(context.Context, agora.DispatchCreateParams) (agora.Dispatch, error)
	DispatchGet(context.Context, agora.DispatchGetParams) (agora.Dispatch, error)
	DispatchCancel(context.Context, agora.DispatchCancelParams) (agora.Dispatch, error)
	DispatchReply(context.Context, agora.DispatchReplyParams) (agora.Replied, error)
	ProgressList(context.Context, agora.ProgressListParams) (agora.ProgressList, error)
	ContextReset(context.Context, agora.ContextResetParams) (agora.ContextsReset, error)
	Lister
	TaskStore
	RunStore
	Records
	agora.MergeService
	agora.OperationService
	agora.GovernedService
	agora.ExpertService
	agora.Follower
}

// Surface is where a text is read. It decides how the next step is spelled.
type Surface int

// The values of [Surface].
const (
	CLI  Surface = iota // next steps are agora commands
	Tool                // next steps are calls of agora_task
)

// Env is what an action runs with. Only Store is required.
type Env struct {
	Store   Store
	Surface Surface
	// MaxWait shortens longer waits, and gives up on a store that has not
	// answered a few seconds after that. Zero sets no limit.
	MaxWait time.Duration
	// AnswerBytes takes the place of [AnswerWindow].
	AnswerBytes int
	// Cache, if set, makes reading on in a long result cheap.
	Cache *Cache
	// Width is how many columns a text may use to set things side by side. With
	// zero they stand one below the other.
	Width int
	// Progress, if set, is told in one line what a dispatch is doing, as often
	// as that changes during a wait. It must not block.
	Progress func(message string)
	// Metadata, if set, gives the metadata of a dispatch that is about to be made.
	Metadata func(ctx context.Context, presentationMode string) agora.Object
	// Origin, if set, says who creates a task, and from which chat.
	Origin func(context.Context) Origin
	// IdempotencyKey, if set, is that of a dispatch or reply whose input names none.
	IdempotencyKey string
	// ParentID, if set, is the running dispatch whose agent makes the call.
	ParentID string
	// Public, if set, returns what the caller may know of an outage that a text tells of.
	Public func(error) error
	// Seat is for a [GacTool] and [GovernedStatus].
	Seat Seat

	command string // as typed, such as "/agora", if the text answers a [Command]
}

// Result is what an action found or did. Data and Text are each complete.
type Result[T any] struct {
	// Data may be shared with the store and must not be modified.
	Data T
	// Text is safe to print on a terminal, and has no final newline.
	Text string
	// Next says what to do next, if there is something. Text ends with it.
	Next string
	// Failed says that the action was carried out, and found work that had failed.
	Failed bool
}

func result[T any](data T, text, next string) Result[T] {
	if text != "" && next != "" {
		text += "\n\n"
	}
	return Result[T]{Data: data, Text: text + next, Next: next}
}

// Action is one user operation. The json and jsonschema tags of In name and
// describe its parameters; those without omitzero are required. A flag tag gives
// a parameter a shorter name in a [Command].
type Action[In, Out any] struct {
	// Name and Description are needed only by an action in the registry.
	Name string
	// Description starts with a sentence that can stand alone in a list of verbs.
	Description string
	// Only, if set, limits the action to the surfaces that it names.
	Only On
	run  func(context.Context, Env, In) (Result[Out], error)
}

// On says what an action is called on each surface, and leaves it off those
// that are empty. For one that a model is not offered:
//
//	Only: On{Verb: "pause", Endpoint: "task-pause"}
//
// An action that names none is on all three: by its Name in the tool, and by that
// with dashes in the others.
type On struct {
	Tool     string // in agora_task
	Verb     string // in a [Command]
	Endpoint string // in the Host API
}

// answerGrace is how long the store may take to answer after the longest wait.
const answerGrace = 3 * time.Second

// Run performs the action. The end of ctx ends a wait as its deadline would,
// and never cancels a dispatch.
func (a *Action[In, Out]) Run(ctx context.Context, env Env, in In) (Result[Out], error) {
	if env.MaxWait > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, env.MaxWait+answerGrace)
		defer cancel()
	}
	res, err := a.run(ctx, env, in)
	return res, explainInterruption(err)
}

// say picks the wording for s.
func (s Surface) say(cli, tool string) string {
	if s == Tool {
		return tool
	}
	return cli
}

// suggest spells a next step for a person: the CLI's words, or a [Command]'s.
func (env Env) suggest(cli, verb string) string {
	if env.command != "" {
		return "`" + env.command + " " + verb + "`"
	}
	return "`agora " + cli + "`"
}
