package hub_test

import (
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestALimitedTokenKeepsToItsAgentsWorkspace(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		in := func(workspace agora.Optional, q agora.Request) agora.Request {
			q.WorkspaceAlias = workspace
			return q
		}
		a := poolWorker(s, "a", 9, func(p *agora.Profile) { p.Workspaces = []string{"site", "payroll"} })
		limited := s.Client("limited", "dsh:a:coder", "dsh:b:coder")
		check.Fails(t, check.Err(create(t, limited, in("payroll", direct("p")))), agora.ErrForbidden, "workspace_alias", `"site"`)
		check.Fails(t, check.Err(create(t, limited, in("payroll", pooled("p")))), agora.ErrInvalid, "workspace_alias")
		check.Equal(t, "what it is shown", check.Must(limited.NodeGet(t.Context(), agora.NodeParams{NodeID: "a"})).Workspaces, []string{"site"})
		check.Equal(t, "what others are shown", check.Must(s.Client("free").NodeGet(t.Context(), agora.NodeParams{NodeID: "a"})).Workspaces, []string{"site", "payroll"})

		b := poolWorker(s, "b", 9, func(p *agora.Profile) {
			p.Workspaces, p.Agents[0].WorkspaceAlias = []string{"site", "payroll"}, "payroll"
		})
		check.Must(create(t, limited, in("payroll", pooled("for b"))))
		check.Must(create(t, limited, in("site", direct("for a"))))
		check.Equal(t, "the claims", []string{a.Claim().Prompt, b.Claim().Prompt}, []string{"for a", "for b"})
	})
}

func TestALimitedTokenCannotHaveABotPost(t *testing.T) {
	s := testkit.StartStore(t)
	poolWorker(s, "a", 9)
	limited, free := s.Client("limited", "dsh:a:coder"), s.Client("free")
	for _, q := range []agora.Request{direct("p"), pooled("p")} {
		q.Metadata = agora.Object(`{"presentation_target":{"mode":"destination_bot","provider":"slack","conversation_ref":"C1"}}`)
		check.Fails(t, check.Err(create(t, limited, q)), agora.ErrForbidden, "source_bot")
		check.Must(create(t, free, q))
		q.Metadata = agora.Object(`{"source_session_id":7,"presentation_target":{"mode":"destination_bot"}}`)
		check.Fails(t, check.Err(create(t, limited, q)), agora.ErrForbidden, "source_bot")
		for _, harmless := range []string{`{"presentation_target":{"mode":"source_bot"}}`, `{"presentation_target":7}`, `{"mode":"destination_bot"}`} {
			q.Metadata = agora.Object(harmless)
			check.Must(create(t, limited, q))
		}
	}
}
