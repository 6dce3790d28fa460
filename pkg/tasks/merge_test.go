package tasks_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func commitID(digit string) string { return strings.Repeat(digit, 40) }

func TestMergeProposals(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		ctx, agent, stranger := t.Context(), s.Client("agent"), s.Client("stranger")
		admin, member := s.Human(agora.RoleAdmin), s.Human(agora.RoleMember)
		task := check.Must(agent.TaskCreate(ctx, agora.TaskCreateParams{Title: "t", ProjectID: "p"}))
		artifact := func(by agora.Service, kind, metadata string) string {
			label := agora.ArtifactLabel{Name: "n", Kind: kind, MediaType: "text/plain", OwnerKind: "other", OwnerRef: "r", Metadata: agora.Object(metadata)}
			return check.Must(by.ArtifactPut(ctx, agora.ArtifactPutParams{ArtifactLabel: label, ContentBase64: "YQ=="})).ID
		}
		request := func(head string, artifacts ...string) agora.MergeRequest {
			return agora.MergeRequest{TaskID: task.ID, BaseRevision: commitID("a"), HeadRevision: head, WorktreePath: "/w", DiffSummary: "s\x00", ValidationArtifactIDs: artifacts}
		}
		propose := func() agora.Merge {
			return check.Must(agent.MergePropose(ctx, request(commitID("b"), artifact(agent, agora.ValidationKind, ""))))
		}
		decide := func(by agora.Service, id string, decision agora.MergeDecision) (agora.Merge, error) {
			return by.MergeDecide(ctx, agora.MergeDecideParams{ID: id, Decision: decision, Reason: "because"})
		}
		begin := func(by agora.Service, id, executor string) (agora.MergeClaim, error) {
			return by.MergeBegin(ctx, agora.MergeBeginParams{ID: id, Executor: executor})
		}
		finish := func(c agora.MergeClaim) (agora.Merge, error) {
			return agent.MergeFinish(ctx, agora.MergeFinishParams{ID: c.Proposal.ID, ClaimToken: c.ClaimToken, Status: agora.MergeMerged, MergeCommit: commitID("c")})
		}
		lists := func(t *testing.T, by agora.Service, p agora.MergeListParams, want ...string) agora.Optional {
			t.Helper()
			page := check.Must(by.MergeList(ctx, p))
			if !slices.EqualFunc(page.Proposals, want, func(m agora.Merge, id string) bool { return m.ID == id }) {
				t.Fatalf("MergeList(%+v) = %+v, want %v", p, page.Proposals, want)
			}
			return page.NextCursor
		}
		first, second := propose(), propose()

		t.Run("BelongToTheirProposer", func(t *testing.T) {
			check.Fails(t, check.Err(stranger.MergeGet(ctx, agora.IDParams{ID: first.ID})), agora.ErrNotFound)
			check.Fails(t, check.Err(stranger.MergePropose(ctx, request(commitID("b"), artifact(stranger, agora.ValidationKind, "")))), agora.ErrNotFound, "no task")
			lists(t, stranger, agora.MergeListParams{})
			next := lists(t, agent, agora.MergeListParams{ProjectID: "p", Page: agora.Page{Limit: 1}}, second.ID)
			lists(t, member, agora.MergeListParams{TaskID: task.ID, Page: agora.Page{Cursor: string(next)}}, first.ID)
		})
		t.Run("AreDecidedOnceByAnAdmin", func(t *testing.T) {
			for _, by := range []agora.Service{agent, s.Admin(), member} {
				check.Fails(t, check.Err(decide(by, first.ID, agora.ApproveMerge)), agora.ErrForbidden)
			}
			check.Fails(t, check.Err(begin(agent, first.ID, "here")), agora.ErrForbidden, "not approved")
			check.Must(decide(admin, first.ID, agora.ApproveMerge))
			lists(t, admin, agora.MergeListParams{Decided: true}, first.ID)
			if m := check.Must(decide(admin, second.ID, agora.RejectMerge)); m.ApprovedBy != "user:admin" || m.DecisionReason != "because" || m.DecidedAt == 0 {
				t.Errorf("the rejection is %+v", m)
			}
			if e := check.Must(s.Admin().AuditList(ctx, agora.Page{})).Entries[0]; e.Actor != "user:admin" || e.Action != "merge.reject" || e.Subject != second.ID {
				t.Errorf("the audit entry is %+v", e)
			}
			check.Fails(t, check.Err(decide(admin, second.ID, agora.ApproveMerge)), agora.ErrConflict, "rejected")
			check.Fails(t, check.Err(begin(agent, second.ID, "here")), agora.ErrForbidden, "because")
			check.Fails(t, check.Err(admin.MergeExecute(ctx, agora.IDParams{ID: first.ID})), agora.ErrConflict, "agora merge execute "+first.ID)
			lists(t, admin, agora.MergeListParams{Status: agora.MergeApproved}, first.ID)
		})
		t.Run("HaveOneExecutorAndAreNeverMergingForGood", func(t *testing.T) {
			check.Fails(t, check.Err(begin(member, first.ID, "here")), agora.ErrForbidden)
			check.Fails(t, check.Err(begin(stranger, first.ID, "here")), agora.ErrNotFound)
			crashed := check.Must(begin(agent, first.ID, "here"))
			check.Fails(t, check.Err(decide(admin, first.ID, agora.RejectMerge)), agora.ErrConflict, "merging")
			check.Fails(t, check.Err(begin(agent, first.ID, "elsewhere")), agora.ErrConflict, "another repository")
			check.Must(begin(agent, first.ID, "here"))
			check.Fails(t, check.Err(finish(crashed)), agora.ErrFenced)
			s.Advance(agora.MergeLease)
			lists(t, agent, agora.MergeListParams{Status: agora.MergeApproved}, first.ID)
			late := check.Must(begin(agent, first.ID, "elsewhere"))
			s.Advance(agora.MergeLease)
			if m, again := check.Must(finish(late)), check.Must(finish(late)); m.Status != agora.MergeMerged || m.Error != "" || again.MergedAt != m.MergedAt {
				t.Errorf("finishing twice gave %+v and %+v", m, again)
			}
			check.Fails(t, check.Err(begin(agent, first.ID, "elsewhere")), agora.ErrConflict, "has been merged")
		})
		t.Run("RestOnArtifactsOfTheirOwnHead", func(t *testing.T) {
			refused := func(p agora.MergeRequest, code agora.Code, part string) {
				t.Helper()
				check.Fails(t, check.Err(agent.MergePropose(ctx, p)), code, part)
			}
			head, own := commitID("d"), artifact(agent, agora.ValidationKind, `{"revision":"ddddddd"}`)
			refused(request("--all", own), agora.ErrInvalid, "full commit id")
			refused(request(head), agora.ErrInvalid, "artifacts put")
			refused(request(head, artifact(agent, "log", "")), agora.ErrInvalid, `kind is "log"`)
			refused(request(head, artifact(stranger, agora.ValidationKind, "")), agora.ErrNotFound, "no artifact")
			refused(request(commitID("e"), own), agora.ErrInvalid, "metadata.revision")

			s.Advance(time.Hour)
			check.Must(s.Admin().Prune(ctx, agora.PruneParams{OlderThanSeconds: 60}))
			lists(t, agent, agora.MergeListParams{})
			refused(request(head, own, first.ValidationArtifactIDs[0]), agora.ErrConflict, "validates "+first.HeadRevision)

			m := check.Must(agent.MergePropose(ctx, request(head, own)))
			check.Must(decide(admin, m.ID, agora.ApproveMerge))
			check.Must(agent.ArtifactDelete(ctx, agora.IDParams{ID: own}))
			check.Fails(t, check.Err(begin(agent, m.ID, "here")), agora.ErrConflict, "has been deleted")
		})
		t.Run("CanLoseTheirApproval", func(t *testing.T) {
			id := propose().ID
			check.Must(decide(admin, id, agora.ApproveMerge))
			check.Fails(t, check.Err(decide(admin, id, agora.ApproveMerge)), agora.ErrConflict)
			check.Must(decide(admin, id, agora.RejectMerge))
			check.Fails(t, check.Err(begin(agent, id, "here")), agora.ErrForbidden, "rejected")
		})
	})
}
