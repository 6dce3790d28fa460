package extensions

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/manifest/conformance"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
)

// call runs one of the methods that js/extensions.js has for a registration.
func (e *entry) call(ctx context.Context, method string, input, result any) error {
	return e.registry.host.Call(ctx, "extensions/"+method, map[string]any{"handle": e.Handle, "input": input}, result)
}

// Describe implements [conformance.Runtime].
func (e *entry) Describe(ctx context.Context) (d conformance.Description, err error) {
	err = e.call(ctx, "describe", nil, &d)
	return d, err
}

// Execute implements [conformance.Runtime].
func (e *entry) Execute(ctx context.Context, agentRef, prompt string) (string, error) {
	nodeID := e.registry.opts.NodeID
	job := runtime.Job{Request: agora.Request{Prompt: prompt, RuntimeTargetRef: agora.TargetRef(nodeID, agentRef)}, NodeID: nodeID}
	result, err := e.Run(ctx, job, nil)
	return result.Answer, err
}

func (e *entry) supports(ctx context.Context, targetRef string) (claimed bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if err := e.call(ctx, "supports", targetRef, &claimed); err != nil {
		return false, fmt.Errorf("supportsTarget of extension %s failed: %w", e.shape.ID, err)
	}
	return claimed, nil
}

// dispatch is what a runtime's execute is given. It has no claim token.
type dispatch struct {
	ID     string `json:"id"`
	NodeID string `json:"node_id"`
	agora.Request
	SessionID agora.Optional `json:"session_id"`
	Attempt   int            `json:"attempt"`
	Cwd       string         `json:"cwd"`
}

// execution is what it returns.
type execution struct {
	Answer    *string         `json:"answer"`
	SessionID json.RawMessage `json:"sessionId"`
	Reason    string          `json:"reason"`
	Envelope  json.RawMessage `json:"resultEnvelope"`
}

// Run implements [runtime.Runtime].
func (e *entry) Run(ctx context.Context, job runtime.Job, sink runtime.Sink) (runtime.Result, error) {
	run := e.registry.lastRun.Add(1)
	e.registry.sinks.Store(run, sink)
	defer e.registry.sinks.Delete(run)

	result := runtime.Result{Provider: e.shape.ID}
	var done execution
	input := map[string]any{"run": run, "dispatch": dispatch{job.DispatchID, job.NodeID, job.Request, agora.Optional(job.SessionID), job.Attempt, job.Dir}}
	err := e.call(ctx, "execute", input, &done)
	if err == nil && done.Answer == nil {
		err = errors.New("execute must return an object with an answer")
	}
	if err != nil {
		return result, fmt.Errorf("extension %s: %w", e.shape.ID, err)
	}
	result.Answer, result.SessionID, result.Reason = *done.Answer, gjson.ParseBytes(done.SessionID).String(), done.Reason
	if envelope := gjson.ParseBytes(done.Envelope); envelope.IsObject() {
		result.Model = envelope.Get("environment.model").Str
		result.Evidence = envelope.Get(`{confidence,claims,evidence,"revision":environment.revision}`).Raw
		// Usage that cannot be read is unknown, and no reason to lose the answer.
		if agora.DecodeJSON([]byte(envelope.Get("usage").Raw), &result.Usage) != nil {
			result.Usage = agora.Usage{}
		}
	}
	return result, nil
}

type progressReport struct {
	Run  int64              `json:"run"`
	Note agora.ProgressNote `json:"note"`
}

func (r *Registry) progress(_ context.Context, report progressReport) (none struct{}, err error) {
	if err := report.Note.Validate(); err != nil {
		return none, err
	}
	held, _ := r.sinks.Load(report.Run)
	if sink, running := held.(runtime.Sink); running {
		sink.Emit(agora.Event{Type: agora.EventProgress, Progress: &report.Note})
	}
	return none, nil
}
