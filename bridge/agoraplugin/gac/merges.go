package gac

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/merge"
)

// merger executes the merges that an admin has approved, since the repository is here.
type merger struct {
	store  agora.Service
	logger *slog.Logger
	// tried keeps a refusal from being met again at once. It needs a person, who
	// then runs the merge.
	tried map[string]bool
}

func newMerger(store agora.Service, logger *slog.Logger) *merger {
	return &merger{store, logger, map[string]bool{}}
}

func (m *merger) executeApproved(ctx context.Context) error {
	// One that is merging may have lost its executor.
	for _, status := range []agora.MergeStatus{agora.MergeApproved, agora.MergeMerging} {
		all, err := proposals(ctx, m.store, status)
		if err != nil {
			return err
		}
		for _, proposal := range all {
			if m.tried[proposal.ID] {
				continue
			}
			m.tried[proposal.ID] = true
			if _, err := merge.Execute(ctx, m.store, proposal.ID); err != nil && ctx.Err() == nil {
				m.logger.Warn("an approved merge was not made; /gac merge tries again", "proposal", proposal.ID, "error", err)
			}
		}
	}
	return nil
}

// proposals returns all with a status, or all there are.
func proposals(ctx context.Context, store agora.Service, status agora.MergeStatus) ([]agora.Merge, error) {
	return agora.AllPages(func(page agora.Page) ([]agora.Merge, agora.Optional, error) {
		list, err := store.MergeList(ctx, agora.MergeListParams{Status: status, Page: page})
		return list.Proposals, list.NextCursor, err
	})
}

// mergeNotices returns a notice of each proposal's outcome. One that has been told has only its id.
func (p *plugin) mergeNotices(ctx context.Context) (due []notice, _ error) {
	all, err := proposals(ctx, p.store, "")
	for _, proposal := range all {
		outcome := outcomeOf(proposal)
		if outcome == "" {
			continue
		}
		n := notice{id: noticeID(proposal.ID, outcome)}
		if !p.notices.wasTold(n.id) {
			task, err := p.store.GovernedGet(ctx, agora.GovernedGetParams{ID: proposal.TaskID})
			if err != nil && !errors.Is(err, agora.ErrNotFound) { // else it is no governed task's, and has no session
				return nil, err
			}
			n.sessionID, n.text = task.SessionID, fmt.Sprintf("The merge of governed task %s %s", task.ID, outcome)
		}
		due = append(due, n)
	}
	return due, err
}

// outcomeOf is empty while there is nothing to tell.
func outcomeOf(m agora.Merge) string {
	switch {
	case m.Status == agora.MergeMerged:
		return fmt.Sprintf("is done: %s approved it, and it is commit %s.", m.ApprovedBy, m.MergeCommit)
	case m.Status == agora.MergeRejected:
		return fmt.Sprintf("was rejected by %s: %s", m.ApprovedBy, m.DecisionReason)
	case m.Status == agora.MergeConflicted:
		return fmt.Sprintf("cannot be made: %s", m.Error)
	case m.Status == agora.MergeApproved && m.Error != "":
		return fmt.Sprintf("is approved, but was not made: %s\nOnce that is put right, the user tries again with /gac merge.", m.Error)
	default:
		return ""
	}
}

// mergeAgain executes the project's approved merges, and says how each went.
func (s *server) mergeAgain(ctx context.Context, root string) (string, error) {
	all, err := proposals(ctx, s.store, agora.MergeApproved)
	if err != nil {
		return "", err
	}
	var lines []string
	for _, proposal := range all {
		if task, err := s.store.GovernedGet(ctx, agora.GovernedGetParams{ID: proposal.TaskID}); err != nil || task.Root != root {
			continue
		}
		executed, err := merge.Execute(ctx, s.store, proposal.ID)
		if err != nil { // it stays approved, though Execute may not have read it
			executed.Status, executed.Error = agora.MergeApproved, agora.Optional(err.Error())
		}
		lines = append(lines, "The merge of "+proposal.TaskID+" "+outcomeOf(executed))
	}
	return cmp.Or(strings.Join(lines, "\n"), "No approved merge is waiting in this project."), nil
}
