package tasks

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
)

// ProposeBranch stores a proposal for the branch that a governed task has published,
// which belongs to the author of its validation. It has no worktree, and p.TaskID is the
// governed task's. Of the publish step's [agora.StepResult], Commit is p.HeadRevision,
// ProjectHead p.BaseRevision and ProjectBranch p.BaseBranch; p.RepositoryPath is
// the project's root.
func ProposeBranch(tx *hub.Tx, branch string, validation agora.Artifact, p agora.MergeRequest) (agora.Merge, error) {
	pins := []agora.PinnedArtifact{{ID: validation.ID, SHA256: validation.SHA256}}
	if err := bindArtifacts(tx, pins, p.HeadRevision); err != nil {
		return agora.Merge{}, err
	}
	p.ValidationArtifactIDs, p.DiffSummary = []string{validation.ID}, agora.Clip(p.DiffSummary, agora.MaxMergeSummaryChars)
	return addMerge(tx, agora.Merge{Owner: validation.Author, MergeRequest: p, HeadBranch: branch, ValidationArtifacts: pins}), nil
}
