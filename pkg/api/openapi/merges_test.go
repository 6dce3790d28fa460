package openapi_test

import (
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

func mergeWork(t *testing.T, s, human agora.Service) {
	ctx, commit := t.Context(), func(digit string) string { return strings.Repeat(digit, 40) }
	label := agora.ArtifactLabel{Name: "n", Kind: agora.ValidationKind, MediaType: "text/plain", OwnerKind: "other", OwnerRef: "r"}
	id := check.Must(s.MergePropose(ctx, agora.MergeRequest{
		TaskID:       check.Must(s.TaskCreate(ctx, agora.TaskCreateParams{Title: "t"})).ID,
		BaseRevision: commit("a"), HeadRevision: commit("b"), WorktreePath: "/w", DiffSummary: "s", Metadata: details,
		ValidationArtifactIDs: []string{check.Must(s.ArtifactPut(ctx, agora.ArtifactPutParams{ArtifactLabel: label, ContentBase64: "YQ=="})).ID},
	})).ID
	check.Must(human.MergeDecide(ctx, agora.MergeDecideParams{ID: id, Decision: agora.ApproveMerge, Reason: "r"}))
	claim := check.Must(s.MergeBegin(ctx, agora.MergeBeginParams{ID: id, Executor: "e"}))
	check.Must(s.MergeFinish(ctx, agora.MergeFinishParams{ID: id, ClaimToken: claim.ClaimToken, Status: agora.MergeMerged, MergeCommit: commit("c")}))
	check.Must(s.MergeExecute(ctx, agora.IDParams{ID: id}))
	check.Must(s.MergeGet(ctx, agora.IDParams{ID: id}))
	check.Must(s.MergeList(ctx, agora.MergeListParams{Status: agora.MergeMerged}))
}
