package action

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// RunStore is the part of [Store] that the actions on runs and scorecards use.
type RunStore interface {
	agora.RunService
	ScorecardList(context.Context, agora.ScorecardListParams) (agora.ScorecardList, error)
}

// CoordinateInput is the input of [Coordinate].
type CoordinateInput struct {
	Prompt   string        `json:"prompt" jsonschema_description:"The whole job. The agent sees nothing of this conversation."`
	Mode     agora.RunMode `json:"mode,omitzero" jsonschema:"enum=single,enum=fanout,enum=review,enum=debate,enum=council" jsonschema_description:"Needed for a run. single: the best agent alone. fanout: several, compared. review: one, then a reviewer. debate: several, then a verifier if they conflict. council: several, then an arbitrator."`
	Agents   string        `json:"agents,omitzero" jsonschema_description:"Needed for a run: the agents that it may use, each as dsh:<node>:<agent> or by its name alone, with commas between."`
	Verifier string        `json:"verifier,omitzero" jsonschema_description:"Which of those agents judges the others. Default the best one that has not taken part."`
	WaitTime
	TaskType       string `json:"task_type,omitzero" jsonschema_description:"The kind of work. Default general. A task's is one of general, implementation, quick, coding, coding_heavy, research, document or brainstorm. A run's is any label, whose scorecards choose its members."`
	TaskID         string `json:"task_id,omitzero" jsonschema_description:"The Agora task that this work belongs to."`
	WorkspaceAlias string `json:"workspace_alias,omitzero" flag:"workspace" jsonschema_description:"The name of one of the agent's workspaces, not a path."`
	MaxAgents      int    `json:"max_agents,omitzero" jsonschema:"minimum=0,maximum=32" jsonschema_description:"How many agents a run may use. Default 4."`
	MaxDispatches  int    `json:"max_dispatches,omitzero" jsonschema:"minimum=0,maximum=64" jsonschema_description:"How many dispatches a run may make. Default 6, or what max_agents needs."`
	MaxSeconds     int    `json:"max_seconds,omitzero" jsonschema:"minimum=0" jsonschema_description:"Stop the work once it has taken this long. 0 or none is no limit for a dispatch, and 1800 for a run."`
	MaxTokens      int64  `json:"max_tokens,omitzero" jsonschema:"minimum=0" jsonschema_description:"Stop the work once it has used more tokens than this. 0 or none is no limit."`
	MaxToolCalls   int64  `json:"max_tool_calls,omitzero" jsonschema:"minimum=0" jsonschema_description:"Stop the work once it has made more tool calls than this. 0 or none is no limit."`
	RetryKey
}

// Coordinate starts a run from flat parameters. A wait that runs out is not an error.
var Coordinate = &Action[CoordinateInput, RunState]{
	Name:        "coordinate",
	Only:        On{Tool: "coordinate", Verb: "run"},
	Description: "Put one prompt to several agents, and have their answers compared and verified. Needs mode and agents. Returns the run id at once; set wait_seconds to get the report in the same call.",
	run: func(ctx context.Context, env Env, in CoordinateInput) (Result[RunState], error) {
		request := agora.RunRequest{
			Prompt: in.Prompt, Mode: in.Mode, Candidates: Candidates(in.Agents), VerifierTargetRef: agora.Optional(in.Verifier),
			TaskType: in.TaskType, TaskID: agora.Optional(in.TaskID), WorkspaceAlias: agora.Optional(in.WorkspaceAlias),
			Budget: agora.Budget{MaxAgents: in.MaxAgents, MaxDispatches: in.MaxDispatches, MaxWallClockSeconds: in.MaxSeconds},
		}
		if in.MaxTokens != 0 {
			request.Budget.MaxTokens = &in.MaxTokens
		}
		if in.MaxToolCalls != 0 {
			request.Budget.MaxToolCalls = &in.MaxToolCalls
		}
		res, err := startRun(ctx, env, request, in.RetryKey, in.WaitTime)
		return res, RenameField(err, map[string]string{
			"candidates": "agents", "runtime_target_ref": "agents", "verifier_target_ref": "verifier", "budget.max_agents": "max_agents", "budget.max_dispatches": "max_dispatches",
			"budget.max_wall_clock_seconds": "max_seconds", "budget.max_tokens": "max_tokens", "budget.max_tool_calls": "max_tool_calls",
		})
	},
}

// CoordinationCreateInput is the input of [CoordinationCreate].
type CoordinationCreateInput struct {
	Mode              agora.RunMode  `json:"mode"`
	Prompt            string         `json:"prompt"`
	RuntimeTargetRefs []string       `json:"runtime_target_refs"`
	TaskID            agora.Optional `json:"task_id,omitzero"`
	TaskType          string         `json:"task_type,omitzero"`
	VerifierTargetRef agora.Optional `json:"verifier_target_ref,omitzero"`
	WorkspaceAlias    agora.Optional `json:"workspace_alias,omitzero"`
	Budget            agora.Budget   `json:"budget,omitzero"`
	WaitTime
	RetryKey
}

