package agora

import (
	"fmt"
	"regexp"
	"slices"
)

// MergeRequest proposes a merge. It never changes, and all of it is the
// proposer's word: the executor checks it against the repository.
type MergeRequest struct {
	TaskID    string `json:"task_id"`
	ProjectID string `json:"project_id"` // default the task's
	// BaseRevision and HeadRevision are full commit ids.
	BaseRevision string `json:"base_revision"`
	HeadRevision string `json:"head_revision"`
	// WorktreePath is the working tree that has the head checked out.
	WorktreePath string `json:"worktree_path"`
	// RepositoryPath is the working tree to merge in; by default the repository's main one.
	RepositoryPath Optional `json:"repository_path"`
	// BaseBranch is the branch to merge into; by default the one that is checked out there.
	BaseBranch  Optional `json:"base_branch"`
	DiffSummary string   `json:"diff_summary"`
	// ValidationArtifactIDs name the caller's artifacts of [ValidationKind]. Each
	// serves one head revision for good.
	ValidationArtifactIDs []string `json:"validation_artifact_ids"`
	RequestedBy           string   `json:"requested_by"` // a label; default the caller
	Metadata              Object   `json:"metadata"`
}

var commitIDPattern = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

func (c *checker) commitID(field, id string) {
	c.that(commitIDPattern.MatchString(id), field, "must be a full commit id, as `git rev-parse` prints it")
}

// Validate reports the first bad field.
func (p MergeRequest) Validate() error {
	var c checker
	c.id("task_id", p.TaskID)
	c.optionalID("project_id", p.ProjectID)
	c.commitID("base_revision", p.BaseRevision)
	c.commitID("head_revision", p.HeadRevision)
	c.that(p.BaseRevision != p.HeadRevision, "head_revision", "is the base; commit the work first")
	c.absolutePath("worktree_path", p.WorktreePath)
	if p.RepositoryPath != "" {
		c.absolutePath("repository_path", string(p.RepositoryPath))
	}
	c.optionalID("base_branch", string(p.BaseBranch))
	c.text("diff_summary", p.DiffSummary, MaxMergeSummaryChars)
	ids := p.ValidationArtifactIDs
	c.that(len(ids) > 0 && len(ids) <= MaxMergeArtifacts, "validation_artifact_ids", "must list from 1 to %d artifacts; `agora artifacts put --kind validation` stores one", MaxMergeArtifacts)
	for i, id := range ids[:min(len(ids), MaxMergeArtifacts)] {
		field := fmt.Sprintf("validation_artifact_ids.%d", i)
		c.id(field, id)
		c.that(!slices.Contains(ids[:i], id), field, "is listed twice")
	}
	c.optionalID("requested_by", p.RequestedBy)
	c.object("metadata", p.Metadata, MaxMetadataBytes)
	return c.err
}

// MergeListParams lists the caller's proposals: newest first, 100 to a page and at most 200.
type MergeListParams struct {
	ProjectID string      `json:"-" query:"project_id"`
	TaskID    string      `json:"-" query:"task_id"`
	Status    MergeStatus `json:"-" query:"status"`
	// Decided leaves out those that are still proposed.
	Decided bool `json:"-" query:"decided"`
	Page
}

// Validate reports the first bad field.
func (p MergeListParams) Validate() error {
	var c checker
	c.optionalID("project_id", p.ProjectID)
	c.optionalID("task_id", p.TaskID)
	emptyOrOneOf(&c, "status", p.Status, MergeStatuses()...)
	return c.err
}

// MergeDecision is an admin's word on a proposal.
type MergeDecision string

// The values of [MergeDecision].
const (
	ApproveMerge MergeDecision = "approve"
	RejectMerge  MergeDecision = "reject"
)

// MergeDecideParams decides a proposal, once. It needs an admin who is signed in.
type MergeDecideParams struct {
	ID       string        `json:"-" path:"id"`
	Decision MergeDecision `json:"decision"`
	Reason   string        `json:"reason"`
}

// Validate reports the first bad field.
func (p MergeDecideParams) Validate() error {
	var c checker
	c.id("id", p.ID)
	oneOf(&c, "decision", p.Decision, ApproveMerge, RejectMerge)
	c.text("reason", p.Reason, MaxMergeReasonChars)
	return c.err
}

// MergeBeginParams claims an approved proposal for [MergeLease], once its
// artifacts have been hashed again. It is for the proposal's owner or an admin.
type MergeBeginParams struct {
	ID string `json:"-" path:"id"`
	// Executor names a lock that the caller holds. Whoever holds the same lock later
	// takes the claim over at once; any other executor gets [ErrConflict].
	Executor string `json:"executor"`
}

// Validate reports the first bad field.
func (p MergeBeginParams) Validate() error {
	var c checker
	c.id("id", p.ID)
	c.id("executor", p.Executor)
	return c.err
}

// MergeFinishParams ends an execution, and may be repeated. The token works until
// the next claim, also past its lease, and after that gets [ErrFenced].
type MergeFinishParams struct {
	ID         string `json:"-" path:"id"`
	ClaimToken string `json:"claim_token"`
	// Status is merged, conflicted, or approved to let the proposal be tried again.
	Status      MergeStatus `json:"status"`
	MergeCommit string      `json:"merge_commit,omitzero"` // if merged
	Error       string      `json:"error,omitzero"`        // if not; cut to MaxMergeReasonChars
}

// Validate reports the first bad field.
func (p MergeFinishParams) Validate() error {
	var c checker
	c.id("id", p.ID)
	c.id("claim_token", p.ClaimToken)
	oneOf(&c, "status", p.Status, MergeMerged, MergeConflicted, MergeApproved)
	if p.Status == MergeMerged {
		c.commitID("merge_commit", p.MergeCommit)
		c.that(p.Error == "", "error", "is not for the status merged")
	} else {
		c.that(p.Error != "", "error", "is required")
		c.that(p.MergeCommit == "", "merge_commit", "is only for the status merged")
	}
	return c.err
}
