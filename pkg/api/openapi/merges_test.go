package openapi_test

import (
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
)

func mergeWork(t *testing.T, s, human agora.Service) {
	ctx, commit := t.Context(), func(digit string) string { return strings.Repeat(digit, 40) }
	label := agora.ArtifactLabel{Name: "n", Kind: agora.ValidationKind, MediaType: "text/plain", OwnerKind: "other", OwnerRef: "r"}
	id := must(s.MergePropose(ctx, agora.MergeRequest{
		TaskID:       must(s.TaskCreate(ctx, agora.TaskCreateParams{Title: "t"})).ID,
		BaseRevision: commit("a"), HeadRevision: commit("b"), WorktreePath: "/w", DiffSummary: "s", Metadata: details,
		ValidationArtifactIDs: []string{must(s.ArtifactPut(ctx, agora.ArtifactPutParams{ArtifactLabel: label, ContentBase64: "YQ=="})).ID},
	})).ID
	must(human.MergeDecide(ctx, agora.MergeDecideParams{ID: id, Decision: agora.ApproveMerge, Reason: "r"}))
	claim := must(s.MergeBegin(ctx, agora.MergeBeginParams{ID: id, Executor: "e"}))
	must(s.MergeFinish(ctx, agora.MergeFinishParams{ID: id, ClaimToken: claim.ClaimToken, Status: agora.MergeMerged, MergeCommit: commit("c")}))
	must(s.MergeExecute(ctx, agora.IDParams{ID: id}))
	must(s.MergeGet(ctx, agora.IDParams{ID: id}))
	must(s.MergeList(ctx, agora.MergeListParams{Status: agora.MergeMerged}))
}
