package agora

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
)

// RunService is the part of [Service] that puts one question to several agents.
type RunService interface {
	RunCreate(context.Context, RunCreateParams) (Run, error)
	RunGet(context.Context, RunGetParams) (Run, error)
	RunList(context.Context, RunListParams) (RunList, error)
	// RunReconcile takes any step that is due. Members' results do that by
	// themselves, so it changes nothing unless the deadline has just passed.
	RunReconcile(context.Context, IDParams) (Run, error)
	RunCancel(context.Context, RunCancelParams) (Run, error)
}

// Limits on a run, and the defaults of its [Budget].
const (
	MaxRunAgents     = 32
	MaxRunDispatches = 64
	MinRunSeconds    = 15
	MaxRunSeconds    = 86_400

	DefaultRunAgents       = 4
	DefaultRunDispatches   = 6
	DefaultRunSeconds      = 1800
	DefaultInformationGain = 0.05
	DefaultRunTaskType     = "general"

	maxCandidateCapabilities = 64
)

// RunIDPrefix starts every run id.
const RunIDPrefix = "run-"

// WithDefaults returns r with what it left out filled in.
func (r RunRequest) WithDefaults() RunRequest {
	r.TaskType = cmp.Or(r.TaskType, DefaultRunTaskType)
	b := &r.Budget
	b.MaxAgents = cmp.Or(b.MaxAgents, DefaultRunAgents)
	// Whoever asks for many agents, and sets no limit on dispatches, gets them.
	b.MaxDispatches = cmp.Or(b.MaxDispatches, max(DefaultRunDispatches, min(b.MaxAgents+1, MaxRunDispatches)))
	b.MaxWallClockSeconds = cmp.Or(b.MaxWallClockSeconds, DefaultRunSeconds)
	b.MinInformationGain = cmp.Or(b.MinInformationGain, new(DefaultInformationGain))
	return r
}

// RunCreateParams starts a run. If no candidate can be used, the run is created
// all the same, as [RunFailed], and its StopReason says why of each.
type RunCreateParams struct {
	RunRequest
	// ParentID is the running dispatch whose agent starts this run. The members
	// are its children; see [Request.ParentID].
	ParentID string `json:"parent_dispatch_id,omitzero"`
}

// Validate reports the first bad field, or a budget that the mode cannot keep.
func (p RunCreateParams) Validate() error {
	var c checker
	c.text("prompt", p.Prompt, MaxPromptChars)
	oneOf(&c, "mode", p.Mode, RunModes()...)
	c.candidates(p.Candidates)
	c.optionalID("idempotency_key", string(p.IdempotencyKey))
	c.optionalID("task_id", string(p.TaskID))
	c.optionalID("task_type", p.TaskType)
	c.length("task_type", p.TaskType, 128)
	c.optionalID("workspace_alias", string(p.WorkspaceAlias))
	c.optionalID("parent_dispatch_id", p.ParentID)
	c.object("metadata", p.Metadata, MaxMetadataBytes)
	c.runMemoryScopes(p.MemoryScopes)
	c.budget(p.WithDefaults().Budget, p.Mode)
	if ref := string(p.VerifierTargetRef); ref != "" {
		c.that(p.Mode.Verifies(), "verifier_target_ref", "is not for mode %s, which has no second round; use review, debate or council", p.Mode)
		// Only the store can tell whom a name means, and it then validates again.
		c.that(slices.ContainsFunc(p.Candidates, func(k Candidate) bool {
			return k.RuntimeTargetRef == ref || IsAgentName(ref) || IsAgentName(k.RuntimeTargetRef)
		}), "verifier_target_ref", "must be one of the candidates; add it to them")
		if IsAgentName(ref) {
			c.id("verifier_target_ref", ref)
		}
	}
	return c.err
}

