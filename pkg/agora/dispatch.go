package agora

import "strconv"

// DispatchIDPrefix starts every dispatch id.
const DispatchIDPrefix = "dispatch-"

// Status is the state of a dispatch.
type Status string

// A dispatch moves between Pending and Claimed, then ends in one of the rest.
const (
	Pending   Status = "pending"
	Claimed   Status = "claimed"
	Completed Status = "completed"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Terminal reports whether s is final.
func (s Status) Terminal() bool { return s == Completed || s == Failed || s == Cancelled }

// WaitReason says why a dispatch is still pending, or why its agent stands still.
type WaitReason = Optional

// The values of [WaitReason].
const (
	WaitQueued       WaitReason = "queued" // its node has room and is about to claim it
	WaitNodeOffline  WaitReason = "node_offline"
	WaitNodeFull     WaitReason = "node_full"
	WaitAgentMissing WaitReason = "agent_missing" // its node came back without the agent
	WaitContextBusy  WaitReason = "context_busy"  // an earlier dispatch of its context has yet to end
	// WaitWorkspaceBusy says that its workspace is exclusive, and in use.
	WaitWorkspaceBusy WaitReason = "workspace_busy"

	WaitNeedsAnswer   WaitReason = "needs_answer"
	WaitNeedsApproval WaitReason = "needs_approval"
)

// Request is what a caller asks an agent to do. It never changes.
type Request struct {
	// RuntimeTargetRef is dsh:<node>:<agent>. When creating, it may also be the
	// name of an agent that only one node has, or empty for the default target.
	// A pool, any:<capability>, gives way to the agent that claims the work.
	RuntimeTargetRef string `json:"runtime_target_ref"`
	Prompt           string `json:"prompt"`
	// IdempotencyKey makes a retry return the caller's first dispatch. Reusing it
	// for another target, prompt, workspace or context is [ErrConflict].
	IdempotencyKey       Optional `json:"idempotency_key"`
	TaskID               Optional `json:"task_id"`
	ParticipantBindingID Optional `json:"participant_binding_id"`
	WorkspaceAlias       Optional `json:"workspace_alias"`
	AgentPreset          Optional `json:"agent_preset"`
	// ContextID groups one caller's dispatches to one target into a conversation.
	// They run one at a time, in order, and continue one agent session.
	ContextID Optional `json:"context_id"`
	Metadata  Object   `json:"metadata"`
	// MaxAttempts caps how often a lost attempt is run again; 1 means never.
	// The default is [DefaultMaxAttempts].
	MaxAttempts int `json:"max_attempts,omitzero"`
	// Priority orders the caller's own pending work, highest first. It is from
	// -MaxPriority to [MaxPriority].
	Priority int `json:"priority,omitzero"`
	// QueueSeconds fails the dispatch if no agent has started it by then.
	QueueSeconds int    `json:"queue_seconds,omitzero"`
	Limits       Limits `json:"limits,omitzero"`
	// ParentID is the running dispatch whose agent sends this one. Until its
	// children end, a parent yields its slot to dispatches that have a parent.
	// They nest at most [MaxDepth] deep, and are cancelled if it fails or is cancelled.
	ParentID string `json:"parent_dispatch_id,omitzero"`
	// Step is set by the store for a step of a governed task. No caller can send one.
	Step *Step `json:"step,omitzero"`
}

// Outcome is how a dispatch stands or ended.
type Outcome struct {
	Status Status `json:"status"`
	// SessionID is the agent session to resume, and once the work is done, the
	// session that did it.
	SessionID      Optional  `json:"session_id"`
	Result         Object    `json:"result"`
	ResultEnvelope *Envelope `json:"result_envelope"`
	Error          Optional  `json:"error"`
	// Failure is set when Status is [Failed].
	Failure *Failure `json:"failure,omitzero"`
	// UnheardSteers counts the caller's last steers, which the store accepted but
	// the agent ended too soon to take. The store sets it.
	UnheardSteers int `json:"unheard_steers,omitzero"`
}

// UnheardNotice tells a caller of the [Outcome.UnheardSteers], or is "" if there are none.
func (o Outcome) UnheardNotice() string {
	switch o.UnheardSteers {
	case 0:
		return ""
	case 1:
		return "The agent ended before it got your last message. Send that again as new work."
	default:
		return "The agent ended before it got your last " + strconv.Itoa(o.UnheardSteers) + " messages. Send those again as new work."
	}
}

// Answer returns the agent's answer, or "" if there is none.
func (o Outcome) Answer() string {
	if o.ResultEnvelope != nil {
		return o.ResultEnvelope.Answer
	}
	// Workers older than dsh-agora 0.5 send no envelope.
	var result struct {
		Answer string `json:"answer"`
	}
	if len(o.Result) == 0 || DecodeJSON(o.Result, &result) != nil {
		return ""
	}
	return result.Answer
}

// Dispatch is one piece of work for one agent.
type Dispatch struct {
	ID string `json:"id"`
	// NodeID is empty while the work waits for any agent of its Pool.
	NodeID string `json:"node_id"`
	// Owner is the [Principal.Name] of the caller that created it.
	Owner string `json:"owner"`
	Request
	Outcome
	Waiting WaitReason `json:"waiting"`
	// Pool is the any:<capability> that the caller asked for, if it did.
	Pool string `json:"pool,omitzero"`
	// Ask is the oldest open ask, if there is one. Brief answers leave it out.
	Ask *Ask `json:"ask,omitzero"`
	// Steers is set only in the answer to a renewal; see [DispatchRenewParams].
	Steers []string `json:"steers,omitempty"`
	// Spent is the least that all its attempts have spent so far. It is nil until
	// one of them reports an [EventUsage], and ends up as the envelope's Usage.
	Spent *Usage `json:"spent,omitzero"`
	// Attempt counts claims, so it is 0 until the first.
	Attempt   int      `json:"attempt"`
	ClaimedBy Optional `json:"claimed_by"`
	// ClaimToken is set only in the answers to the claimant's claim and renew.
	ClaimToken        Optional  `json:"claim_token"`
	ClaimExpiresAt    Time      `json:"claim_expires_at"`
	ClaimedAt         Time      `json:"claimed_at"`
	ClaimRenewedAt    Time      `json:"claim_renewed_at"`
	LatestProgress    *Progress `json:"latest_progress"`
	ProgressUpdatedAt Time      `json:"progress_updated_at"`
	// LastEvent is the number of the newest event in the log at this snapshot.
	LastEvent   int64 `json:"last_event"`
	CreatedAt   Time  `json:"created_at"`
	UpdatedAt   Time  `json:"updated_at"`
	CompletedAt Time  `json:"completed_at"`
}
