package govern_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestOperations(t *testing.T) {
	eachOperationCase(t, map[string]func(*testing.T, *testkit.Store, *chat, agora.Service){
		"TheModeFollowsFromTheAssessment":      modeFollowsFromAssessment,
		"ABadAssessmentChangesNothing":         badAssessmentChangesNothing,
		"BelongsToItsOwnerAndSession":          operationBelongsToItsSession,
		"AReaderWaitsForTheNextChange":         readerWaitsForOperation,
		"NoTokenApprovesAnEscalation":          noTokenApprovesEscalation,
		"ConsentIsVoidOnAnyChange":             consentIsVoidOnAnyChange,
		"ADowngradeAsksTheUser":                downgradeAsksTheUser,
		"AnExemptionIsForOneWriteToOnePath":    exemptionIsForOneWrite,
		"AWitnessNeverTakesUnknownForNoChange": witnessReports,
		"AConflictingEditIsToldTheHolder":      conflictingEditIsRefused,
		"AQuietEditLosesItsLease":              quietEditLosesItsLease,
		"TheTrailIsPagedAndOutlastsAPrune":     trailIsPagedAndKept,
	})
}

func modeFollowsFromAssessment(t *testing.T, _ *testkit.Store, c *chat, _ agora.Service) {
	o := c.assess(agora.DirectEdit, "src/auth/login.go", "README.md")
	c.isAt(agora.OperationDirect, agora.DirectEdit)
	if !slices.Equal(o.HighRiskPaths, []string{"src/auth/login.go"}) || o.Lease == nil || o.ProjectID != "shop" {
		t.Errorf("a direct edit of a high-risk path = %+v", o)
	}
	check.Fails(t, check.Err(c.tryAsk()), agora.ErrConflict, "GAC_UPGRADE_NOT_PENDING")
	if again := c.assess(agora.DirectEdit, " README.md", "src/auth/login.go"); again.Revision != 1 || again.AssessmentRef != o.AssessmentRef {
		t.Errorf("the same assessment in another order made revision %d", again.Revision)
	}
	c.assess(agora.ReadOnly)
	c.isAt(agora.OperationDirect, agora.ReadOnly)
	for _, mode := range []agora.Mode{agora.StandardTask, agora.HighRiskTask} {
		if got := c.assess(mode, "README.md"); got.SuggestedMode != mode || got.Lease != nil || got.ID != o.ID {
			t.Errorf("an assessment for %s = %+v", mode, got)
		}
		c.isAt(agora.OperationPending, agora.ReadOnly)
		check.Fails(t, check.Err(c.lease(o.ID)), agora.ErrConflict, "GAC_COORDINATOR_WRITE_DENIED", "request_upgrade")
	}
}

func badAssessmentChangesNothing(t *testing.T, _ *testkit.Store, c *chat, _ agora.Service) {
	before := c.assess(agora.DirectEdit, "a")
	for want, spoil := range map[string]func(*agora.Assessment){
		"change_kind":      func(a *agora.Assessment) { a.ChangeKind = "big" },
		"behavior_summary": func(a *agora.Assessment) { a.BehaviorSummary = " " },
		"must list":        func(a *agora.Assessment) { a.TargetPaths = nil },
		"is not a scope":   func(a *agora.Assessment) { a.TargetPaths = []string{"../x"} },
		"basis":            func(a *agora.Assessment) { a.CoreImpacts[0].Basis = "" },
		"kind behavior":    func(a *agora.Assessment) { a.ChangeKind = "comment" },
		`"INV-1"`:          func(a *agora.Assessment) { a.CoreImpacts[0].Kind = "project_invariant" },
	} {
		a := assessedAs(agora.HighRiskTask, "a")
		spoil(&a)
		check.Fails(t, check.Err(c.tryAssess(a)), agora.ErrInvalid, "GAC_ASSESSMENT_INVALID", want)
	}
	c.agent.ProjectFile = []byte(`{"project": {}}`)
	check.Fails(t, check.Err(c.tryAssess(assessedAs(agora.DirectEdit, "a"))), agora.ErrInvalid, "project.id")
	check.Fails(t, check.Err(c.OperationBegin(t.Context(), agora.OperationBeginParams{MainAgent: c.agent})), agora.ErrInvalid, "project.id")
	if after := c.current(); after.Version != before.Version {
		t.Errorf("refusals changed the operation to %+v", after)
	}
}

func operationBelongsToItsSession(t *testing.T, s *testkit.Store, c *chat, user agora.Service) {
	ctx, first := t.Context(), c.assess(agora.DirectEdit, "a")
	stranger := s.Client("stranger")
	check.Fails(t, check.Err(stranger.OperationGet(ctx, agora.OperationGetParams{ID: first.ID})), agora.ErrNotFound)
	check.Fails(t, check.Err(stranger.OperationGet(ctx, agora.OperationGetParams{SessionID: "main"})), agora.ErrNotFound)
	check.Fails(t, check.Err(stranger.OperationEnd(ctx, agora.OperationEndParams{ID: first.ID})), agora.ErrNotFound)
	check.Fails(t, check.Err(user.OperationEnd(ctx, agora.OperationEndParams{ID: first.ID})), agora.ErrForbidden)
	if trail := check.Must(stranger.GovernAuditList(ctx, agora.GovernAuditListParams{OperationID: first.ID})); len(trail.Events) > 0 {
		t.Errorf("a stranger reads %+v", trail)
	}
	other := agora.OperationAssessParams{OperationID: first.ID, MainAgent: agora.MainAgent{SessionID: "other"}, Assessment: assessedAs(agora.DirectEdit, "b")}
	check.Fails(t, check.Err(c.OperationAssess(ctx, other)), agora.ErrForbidden, "GAC_OPERATION_OWNER_DENIED")
	check.Fails(t, check.Err(newChat(t, s.Client("narrow", "dsh:elsewhere:a"), "main").tryAssess(other.Assessment)), agora.ErrForbidden, "targets")

	c.begin()
	if o := check.Must(c.OperationGet(ctx, agora.OperationGetParams{ID: first.ID})); o.Status != agora.OperationEnded || o.Lease != nil {
		t.Errorf("after a begin the last operation is %+v", o)
	}
	other.SessionID = "main"
	check.Fails(t, check.Err(c.OperationAssess(ctx, other)), agora.ErrConflict, "GAC_OPERATION_ENDED")

	sessionless := newChat(t, c.Service, "")
	sessionless.assess(agora.DirectEdit, "a")
	sessionless.assess(agora.DirectEdit, "b")
	if got := check.Must(c.LeaseList(ctx, agora.LeaseListParams{Root: c.agent.Root})).Leases; len(got) != 2 {
		t.Errorf("two operations with no session hold %+v", got)
	}
}

