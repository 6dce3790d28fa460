package openapi_test

import (
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// coordinate takes a review into its second round, and cancels it there.
func coordinate(t *testing.T, s agora.Service) {
	ctx, beat := t.Context(), testkit.Heartbeat("r", "a")
	check.Must(s.NodeHeartbeat(ctx, beat))
	run := check.Must(s.RunCreate(ctx, agora.RunCreateParams{RunRequest: agora.RunRequest{
		Prompt: "p", Mode: agora.ModeReview, Candidates: []agora.Candidate{{RuntimeTargetRef: "dsh:r:a"}},
		Budget: agora.Budget{MaxTokens: new(int64(9))}, MemoryScopes: []string{"decision"}, Metadata: details,
	}}))
	member := check.Must(s.DispatchClaim(ctx, agora.DispatchClaimParams{NodeID: "r", InstanceID: beat.InstanceID})).Dispatch
	outcome := testkit.Answer("answer")
	outcome.ResultEnvelope.Claims = []agora.Claim{{ID: "c", Statement: "s"}}
	check.Must(s.DispatchComplete(ctx, agora.DispatchCompleteParams{Fence: member.Fence(), Outcome: outcome}))
	check.Must(s.RunGet(ctx, agora.RunGetParams{ID: run.ID, AfterVersion: 1, WaitMS: 1}))
	check.Must(s.RunList(ctx, agora.RunListParams{Status: agora.RunVerifying, Brief: true}))
	check.Must(s.RunReconcile(ctx, agora.IDParams{ID: run.ID}))
	check.Must(s.RunCancel(ctx, agora.RunCancelParams{ID: run.ID, Reason: "r"}))
	check.Must(s.NodeRemove(ctx, agora.NodeRemoveParams{NodeID: "r"}))
}
