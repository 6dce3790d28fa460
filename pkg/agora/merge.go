package agora

import (
	"context"
	"time"
)

// MergeService is the part of [Service] that keeps merge proposals. The store
// never runs git: an executor does, between MergeBegin and MergeFinish.
type MergeService interface {
	MergePropose(context.Context, MergeRequest) (Merge, error)
	MergeList(context.Context, MergeListParams) (MergeList, error)
	MergeGet(context.Context, IDParams) (Merge, error)
	MergeDecide(context.Context, MergeDecideParams) (Merge, error)
	// MergeExecute changes nothing. It returns a proposal that is merged, and for
	// any other an error that says how to go on.
	MergeExecute(context.Context, IDParams) (Merge, error)
	MergeBegin(context.Context, MergeBeginParams) (MergeClaim, error)
	MergeFinish(context.Context, MergeFinishParams) (Merge, error)
}

// Limits on merge proposals.
const (
	MaxMergeSummaryChars = 100_000
	MaxMergeReasonChars  = 10_000
	MaxMergeArtifacts    = 20
	// MergeLease is how long an executor has before the proposal is approved again.
	MergeLease = 10 * time.Minute
)

// ValidationKind is the kind of artifact that a merge proposal rests on.
const ValidationKind = "validation"

// MergeStatus is the state of a merge proposal.
type MergeStatus string

// An execution that is refused or lost takes a proposal from merging back to approved.
const (
	MergeProposed   MergeStatus = "proposed"
	MergeApproved   MergeStatus = "approved"
	MergeRejected   MergeStatus = "rejected"
	MergeMerging    MergeStatus = "merging"
	MergeMerged     MergeStatus = "merged"
	MergeConflicted MergeStatus = "conflicted"
)

// MergeStatuses returns the values of [MergeStatus].
func MergeStatuses() []MergeStatus {
	return []MergeStatus{MergeProposed, MergeApproved, MergeRejected, MergeMerging, MergeMerged, MergeConflicted}
}

// Terminal reports whether s is final.
func (s MergeStatus) Terminal() bool {
	return s == MergeRejected || s == MergeMerged || s == MergeConflicted
}

// Merge is a proposal to merge one commit into a branch that is at another.
type Merge struct {
	ID    string `json:"id"`
	Owner string `json:"owner"`
	MergeRequest
	// HeadBranch is set only by a governed task, whose proposal has no worktree.
	HeadBranch string `json:"head_branch,omitzero"`
	// ValidationArtifacts has each artifact's hash as it was when proposed.
	ValidationArtifacts []PinnedArtifact `json:"validation_artifacts"`
	Status              MergeStatus      `json:"status"`
	// ApprovedBy is the [Principal.Name] of whoever decided, also to reject.
	ApprovedBy     Optional `json:"approved_by"`
	DecisionReason Optional `json:"decision_reason"`
	MergeCommit    Optional `json:"merge_commit"`
	// Error says why the last execution did not merge.
	Error     Optional `json:"error"`
	CreatedAt Time     `json:"created_at"`
	UpdatedAt Time     `json:"updated_at"`
	DecidedAt Time     `json:"decided_at"`
	MergedAt  Time     `json:"merged_at"`
}

// PinnedArtifact is an artifact and the hash that it must still have.
type PinnedArtifact struct {
	ID     string `json:"id"`
	SHA256 string `json:"sha256"`
}

// MergeList is one page of proposals.
type MergeList struct {
	Proposals  []Merge  `json:"proposals"`
	NextCursor Optional `json:"next_cursor"`
}

// MergeClaim is an executor's hold on a proposal.
type MergeClaim struct {
	Proposal   Merge  `json:"proposal"`
	ClaimToken string `json:"claim_token"`
}

// Executable returns nil if m is approved or merging, and otherwise what to do about it.
func (m Merge) Executable() error {
	switch m.Status {
	case MergeProposed:
		return Errorf(ErrForbidden, "proposal %s is not approved; an admin who is signed in to the dashboard decides, and no token can", m.ID)
	case MergeRejected:
		return Errorf(ErrForbidden, "proposal %s was rejected by %s: %s\nChange the work, validate it, and propose again.", m.ID, m.ApprovedBy, m.DecisionReason)
	case MergeConflicted:
		return Errorf(ErrConflict, "proposal %s cannot be merged: %s", m.ID, m.Error)
	case MergeMerged:
		return Errorf(ErrConflict, "proposal %s has been merged as %s; there is nothing more to do", m.ID, m.MergeCommit)
	default:
		return nil
	}
}
