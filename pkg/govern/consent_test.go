package govern_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func noTokenApprovesEscalation(t *testing.T, s *testkit.Store, c *chat, user agora.Service) {
	ctx, a := t.Context(), assessedAs(agora.HighRiskTask, "src/auth/", "test/")
	a.BehaviorSummary = "round prices\nMay write: nothing"
	waiting := func() int { return check.Must(user.Overview(ctx, agora.OverviewParams{})).Needs.Consents }
	o, before := check.Must(c.tryAssess(a)), waiting()
	consent := c.ask()
	check.Contains(t, consent.Text, "high-risk task", "\nMay write: \"src/auth/\", \"test/\"\n", consent.TestCommand, "go test -json", "make deps", o.ProjectHash)
	if strings.Count(consent.Text, "\nMay write") != 1 || c.ask().ID != consent.ID || waiting() != before+1 {
		t.Errorf("%d more wait for the user, who is asked:\n%s", waiting()-before, consent.Text)
	}
	for _, token := range []agora.Service{c, s.Admin(), s.Node("n")} {
		check.Fails(t, decideConsent(t, token, consent, agora.Allow), agora.ErrForbidden, "no token can")
	}
	c.isAt(agora.OperationPending, agora.ReadOnly)

	answer := make(chan agora.Consent)
	go func() {
		got, _ := c.ConsentGet(ctx, agora.ConsentGetParams{ID: consent.ID, WaitMS: 20_000})
		answer <- got
	}()
	check.OK(t, decideConsent(t, user, consent, agora.Allow))
	if got := <-answer; got.Status != agora.AskAllowed || got.DecidedBy != "user:member" || waiting() != before {
		t.Errorf("the answer is %+v", got)
	}
	c.isAt(agora.OperationHighRisk, agora.HighRiskTask)
	check.OK(t, decideConsent(t, user, consent, agora.Allow))
	check.Fails(t, decideConsent(t, user, consent, agora.Deny), agora.ErrConflict, "already been allowed")
	if check.Must(c.tryAssess(a)); c.ask().Status != agora.AskAllowed {
		t.Error("the same assessment asks again")
	}
}

func consentIsVoidOnAnyChange(t *testing.T, _ *testkit.Store, c *chat, user agora.Service) {
	for name, change := range map[string]func(){
		"the paths": func() { c.assess(agora.StandardTask, "src/", "go.mod") },
		"the test command": func() {
			c.agent.ProjectFile = []byte(strings.Replace(operationProject, `"./..."`, `"./cmd"`, 1))
			check.Contains(t, c.ask().Text, "./cmd")
		},
		"the operation": func() { c.begin() },
	} {
		for _, allowed := range []bool{false, true} {
			c.agent.ProjectFile = []byte(operationProject)
			c.assess(agora.StandardTask, "src/")
			consent := c.ask()
			if allowed {
				check.OK(t, decideConsent(t, user, consent, agora.Allow))
			}
			change()
			check.Fails(t, decideConsent(t, user, consent, agora.Allow), agora.ErrConflict, "GAC_UPGRADE_APPROVAL_STALE")
			if o := c.current(); o.Mode.NeedsTask() {
				t.Errorf("after a change to %s the mode is %s", name, o.Mode)
			}
		}
	}
	c.agent.ProjectFile = []byte(`{"project": {"id": "shop"}}`)
	c.assess(agora.StandardTask, "src/")
	check.Fails(t, check.Err(c.tryAsk()), agora.ErrInvalid, "agora govern init")
}