func (c *checker) candidates(all []Candidate) {
	if len(all) == 0 || len(all) > MaxRunAgents {
		c.add(Invalidf("candidates", "must list from 1 to %d agents", MaxRunAgents))
		return
	}
	seen := map[string]bool{}
	for i, k := range all {
		field := fmt.Sprintf("candidates.%d.", i)
		nodeID, agentRef, ok := SplitTargetRef(k.RuntimeTargetRef)
		if IsAgentName(k.RuntimeTargetRef) {
			agentRef, ok = k.RuntimeTargetRef, true
		}
		c.that(ok, field+"runtime_target_ref", "must be dsh:<node>:<agent> or the name of an agent; `agora agents` lists them")
		c.optionalID(field+"runtime_target_ref", nodeID)
		c.optionalID(field+"runtime_target_ref", agentRef)
		c.that(!seen[k.RuntimeTargetRef], field+"runtime_target_ref", "repeats an earlier candidate")
		seen[k.RuntimeTargetRef] = true
		c.between(field+"priority", k.Priority, -MaxPriority, MaxPriority)
		c.optionalID(field+"role_hint", string(k.RoleHint))
		c.atMost(field+"capabilities", len(k.Capabilities), maxCandidateCapabilities)
		for _, capability := range k.Capabilities {
			c.id(field+"capabilities", capability)
		}
	}
}

func (c *checker) runMemoryScopes(scopes []string) {
	for i := 0; i < len(scopes) && c.err == nil; i++ {
		oneOf(c, fmt.Sprintf("memory_scopes.%d", i), MemoryScope(scopes[i]), MemoryScopes()...)
	}
	c.atMost("memory_scopes", len(scopes), len(MemoryScopes()))
}

func (c *checker) budget(b Budget, mode RunMode) {
	c.between("budget.max_agents", b.MaxAgents, 1, MaxRunAgents)
	c.between("budget.max_dispatches", b.MaxDispatches, 1, MaxRunDispatches)
	c.between("budget.max_wall_clock_seconds", b.MaxWallClockSeconds, MinRunSeconds, MaxRunSeconds)
	c.that(b.MaxTokens == nil || *b.MaxTokens > 0, "budget.max_tokens", "must be positive")
	c.that(b.MaxToolCalls == nil || *b.MaxToolCalls > 0, "budget.max_tool_calls", "must be positive")
	c.that(b.MaxCostUSD == nil || *b.MaxCostUSD > 0 && !math.IsInf(*b.MaxCostUSD, 0), "budget.max_cost_usd", "must be positive")
	c.that(*b.MinInformationGain >= 0 && *b.MinInformationGain <= 1, "budget.min_information_gain", "must be from 0 to 1")
	switch mode {
	case ModeReview:
		c.that(b.MaxDispatches >= 2, "budget.max_dispatches", "must be at least 2 for mode review: one to work and one to review; raise it, or use mode single")
	case ModeDebate, ModeCouncil:
		c.that(b.MaxAgents >= 2, "budget.max_agents", "must be at least 2 for mode %s, which compares answers; raise it, or use mode review", mode)
		c.that(b.MaxDispatches >= 3, "budget.max_dispatches", "must be at least 3 for mode %s: two to answer and one to judge; raise it, or use mode review", mode)
	}
}

// RunGetParams reads one run. Someone else's is [ErrNotFound].
type RunGetParams struct {
	// ID may be the start of an id, with or without "run-", if only one of the
	// caller's runs has it.
	ID string `json:"-" path:"id"`
	// WaitMS holds the answer until the run has ended or its Version is above
	// AfterVersion, for at most this long.
	AfterVersion int64 `json:"-" query:"after_version"`
	WaitMS       int   `json:"-" query:"wait_ms"`
	// Brief is as in [RunListParams]. It suits a caller that follows a run.
	Brief bool `json:"-" query:"brief"`
}

// Validate reports the first bad field.
func (p RunGetParams) Validate() error {
	var c checker
	c.id("id", p.ID)
	notNegative(&c, "after_version", p.AfterVersion)
	c.wait(p.WaitMS)
	return c.err
}

// RunListParams lists the caller's runs, newest first, 100 to a page and at
// most 200. A page of very large runs is shorter.
type RunListParams struct {
	Status RunStatus `json:"-" query:"status"`
	// Brief cuts each prompt to [BriefPromptBytes], and leaves out metadata, the
	// members' envelopes, and all of the synthesis but its verdict and gain.
	Brief bool `json:"-" query:"brief"`
	Page
}

// Validate reports the first bad field.
func (p RunListParams) Validate() error {
	var c checker
	emptyOrOneOf(&c, "status", p.Status, RunStatuses()...)
	return c.err
}

// RunList is one page of runs.
type RunList struct {
	Runs       []Run    `json:"runs"`
	NextCursor Optional `json:"next_cursor"`
}

// RunCancelParams ends a run and cancels its unfinished members. A run that has
// ended is [ErrConflict].
type RunCancelParams = ReasonParams
