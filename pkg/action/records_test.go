package action_test

import (
	"strings"
	"testing"

	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestTheHostAPIReadsRecords(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), testkit.StartStore(t).Human(agora.RoleMember)
	label := agora.ArtifactLabel{Name: "report\u202e.txt", Kind: "k", MediaType: "text/plain", OwnerKind: agora.OwnerRun, OwnerRef: "r"}
	a := check.Must(s.ArtifactPut(ctx, agora.ArtifactPutParams{ArtifactLabel: label, ContentBase64: "YQ"}))
	m := check.Must(s.MemoryAdd(ctx, agora.MemoryAddParams{MemoryNote: agora.MemoryNote{
		Scope: agora.MemoryDecision, Visibility: agora.VisibilityProject, Content: "plain \x1b[2Jwords",
		Source: agora.MemorySource{Kind: agora.SourceHuman}, MemoryKeys: agora.MemoryKeys{OwnerRef: "o", ProjectID: "p"},
	}}))
	for endpoint, c := range map[string]struct {
		body map[string]any
		want []string
	}{
		"artifacts": {map[string]any{"ownerKind": "coordination_run", "ownerRef": "r", "limit": 5}, []string{a.ID, "report.txt"}},
		"artifact":  {map[string]any{"id": a.ID}, []string{a.SHA256, "report.txt"}},
		"memories":  {map[string]any{"scopes": []any{"decision"}, "projectId": "p"}, []string{m.ID, "plain words"}},
		"memory":    {map[string]any{"id": m.ID}, []string{"user:member (signed in)", "plain words"}},
	} {
		check.Contains(t, check.Must(action.CallEndpoint(ctx, action.Env{Store: s}, endpoint, c.body)).Text, c.want...)
		if strings.Contains(action.Description(), endpoint+"(") {
			t.Errorf("a model is offered %s", endpoint)
		}
	}
}
