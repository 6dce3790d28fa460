package gac

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

// shortPages lists one proposal to a page, and takes every task for a governed one.
type shortPages struct{ agora.Service }

func (s shortPages) MergeList(ctx context.Context, p agora.MergeListParams) (agora.MergeList, error) {
	p.Limit = 1
	return s.Service.MergeList(ctx, p)
}

func (shortPages) GovernedGet(context.Context, agora.GovernedGetParams) (agora.GovernedTask, error) {
	return agora.GovernedTask{}, nil
}

func TestProposalsPastTheFirstPage(t *testing.T) {
	ctx, s := t.Context(), testkit.StartStore(t)
	store, admin, home := shortPages{s.Client(clientName)}, s.Human(agora.RoleAdmin), config.Home{Dir: t.TempDir()}
	task := check.Must(store.TaskCreate(ctx, agora.TaskCreateParams{Title: "t", ProjectID: "p"}))
	label := agora.ArtifactLabel{Name: "n", Kind: agora.ValidationKind, MediaType: "text/plain", OwnerKind: "other", OwnerRef: "r"}
	request := agora.MergeRequest{
		TaskID: task.ID, BaseRevision: strings.Repeat("a", 40), HeadRevision: strings.Repeat("b", 40), WorktreePath: t.TempDir(), DiffSummary: "s",
		ValidationArtifactIDs: []string{check.Must(store.ArtifactPut(ctx, agora.ArtifactPutParams{ArtifactLabel: label, ContentBase64: "YQ=="})).ID},
	}
	decide := func(id string, decision agora.MergeDecision) agora.Merge {
		return check.Must(admin.MergeDecide(ctx, agora.MergeDecideParams{ID: id, Decision: decision, Reason: "because"}))
	}
	oldest := decide(check.Must(store.MergePropose(ctx, request)).ID, agora.ApproveMerge)
	newest := decide(check.Must(store.MergePropose(ctx, request)).ID, agora.ApproveMerge)
	p := &plugin{server: &server{store: store}, notices: &notices{home: home, told: map[string]bool{}}}

	t.Run("AreExecuted", func(t *testing.T) {
		m := newMerger(store, slog.New(slog.DiscardHandler))
		check.OK(t, m.executeApproved(ctx))
		check.Is(t, m.tried, map[string]bool{oldest.ID: true, newest.ID: true})
	})
	t.Run("AreTriedAgain", func(t *testing.T) {
		check.Is(t, strings.Count(check.Must(p.mergeAgain(ctx, "")), "The merge of"), 2)
	})
	t.Run("AreAllThatIsKeptAsTold", func(t *testing.T) {
		id := noticeID(oldest.ID, outcomeOf(decide(oldest.ID, agora.RejectMerge)))
		p.notices.markTold(notice{id: id})
		p.notices.markTold(notice{id: "of-a-decision-that-was-made"})
		check.OK(t, p.tellSessions(ctx))
		check.Is(t, check.Must(home.Secret(toldFile)), id)
	})
}
