// Package runtime defines what runs a prompt on a node. A runtime only drives
// its agent. The node does the rest once for all of them: limits, the evidence
// block, the result envelope and all talk with the store.
package runtime

import (
	"context"
	"errors"

	"github.com/agora/agora/pkg/agora"
)

// Runtime runs prompts on one kind of agent.
type Runtime interface {
	// Run does one job and tells sink what happens meanwhile. It is called
	// concurrently. When ctx ends it must stop the agent and return an error
	// promptly. An error fails the dispatch and is shown to its caller; the
	// session, model and usage returned beside it are kept.
	Run(ctx context.Context, job Job, sink Sink) (Result, error)
}

// Func is a [Runtime] made of one function.
type Func func(context.Context, Job, Sink) (Result, error)

// Run calls f.
func (f Func) Run(ctx context.Context, job Job, sink Sink) (Result, error) { return f(ctx, job, sink) }

// Sandbox is a [Runtime] that can run a command in its agent's sandbox.
type Sandbox interface {
	// Confine returns the arguments that run argv with no more rights than the
	// agent's shell has in job.Dir, or nil if the agent has no sandbox. The caller
	// starts and ends the process.
	Confine(ctx context.Context, job Job, argv []string) ([]string, error)
}

// Sink links one job to those who watch it. Its methods are safe for concurrent use.
type Sink interface {
	// Emit adds an event to the dispatch's log. Its text may be of any length but
	// must hold whole characters. Emit never waits for the store, and does nothing
	// once Run has returned. The node keeps the job's limits by the tool calls and
	// the usage that it sees here.
	Emit(agora.Event)
	// Ask returns once the inquiry is settled, in whatever way: a call may run only
	// if the status is [agora.AskAllowed]. An error, as when ctx ends, is a refusal.
	Ask(context.Context, agora.Inquiry) (agora.Ask, error)
	// Steers delivers what the caller says while the job runs. Only an agent with
	// [agora.FeatureSteer] gets anything. Receive only what the agent will get: the
	// caller is told of each steer that is left when Run returns.
	Steers() <-chan string
}

// Unattended is the part of a [Sink] for a job that nobody watches.
type Unattended struct{}

// Ask refuses.
func (Unattended) Ask(context.Context, agora.Inquiry) (agora.Ask, error) {
	return agora.Ask{}, errors.New("nobody is there to ask")
}

// Steers never delivers.
func (Unattended) Steers() <-chan string { return nil }

// Result is how a job ended. Every field is optional.
type Result struct {
	// Answer is the final answer. When it is empty, the answer is the text that
	// was emitted. When no text was emitted, the node logs Answer as the text.
	Answer string
	// Evidence is the JSON of an evidence block, from a runtime that has it apart
	// from the answer. A block in the answer beats it.
	Evidence string
	// SessionID names the session that a later job can resume.
	SessionID string
	// Reason says why the agent stopped. The default is "completed".
	Reason string
	// Provider names the kind of runtime. The default is [agora.RuntimeProvider].
	Provider string
	// Model is the model that did the work. The default is the agent's.
	Model string
	// Usage holds what the agent reported. The node sets DurationMS.
	Usage agora.Usage
	// Step is what package governed saw of a step. No other runtime sets it.
	Step *agora.StepResult
}

// Text returns the event for the next piece of an answer.
func Text(text string) agora.Event { return agora.Event{Type: agora.EventText, Text: text} }

// Progress returns the event for reaching a phase.
func Progress(phase string, percent float64) agora.Event {
	return agora.Event{Type: agora.EventProgress, Progress: &agora.ProgressNote{Phase: phase, Percent: &percent}}
}
