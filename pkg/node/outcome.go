package node

import (
	"cmp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/mend"
	"github.com/agora/agora/pkg/runtime"
)

// finishedRun is everything that goes into an outcome.
type finishedRun struct {
	agent  Agent
	job    runtime.Job
	result runtime.Result
	err    error
	took   time.Duration
	answer string
	block  string // the inside of the evidence block
}

// authoritativeIDs say where work ran. They come from the claim, never from the agent.
type authoritativeIDs struct {
	NodeID           string `json:"node_id"`
	RuntimeTargetRef string `json:"runtime_target_ref"`
	DispatchID       string `json:"dispatch_id"`
}

// resultObject is [agora.Outcome.Result] as dsh-agora's own runtime writes it.
type resultObject struct {
	Answer   string `json:"answer"`
	Reason   string `json:"reason"`
	AgentRef string `json:"agent_ref"`
	// Unparsed keeps an evidence block that is not JSON, which was cut from the
	// answer all the same and may have been prose.
	Unparsed string `json:"unparsed_evidence,omitzero"`
	// Step is what the node saw of a step of a governed task.
	Step *agora.StepResult `json:"step,omitzero"`
	authoritativeIDs
}

// outcome describes the run. A failed one has no answer, but keeps its session
// and usage: what it spent was spent.
func (r *finishedRun) outcome() agora.Outcome {
	ids := authoritativeIDs{NodeID: r.job.NodeID, RuntimeTargetRef: r.job.RuntimeTargetRef, DispatchID: r.job.DispatchID}
	usage := r.result.Usage
	usage.DurationMS = new(r.took.Milliseconds())
	envelope := agora.Envelope{
		Schema: agora.EnvelopeSchema,
		Usage:  &usage,
		Environment: &agora.Environment{
			RuntimeProvider: cmp.Or(r.result.Provider, agora.RuntimeProvider),
			AgentRef:        agora.Optional(r.job.AgentRef),
			Model:           cmp.Or(agora.Optional(r.result.Model), r.agent.Model),
			WorkspaceAlias:  agora.Optional(r.job.Workspace),
			Metadata:        agora.ObjectOf(ids),
		},
	}
	if r.err == nil {
		envelope.Answer = r.answer
		readEvidence(r.block, &envelope)
	}
	envelope = envelope.Normalized()

	o := agora.Outcome{Status: agora.Completed, SessionID: storableSession(r.result.SessionID), ResultEnvelope: &envelope}
	if r.err != nil {
		o.Status, o.Error, o.Failure = agora.Failed, failureReason(r.err.Error()), runtime.ReasonOf(r.err).Failure()
		if step := r.result.Step; step != nil && len(step.MainChanges) > 0 { // these outlast the attempt
			o.Result = agora.ObjectOf(resultObject{AgentRef: r.job.AgentRef, Step: &agora.StepResult{MainChanges: step.MainChanges}, authoritativeIDs: ids})
		}
		return o
	}
	result := resultObject{Answer: envelope.Answer, Reason: cmp.Or(r.result.Reason, "completed"), AgentRef: r.job.AgentRef, Step: r.result.Step, authoritativeIDs: ids}
	if !gjson.Valid(r.block) {
		result.Unparsed = agora.Clip(r.block, maxBlockBytes)
	}
	o.Result = agora.ObjectOf(result)
	return o
}

// storableSession leaves out an id that the store would refuse, and the answer with it.
func storableSession(id string) agora.Optional {
	if len(id) > agora.MaxKeyChars || !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl) {
		return ""
	}
	return agora.Optional(id)
}

func failureReason(text string) agora.Optional {
	return agora.Optional(agora.Clip(mend.Text(text), agora.MaxReasonChars))
}