func readerWaitsForOperation(t *testing.T, s *testkit.Store, c *chat, _ agora.Service) {
	ctx, o, news := t.Context(), c.begin(), make(chan agora.Operation)
	cursor := check.Must(s.Admin().Changes(ctx, agora.ChangesParams{})).Cursor
	go func() {
		got, _ := c.OperationGet(ctx, agora.OperationGetParams{SessionID: "main", AfterVersion: o.Version, WaitMS: 20_000})
		news <- got
	}()
	c.assess(agora.DirectEdit, "a")
	if got := <-news; got.Revision != 1 {
		t.Errorf("the reader got %+v", got)
	}
	if got := check.Must(s.Admin().Changes(ctx, agora.ChangesParams{After: cursor})); !slices.Contains(got.Topics, agora.TopicGovern) {
		t.Errorf("the change feed has %v", got.Topics)
	}
}

func witnessReports(t *testing.T, _ *testkit.Store, c *chat, _ agora.Service) {
	expect := func(id string, coverage agora.WitnessCoverage, changed, outside, text string) {
		t.Helper()
		w := check.Must(c.OperationWitness(t.Context(), agora.OperationWitnessParams{ID: id, Coverage: coverage, ChangedPaths: strings.Fields(changed)}))
		if strings.Join(w.OutOfScope, " ") != outside || !strings.Contains(w.Text, text) || (text == "") != (w.Text == "") {
			t.Errorf("the witness of %q = %+v", changed, w)
		}
	}
	id := c.begin().ID
	expect(id, agora.WitnessComplete, "notes.md", "notes.md", `"notes.md"`)
	c.assess(agora.DirectEdit, "docs/", "src/")
	expect(id, agora.WitnessComplete, "docs/a.md "+c.agent.Root+"/docs/b.md", "", "")
	odd := agora.OperationWitnessParams{ID: id, Coverage: agora.WitnessComplete, ChangedPaths: []string{" ", "a\nb", "src/a.go"}}
	if w := check.Must(c.OperationWitness(t.Context(), odd)); len(w.OutOfScope) != 2 || !slices.Equal(w.InScope, []string{"src/a.go"}) {
		t.Errorf("of odd names and a protected one that was assessed, the witness says %+v", w)
	}
	expect(id, "", "", "", "unknown")
	expect(id, agora.WitnessPartial, "docs/a.md", "", "Only some")
	c.end(id)
	expect(id, agora.WitnessComplete, "docs/a.md src/auth/x.go /etc/motd .dsh/gac/project.json", ".dsh/gac/project.json /etc/motd", "outside the assessed paths")
	if w := c.current().Witness; !slices.Equal(w.HighRisk, []string{"src/auth/x.go"}) {
		t.Errorf("the stored witness is %+v", w)
	}
	expect(c.assess(agora.StandardTask, "docs/").ID, agora.WitnessComplete, "docs/a.md", "docs/a.md", "outside")
}

func trailIsPagedAndKept(t *testing.T, s *testkit.Store, c *chat, user agora.Service) {
	ctx, o := t.Context(), c.assess(agora.DirectEdit, "a")
	c.assess(agora.StandardTask, "a")
	consent := c.ask()
	check.OK(t, decideConsent(t, user, consent, agora.Deny))
	c.end(o.ID)
	prune := func() error {
		s.Advance(time.Hour)
		check.Must(s.Admin().Prune(ctx, agora.PruneParams{OlderThanSeconds: 60}))
		return check.Err(c.ConsentGet(ctx, agora.ConsentGetParams{ID: consent.ID}))
	}
	check.OK(t, prune()) // its refusal still binds the session
	s.Advance(24 * time.Hour)
	check.Fails(t, prune(), agora.ErrNotFound)
	check.Fails(t, check.Err(c.OperationGet(ctx, agora.OperationGetParams{ID: o.ID})), agora.ErrNotFound)

	var got []string
	for p := (agora.GovernAuditListParams{ProjectID: "shop", OperationID: o.ID, Page: agora.Page{Limit: 3}}); ; {
		page := check.Must(c.GovernAuditList(ctx, p))
		for _, e := range page.Events {
			got = append(got, strings.TrimPrefix(e.Type, "gac/")+strings.TrimPrefix(" "+e.By, " client:plugin"))
		}
		if p.Cursor = string(page.NextCursor); p.Cursor == "" {
			break
		}
	}
	want := "operation-begun, mode-declared, scope-declared, mode-declared, scope-declared, consent-requested, consent-decided user:member, operation-ended"
	if strings.Join(got, ", ") != want {
		t.Errorf("the trail is %q", got)
	}
}