// CoordinationCreate is [Coordinate] for programs, which can send lists and objects.
var CoordinationCreate = &Action[CoordinationCreateInput, RunState]{
	Name:        "coordination_create",
	Description: "Start a run.",
	Only:        On{Endpoint: "coordination-create"},
	run: func(ctx context.Context, env Env, in CoordinationCreateInput) (Result[RunState], error) {
		res, err := startRun(ctx, env, agora.RunRequest{
			Prompt: in.Prompt, Mode: in.Mode, Candidates: Candidates(in.RuntimeTargetRefs...), VerifierTargetRef: in.VerifierTargetRef,
			TaskType: in.TaskType, TaskID: in.TaskID, WorkspaceAlias: in.WorkspaceAlias, Budget: in.Budget,
		}, in.RetryKey, in.WaitTime)
		return res, RenameField(err, map[string]string{"candidates": "runtime_target_refs", "runtime_target_ref": "runtime_target_refs"})
	},
}

// Candidates returns the agents that lists name, with commas between.
func Candidates(lists ...string) (all []agora.Candidate) {
	for ref := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		if ref = strings.TrimSpace(ref); ref != "" {
			all = append(all, agora.Candidate{RuntimeTargetRef: ref})
		}
	}
	return all
}

func startRun(ctx context.Context, env Env, request agora.RunRequest, retry RetryKey, w WaitTime) (Result[RunState], error) {
	wait, err := w.duration(env)
	if err != nil {
		return Result[RunState]{}, err
	}
	deadline, key := time.Now().Add(wait), retry.key(env)
	request.IdempotencyKey = agora.Optional(key)
	taskID, err := ResolveTaskID(ctx, env.Store, string(request.TaskID))
	if err != nil {
		return Result[RunState]{}, err
	}
	request.TaskID = agora.Optional(taskID)
	if env.Origin != nil && env.command != "" {
		if actor := env.Origin(ctx).Actor; actor != "" {
			request.Metadata = agora.ObjectOf(map[string]string{"requested_by": actor})
		}
	}
	params := agora.RunCreateParams{RunRequest: request, ParentID: env.ParentID}
	// Checked here too, because the wire would mend text that is not UTF-8.
	if err := params.Validate(); err != nil {
		return Result[RunState]{}, err
	}
	run, err := once(ctx, "run", key, func() (agora.Run, error) { return env.Store.RunCreate(ctx, params) })
	if err != nil {
		return Result[RunState]{}, err
	}
	return awaitRun(ctx, env, run, deadline, true, 0)
}

// RunRef is the parameter of the actions on one run.
type RunRef struct {
	RunID string `json:"run_id" jsonschema_description:"The id of a run, or a unique start of it."`
}

func (r RunRef) get(ctx context.Context, store Store) (agora.Run, error) {
	run, err := store.RunGet(ctx, agora.RunGetParams{ID: r.RunID})
	return run, RenameField(err, map[string]string{"id": "run_id"})
}

// ShortRunID returns a start of id that is short to type and nearly always unique.
func ShortRunID(id string) string { return ShortID(strings.TrimPrefix(id, agora.RunIDPrefix)) }

// RunStatusInput is the input of [RunStatus].
type RunStatusInput struct {
	RunRef
	WaitTime
	ReadOn
}

// RunStatus reads one run, and may wait for its end. Running out of time is not an error.
var RunStatus = &Action[RunStatusInput, RunState]{
	Name:        "run_status",
	Only:        On{Tool: "run_status", Verb: "run-status", Endpoint: "coordination-run"},
	Description: "Show a run: its members and what they ask, then its answer, conflicts, evidence and usage. Set wait_seconds to wait for its end.",
	run: func(ctx context.Context, env Env, in RunStatusInput) (Result[RunState], error) {
		wait, err := in.duration(env)
		if err = cmp.Or(err, in.check()); err != nil {
			return Result[RunState]{}, err
		}
		if env.readsOn(in.Offset) {
			if report, ok := in.endedReport(ctx, env); ok {
				return report.describe(env, in.Offset), nil
			}
		}
		deadline := time.Now().Add(wait)
		run, err := in.get(ctx, env.Store)
		if err != nil {
			return Result[RunState]{}, err
		}
		return awaitRun(ctx, env, run, deadline, false, in.Offset)
	},
}

// RunReconcile takes any step of a run that is due. Only the CLI has it.
var RunReconcile = &Action[RunRef, RunState]{
	run: func(ctx context.Context, env Env, in RunRef) (Result[RunState], error) {
		run, err := in.get(ctx, env.Store)
		if err == nil {
			run, err = env.Store.RunReconcile(ctx, agora.IDParams{ID: run.ID})
		}
		if err != nil {
			return Result[RunState]{}, err
		}
		return describeRun(env, readRunState(ctx, env.Store, run), 0), nil
	},
}

// RunCancelInput is the input of [RunCancel].
type RunCancelInput struct {
	RunRef
	Reason string `json:"reason,omitzero" jsonschema_description:"Why the run is cancelled."`
}

// RunCancel ends a run. One that has already ended is [agora.ErrConflict].
var RunCancel = &Action[RunCancelInput, RunState]{
	Name:        "run_cancel",
	Only:        On{Verb: "run-cancel", Endpoint: "coordination-cancel"},
	Description: "Cancel a run and stop its members.",
	run: func(ctx context.Context, env Env, in RunCancelInput) (Result[RunState], error) {
		run, err := in.get(ctx, env.Store)
		if err == nil {
			run, err = env.Store.RunCancel(ctx, agora.RunCancelParams{ID: run.ID, Reason: in.Reason})
		}
		if err != nil {
			return Result[RunState]{}, err
		}
		return describeRun(env, RunState{Run: run}, 0), nil
	},
}
