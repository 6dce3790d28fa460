package tasks

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
)

// ProposeBranch stores owner's proposal for the branch that a governed task has
// published. It has no worktree and needs no artifact, and p.TaskID is the governed
// task's. Of the publish step's [agora.StepResult], Commit is p.HeadRevision,
// ProjectHead p.BaseRevision and ProjectBranch p.BaseBranch; p.RepositoryPath is
// the project's root.
func ProposeBranch(tx *hub.Tx, owner, branch string, p agora.MergeRequest) agora.Merge {
	p.ValidationArtifactIDs, p.DiffSummary = []string{}, agora.Clip(p.DiffSummary, agora.MaxMergeSummaryChars)
	return addMerge(tx, agora.Merge{Owner: owner, MergeRequest: p, HeadBranch: branch, ValidationArtifacts: []agora.PinnedArtifact{}})
}