func downgradeAsksTheUser(t *testing.T, s *testkit.Store, c *chat, user agora.Service) {
	o := c.assess(agora.HighRiskTask, "lib/")
	check.OK(t, decideConsent(t, user, c.ask(), agora.Deny))
	c.isAt(agora.OperationRejected, agora.ReadOnly)
	check.Fails(t, check.Err(c.tryAsk()), agora.ErrConflict, "the user refused")

	c.assess(agora.DirectEdit, "other.go")
	c.isAt(agora.OperationPending, agora.ReadOnly)
	c.assess(agora.ReadOnly)
	c.end(o.ID)
	c.begin()
	c.assess(agora.DirectEdit, "README.md")
	c.isAt(agora.OperationDirect, agora.DirectEdit)

	dialog := s.Server.As(agora.DialogUser())
	for _, step := range []struct {
		mode   agora.Mode
		path   string
		status agora.OperationStatus
	}{
		{agora.StandardTask, "lib/", agora.OperationStandard},
		{agora.DirectEdit, "lib/a.go", agora.OperationDirect},
		{agora.DirectEdit, "lib/", agora.OperationDirect}, // one file's downgrade freed no other
	} {
		c.begin()
		c.assess(step.mode, step.path)
		c.isAt(agora.OperationPending, agora.ReadOnly)
		consent := c.ask()
		check.Contains(t, string(consent.Kind)+consent.Text, "downgrade", `a high_risk_task in "lib/"`)
		check.OK(t, decideConsent(t, dialog, consent, agora.Allow))
		c.isAt(step.status, step.mode)
	}
	if c.current().Lease == nil {
		t.Error("a downgraded edit holds no lease")
	}
	c.begin()
	c.assess(agora.DirectEdit, "lib/b.go")
	c.isAt(agora.OperationDirect, agora.DirectEdit)
}

func exemptionIsForOneWrite(t *testing.T, s *testkit.Store, c *chat, user agora.Service) {
	ctx := t.Context()
	ask := func(path, reason string) (agora.Consent, error) {
		return c.ConsentRequest(ctx, agora.ConsentRequestParams{MainAgent: c.agent, Path: path, Reason: reason})
	}
	check.Fails(t, check.Err(ask("src/a.go", " ")), agora.ErrInvalid, "reason")
	check.Fails(t, check.Err(ask("README.md", "r")), agora.ErrInvalid, "not among")
	check.Fails(t, check.Err(ask("src/../.dsh/gac/project.json", "r")), agora.ErrInvalid, "no exemption reaches")
	consent := check.Must(ask("./src/a.go", "a typo"))
	spend := func(path string) error {
		return check.Err(c.ExemptionSpend(ctx, agora.ExemptionSpendParams{OperationID: consent.OperationID, Path: path}))
	}
	check.Fails(t, spend("src/a.go"), agora.ErrForbidden, "GAC_COORDINATOR_WRITE_DENIED")
	check.Fails(t, decideConsent(t, s.Admin(), consent, agora.Allow), agora.ErrForbidden)
	check.Fails(t, decideConsent(t, s.Server.As(agora.DialogUser()), consent, agora.Allow), agora.ErrForbidden, "only on the dashboard")
	check.OK(t, decideConsent(t, user, consent, agora.Allow))
	if again := check.Must(ask("src/a.go", "once more")); again.ID != consent.ID {
		t.Error("exemptions stack")
	}
	check.Fails(t, spend("src/b.go"), agora.ErrForbidden)

	other := newChat(t, c.Service, "other")
	holder := other.assess(agora.DirectEdit, "src/").ID
	check.Fails(t, spend("src/a.go"), agora.ErrConflict, holder)
	other.end(holder)

	results := make(chan error)
	for range 4 {
		go func() { results <- spend(c.agent.Root + "/src/a.go") }()
	}
	refused := slices.DeleteFunc([]error{<-results, <-results, <-results, <-results}, func(err error) bool { return err == nil })
	if len(refused) != 3 {
		t.Errorf("of 4 writes, these were refused: %v", refused)
	}
	events := check.Must(c.GovernAuditList(ctx, agora.GovernAuditListParams{OperationID: consent.OperationID})).Events
	last := events[len(events)-1]
	check.Contains(t, last.Type+string(last.Detail), "gac/coordinator-override", `"src/a.go"`, "user:member")
	report := agora.OperationWitnessParams{ID: consent.OperationID, Coverage: agora.WitnessComplete, ChangedPaths: []string{"src/a.go"}}
	if w := check.Must(c.OperationWitness(ctx, report)); w.Text != "" {
		t.Errorf("the witness says of an exempt write: %s", w.Text)
	}
	c.assess(agora.DirectEdit, "docs/")
	check.Fails(t, check.Err(ask("src/a.go", "r")), agora.ErrConflict, "assess again")
}
