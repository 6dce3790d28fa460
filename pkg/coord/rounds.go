package coord

import (
	"errors"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/records"
)

// This file turns seats into dispatches.

const maxMemories = 20

// roster is how a run's candidates stand right now.
type roster struct {
	ranked   []choice
	unusable []string // a sentence for each of the rest
	features map[string][]agora.Feature
}

func (r *record) readRoster(tx *hub.Tx) (roster, error) {
	all := roster{features: map[string][]agora.Feature{}}
	agents, workspace := map[string]availability{}, string(r.WorkspaceAlias)
	var candidates []agora.Candidate
	var refs []string
	for _, c := range r.Candidates {
		ref := c.RuntimeTargetRef
		target, node, err := tx.Hub.Target(tx, r.Who, ref)
		switch {
		case errors.Is(err, agora.ErrNotFound), errors.Is(err, agora.ErrInvalid): // no such node, or no such agent on it
		case err != nil:
			return roster{}, err
		case workspace != "" && len(node.Workspaces) > 0 && !slices.Contains(node.Workspaces, workspace):
			all.unusable = append(all.unusable, ref+" has no workspace "+workspace)
			continue
		default:
			agents[ref] = availability{
				NodeID: node.NodeID, Online: node.Presence == agora.Online, Capabilities: target.Capabilities,
				Active: node.Capacity.Active, MaxConcurrent: node.Capacity.MaxConcurrent,
			}
			i := slices.IndexFunc(node.Agents, func(a agora.Agent) bool { return a.AgentRef == target.AgentRef })
			all.features[ref] = node.Agents[i].Features
		}
		candidates, refs = append(candidates, c), append(refs, ref)
	}
	known, err := scores(tx, r.TaskType, refs)
	ranked, unusable := rank(candidates, agents, known)
	all.ranked, all.unusable = ranked, append(all.unusable, unusable...)
	return all, err
}

func (all roster) explain(reason string) string {
	if len(all.unusable) == 0 {
		return reason
	}
	return reason + ": " + strings.Join(all.unusable, "; ")
}

// startFirstRound dispatches all of round one, or ends a run that has nobody to ask.
func (r *record) startFirstRound(tx *hub.Tx) error {
	all, err := r.readRoster(tx)
	if err != nil {
		return err
	}
	seats := firstRound(r.RunRequest, all.ranked)
	if len(seats) == 0 {
		r.stop(stop{agora.RunFailed, agora.StopNoTarget, all.explain("no eligible online runtime target")}, tx.Now())
	}
	var b briefing
	for i, s := range seats {
		if i == 0 || s.role != seats[i-1].role {
			b = newBriefing(r.Run, s.role)
		}
		if err := r.dispatch(tx, s, b, all.features[s.RuntimeTargetRef]); err != nil {
			return err
		}
	}
	return nil
}

// startSecondRound returns how the run must end if the round cannot start.
func (r *record) startSecondRound(tx *hub.Tx) (*stop, error) {
	if _, err := r.readPart(tx, requestPart, &r.RunRequest); err != nil {
		return nil, err
	}
	all, err := r.readRoster(tx)
	if err != nil {
		return nil, err
	}
	s, found := secondRound(r.Run, all.ranked)
	if !found {
		return &stop{agora.RunPartial, agora.StopNoVerifier, all.explain("no eligible verifier target")}, nil
	}
	b := newBriefing(r.Run, s.role)
	err = r.dispatch(tx, s, b, all.features[s.RuntimeTargetRef])
	if err != nil && agora.Public(err).Field == "parent_dispatch_id" {
		parent, failure := tx.Hub.Dispatches(tx, true, r.ParentID)
		if failure != nil {
			return nil, failure
		} else if len(parent) > 0 && parent[0].Status != agora.Completed {
			return &stop{agora.RunCancelled, agora.StopCancelled, "the dispatch that started it failed or was cancelled"}, nil
		}
		r.ParentID = "" // it has ended, and holds no slot any more
		err = r.dispatch(tx, s, b, all.features[s.RuntimeTargetRef])
	}
	if refusal, ok := errors.AsType[*agora.Error](err); ok {
		return &stop{agora.RunPartial, agora.StopNoVerifier, "verification dispatch failed: " + refusal.Message}, nil
	}
	return nil, err
}

// memberMetadata tells an agent, and whoever reads its dispatch, what it is part of.
type memberMetadata struct {
	RunID    string           `json:"coordination_run_id"`
	Role     agora.MemberRole `json:"coordination_role"`
	Round    int              `json:"coordination_round"`
	TaskType string           `json:"task_type"`
	Budget   agora.Budget     `json:"budget"`
}

func (r *record) dispatch(tx *hub.Tx, s seat, b briefing, features []agora.Feature) error {
	memories, err := r.recall(tx, s.RuntimeTargetRef)
	if err != nil {
		return err
	}
	request := agora.Request{
		RuntimeTargetRef: s.RuntimeTargetRef, Prompt: b.prompt(memories),
		TaskID: r.TaskID, WorkspaceAlias: r.WorkspaceAlias, ParentID: r.ParentID,
		Metadata: agora.ObjectOf(memberMetadata{r.ID, s.role, s.round, r.TaskType, r.Budget}),
	}
	if limit := r.Budget.MaxToolCalls; limit != nil && slices.Contains(features, agora.FeatureToolCallLimit) {
		request.Limits.MaxToolCalls = *limit // which makes its node report each call as usage
	}
	d, err := tx.Create(r.Who, hub.Holder{Kind: hub.KindRun, ID: r.ID}, request)
	if err != nil {
		return err
	}
	r.Members = append(r.Members, agora.Member{
		ID: "member-" + uuid.NewString(), RunID: r.ID, DispatchID: d.ID, RuntimeTargetRef: s.RuntimeTargetRef,
		Role: s.role, Round: s.round, SelectionScore: s.Score, SelectionReason: s.Reasons, SelfReview: s.selfReview, CreatedAt: tx.Now(),
	})
	r.mirror(d)
	return nil
}

func (r *record) recall(tx *hub.Tx, ref string) (memos []memo, err error) {
	if len(r.MemoryScopes) == 0 {
		return nil, nil
	}
	var metadata struct {
		ProjectID agora.Optional `json:"project_id"`
	}
	_ = agora.DecodeJSON(r.Metadata, &metadata) // free-form, so it may name no project
	keys := agora.MemoryKeys{TaskID: r.TaskID, ProjectID: metadata.ProjectID, AgentRef: agora.Optional(ref)}
	entries, err := records.Recall(tx.Tx, r.Who, r.MemoryScopes, keys, maxMemories)
	for _, m := range entries {
		memos = append(memos, memo{Scope: string(m.Scope), Content: m.Content})
	}
	return memos, err
}
