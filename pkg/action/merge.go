package action

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/merge"
)

// MergePropose proposes the work in a worktree on this machine. Its revisions may
// be names, and its path relative.
var MergePropose = &Action[agora.MergeRequest, agora.Merge]{
	run: func(ctx context.Context, env Env, p agora.MergeRequest) (res Result[agora.Merge], err error) {
		if p, err = merge.Prepare(ctx, p); err != nil {
			return res, err
		}
		return mergeResult(env.Store.MergePropose(ctx, p))
	},
}

// Merge shows a merge proposal.
var Merge = &Action[agora.IDParams, agora.Merge]{
	run: func(ctx context.Context, env Env, in agora.IDParams) (Result[agora.Merge], error) {
		return mergeResult(env.Store.MergeGet(ctx, in))
	},
}

// MergeExecute merges an approved proposal in its repository on this machine. A
// conflict is a failed result.
var MergeExecute = &Action[agora.IDParams, agora.Merge]{
	run: func(ctx context.Context, env Env, in agora.IDParams) (Result[agora.Merge], error) {
		res, err := mergeResult(merge.Execute(ctx, env.Store, in.ID))
		res.Failed = res.Data.Status == agora.MergeConflicted
		return res, err
	},
}

// Merges lists one page of merge proposals.
var Merges = &Action[agora.MergeListParams, agora.MergeList]{
	run: func(ctx context.Context, env Env, p agora.MergeListParams) (res Result[agora.MergeList], err error) {
		if p.Page, err = checkedPage(p.Page); err != nil {
			return res, err
		}
		page, err := env.Store.MergeList(ctx, p)
		if err != nil {
			return res, err
		} else if len(page.Proposals) == 0 {
			return result(page, "", "No merge proposals found. `agora merge propose` makes one."), nil
		}
		rows := [][]string{{"ID", "STATUS", "PROJECT", "INTO", "BY", "CREATED", "SUMMARY"}}
		for _, m := range page.Proposals {
			rows = append(rows, []string{m.ID, string(m.Status), m.ProjectID, string(m.BaseBranch), m.Owner, age(m.CreatedAt), line(m.DiffSummary, maxPromptBytes)})
		}
		return result(page, Table(rows), morePages(page.NextCursor)), nil
	},
}

func mergeResult(m agora.Merge, err error) (Result[agora.Merge], error) {
	if err != nil {
		return Result[agora.Merge]{}, err
	}
	rows := [][]string{
		{"Proposal", m.ID},
		{"Status", string(m.Status)},
		{"Task", m.TaskID},
		{"Project", m.ProjectID},
		{"Proposed", fmt.Sprintf("%s by %s, as %s", age(m.CreatedAt), m.Owner, m.RequestedBy)},
		{"Repository", string(m.RepositoryPath)},
		{"Branch", string(m.BaseBranch)},
		{"Base", m.BaseRevision},
		{"Worktree", m.WorktreePath},
		{"From branch", m.HeadBranch},
		{"Head", m.HeadRevision},
	}
	for _, pin := range m.ValidationArtifacts {
		rows = append(rows, []string{"Validation", pin.ID + " sha256:" + pin.SHA256})
	}
	if m.DecidedAt != 0 {
		rows = append(rows, []string{"Decided", fmt.Sprintf("%s by %s: %s", age(m.DecidedAt), m.ApprovedBy, m.DecisionReason)})
	}
	rows = append(rows, []string{"Merge commit", string(m.MergeCommit)})
	// Indented, the agent's text cannot pass for the lines around it.
	summary := strings.ReplaceAll("\n"+Sanitize(m.DiffSummary), "\n", "\n    ")
	return result(m, recordFields(rows...)+"\n"+summary, Sanitize(afterMerge(m))), nil
}

func afterMerge(m agora.Merge) string {
	execute := "`agora merge execute " + m.ID + "`"
	switch m.Status {
	case agora.MergeProposed:
		return "An admin who is signed in to the dashboard decides. Once it is approved, run " + execute + "."
	case agora.MergeMerging:
		return "If its executor has stopped, run " + execute + " again."
	case agora.MergeRejected:
		return "Change the work, validate it, and propose again."
	case agora.MergeMerged:
		return ""
	default:
		return "Not merged: " + cmp.Or(string(m.Error), "run "+execute+" where the repository is.")
	}
}
