package govern_test

import (
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

const operationProject = `{
	"project": {"id": "shop"},
	"capabilities": ["implementation", "verification", "review"],
	"risk": {"high_risk_paths": ["src/auth/"], "core_invariants": [{"id": "INV-1"}]},
	"authority": {"coordinator_write": "protected", "protected_paths": ["src/"]},
	"tests": {"command": ["go", "test", "-json", "-run", "{test}", "./..."], "format": "go-json", "setup": ["make", "deps"]}
}`

// chat is a main agent's session.
type chat struct {
	t *testing.T
	agora.Service
	agent agora.MainAgent
}

// newChat returns a session in a checkout that only the test t uses.
func newChat(t *testing.T, s agora.Service, sessionID string) *chat {
	at := agora.Checkout{NodeID: "n", Root: "/" + t.Name()}
	return &chat{t, s, agora.MainAgent{Checkout: at, SessionID: sessionID, ProjectFile: []byte(operationProject)}}
}

// assessedAs returns an assessment of paths that comes to mode.
func assessedAs(mode agora.Mode, paths ...string) agora.Assessment {
	a := agora.Assessment{ChangeKind: "behavior", BehaviorSummary: "round prices", TargetPaths: paths}
	switch mode {
	case agora.ReadOnly:
		a.ChangeKind = "read_only"
	case agora.StandardTask:
		a.ComplexityReasons = []agora.Ground{{Kind: "cross_module", Basis: "cart and invoice"}}
	case agora.HighRiskTask:
		a.CoreImpacts = []agora.Ground{{Kind: "public_contract", Basis: "totals change"}}
	case agora.DirectEdit:
	}
	return a
}

func (c *chat) tryAssess(a agora.Assessment) (agora.Operation, error) {
	return c.OperationAssess(c.t.Context(), agora.OperationAssessParams{MainAgent: c.agent, Assessment: a})
}

func (c *chat) assess(mode agora.Mode, paths ...string) agora.Operation {
	return check.Must(c.tryAssess(assessedAs(mode, paths...)))
}

func (c *chat) begin() agora.Operation {
	return check.Must(c.OperationBegin(c.t.Context(), agora.OperationBeginParams{MainAgent: c.agent}))
}

func (c *chat) end(id string) {
	check.Must(c.OperationEnd(c.t.Context(), agora.OperationEndParams{ID: id}))
}

func (c *chat) current() agora.Operation {
	return check.Must(c.OperationGet(c.t.Context(), agora.OperationGetParams{SessionID: c.agent.SessionID, Root: c.agent.Root}))
}

func (c *chat) tryAsk() (agora.Consent, error) {
	return c.ConsentRequest(c.t.Context(), agora.ConsentRequestParams{MainAgent: c.agent})
}

func (c *chat) ask() agora.Consent { return check.Must(c.tryAsk()) }

func (c *chat) lease(id string) (agora.Operation, error) {
	return c.OperationLease(c.t.Context(), agora.OperationLeaseParams{ID: id})
}

func (c *chat) isAt(status agora.OperationStatus, mode agora.Mode) {
	c.t.Helper()
	if o := c.current(); o.Status != status || o.Mode != mode {
		c.t.Fatalf("the operation is %s in %s, want %s in %s", o.Status, o.Mode, status, mode)
	}
}

func decideConsent(t *testing.T, by agora.Service, c agora.Consent, verdict agora.Verdict) error {
	return check.Err(by.ConsentDecide(t.Context(), agora.ConsentDecideParams{ID: c.ID, Verdict: verdict}))
}

// eachOperationCase runs cases one after another, each in a checkout of its own, on
// both databases and both transports.
func eachOperationCase(t *testing.T, cases map[string]func(t *testing.T, s *testkit.Store, c *chat, user agora.Service)) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		client, user := s.Client("plugin"), s.Server.As(agora.Principal{Name: agora.UserName("member"), Scopes: []agora.Scope{agora.ScopeClient, agora.ScopeHuman}})
		for name, run := range cases {
			t.Run(name, func(t *testing.T) { run(t, s, newChat(t, client, "main"), user) })
		}
	})
}
