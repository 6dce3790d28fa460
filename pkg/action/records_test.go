package action_test

import (
	"testing"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestRecordsAreShownAsText(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), testkit.StartStore(t).Human(agora.RoleMember)
	label := agora.ArtifactLabel{Name: "report\u202e.txt", Kind: "k", MediaType: "text/plain", OwnerKind: agora.OwnerRun, OwnerRef: "r"}
	a := check.Must(s.ArtifactPut(ctx, agora.ArtifactPutParams{ArtifactLabel: label, ContentBase64: "YQ"}))
	m := check.Must(s.MemoryAdd(ctx, agora.MemoryAddParams{MemoryNote: agora.MemoryNote{
		Scope: agora.MemoryDecision, Visibility: agora.VisibilityProject, Content: "plain \x1b[2Jwords",
		Source: agora.MemorySource{Kind: agora.SourceHuman}, MemoryKeys: agora.MemoryKeys{OwnerRef: "o", ProjectID: "p"},
	}}))
	env := action.Env{Store: s}
	check.Contains(t, check.Must(action.Artifacts.Run(ctx, env, agora.ArtifactListParams{OwnerKind: agora.OwnerRun, OwnerRef: "r"})).Text, a.ID, "report.txt")
	check.Contains(t, check.Must(action.Artifact.Run(ctx, env, agora.IDParams{ID: a.ID})).Text, a.SHA256, "report.txt")
	wanted := action.MemoriesInput{Scopes: []string{"decision"}, MemoryKeys: agora.MemoryKeys{ProjectID: "p"}}
	check.Contains(t, check.Must(action.Memories.Run(ctx, env, wanted)).Text, m.ID, "plain words")
	check.Contains(t, check.Must(action.Memory.Run(ctx, env, agora.IDParams{ID: m.ID})).Text, "user:member (signed in)", "plain words")
}
