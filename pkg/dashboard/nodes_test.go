package dashboard_test

import (
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/browser"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestAnAdminJoinsANodeAndLooksAfterIt(t *testing.T) {
	t.Parallel()
	s, ctx := startSite(t), t.Context()
	page := s.open(agora.RoleAdmin, "nodes")
	// takeToken reads the token that is shown, and puts it away.
	takeToken := func() string {
		page.Await(`//button[.="Done"]`)
		token := browser.Eval[string](page.Page, `document.querySelector('.node-tokens code').textContent`)
		page.Click(`//button[.="Done"]`)
		if strings.Contains(page.HTML(), token) {
			t.Error("the token is still on the page")
		}
		return token
	}
	page.Await(`//p[.="No node has joined"]`)
	page.Click(`//button[.="Add a node"]`)
	page.Type(`//input[@name="node"]`, "laptop")
	page.Type(`//input[@name="agent"]`, `a=exec:echo '$HOME'`)
	page.Click(`//button[.="Issue"]`)
	page.Await(`//code[contains(., "agora node --server")]`)
	check.Contains(t, browser.Eval[string](page.Page, `document.querySelector('.node-tokens').textContent`),
		"agora node --server "+s.URL+` --id laptop --agent 'a=exec:echo '\''$HOME'\'''`)
	page.Shot("nodes-join")
	first := s.Connect(takeToken())

	beat := testkit.Heartbeat("laptop", "coder", "reviewer")
	beat.Agents[0].DisplayName, beat.Agents[1].Capabilities = markup, []string{"go", "review"}
	beat.Capacity.MaxConcurrent, beat.Workspaces, beat.ExclusiveWorkspaces = 4, []string{"shop", "docs"}, []string{"shop"}
	beat.Bots = []agora.Bot{{Provider: "discord", BotRef: "shop-bot", AgentRef: "coder", Connected: true}}
	check.Must(first.NodeHeartbeat(ctx, beat))
	page.Await(`//tr[contains(., "laptop")][td="Online"]`)
	page.Click(`//button[.="Issue a token"]`)
	page.Type(`//input[@name="client"]`, "editor")
	page.Click(`//button[.="Issue"]`)
	editor := s.Connect(takeToken())
	page.Await(`//tr[contains(., "editor")][td="Active"]`)
	page.Shot("nodes")
	page.Audit()

	check.Must(editor.DispatchCreate(ctx, agora.DispatchCreateParams{Request: agora.Request{Prompt: "p", RuntimeTargetRef: "dsh:laptop:coder"}}))
	d := check.Must(first.DispatchClaim(ctx, agora.DispatchClaimParams{NodeID: "laptop", InstanceID: beat.InstanceID})).Dispatch
	check.Must(first.DispatchComplete(ctx, agora.DispatchCompleteParams{
		Fence: d.Fence(), Outcome: testkit.Answer("ok"), DeliveryPayload: agora.ObjectOf(map[string]string{"text": "The export is done."}),
	}))
	delivery := check.Must(first.DeliveryClaim(ctx, agora.DeliveryClaimParams{NodeID: "laptop", InstanceID: beat.InstanceID})).Delivery
	check.Must(first.DeliveryComplete(ctx, agora.DeliveryCompleteParams{Fence: delivery.Fence(), Status: agora.DeliveryFailed, Error: "403 " + markup}))
	page.show("outbox")
	page.showsAsText(`//tr[td="Failed"]`)
	page.Shot("outbox")
	page.Audit()
	page.Click(`//button[.="Retry"]`)
	page.Await(`//tr[td="Queued"]`)

	page.show("nodes/laptop")
	page.showsAsText(`//h3`)
	page.Click(`//main//button[.="Rotate"]`)
	page.Click(`//dialog//button[.="Rotate"]`)
	second := s.Connect(takeToken())
	page.Click(`//tr[td="Rotated"]//button[.="Revoke"]`)
	page.Click(`//dialog//button[.="Revoke"]`)
	page.Await(`//tr[td="Revoked"]`)
	if _, err := first.NodeHeartbeat(ctx, beat); err == nil {
		t.Error("a revoked token works")
	}
	check.Must(second.NodeHeartbeat(ctx, beat))
	page.Shot("node")
	page.Audit()
	page.Click(`//main//button[.="Remove node"]`)
	page.Click(`//dialog//button[.="Remove node"]`)
	page.Await(`//main[contains(., "it was removed")][count(.//tr[td="Revoked"])=2]`)
	if _, err := second.NodeHeartbeat(ctx, beat); err == nil {
		t.Error("a removed node joined again")
	}
}
