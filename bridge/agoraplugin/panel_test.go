//go:build unix

package agoraplugin_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/browser"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
)

const (
	launchButton = `//button[@aria-label="Agora"]`
	escapeKey    = "\x1b"
)

// It ends the store, so it is the network's last test.
func (n *network) testPanel(t *testing.T) {
	tap := newWiretap(t, n.a.web.URL)
	var chromium browser.Chromium
	t.Cleanup(chromium.Close)
	page := chromium.Tab(t)
	panel := page.Shadow(".agora-app")
	n.a.web.SkipWelcome(t)
	picks(t, n.a.post(t, "session-chat", object{"sourceSessionId": n.a.console.ID}), "@this", "null")
	source := n.chatSession(t)
	source.Prompt(t, "hello")
	n.a.web.Call(t, "session.rename", object{"sessionId": source.ID, "title": "In a chat"})
	// Chromium may keep the launcher's compiled script from a DSH on another port.
	page.Go(n.b.web.URL)
	page.Click(launchButton)
	page.Await(`//dialog/header/a`)
	page.Go(tap.URL)
	page.Click(`//*[text()="Ungrouped"]`)
	page.Click(`//*[text()="In a chat"]`)
	before := browser.Eval[string](page, "location.href + history.length")
	page.Until(`(it => (it.focus(), document.activeElement === it))(document.querySelector(".agora-launch"))`)
	page.Press("\r")
	panel.Await(`//h1[.="Overview"]`)
	page.Await(`//dialog/header/span[contains(., "Chat bridge: connected · This node (node-a): online")]`)

	t.Log("a dispatch is sent, and waits for a decision that the panel cannot make")
	panel.Click(`//nav/a[contains(., "Dispatches")]`)
	panel.Click(`//a[contains(@href, "/dashboard/dispatches/new")]`)
	panel.Type(`//textarea[@name="prompt"]`, dsh.Script(dsh.Escalate("echo from the panel"), dsh.Say("Panel ", "**answered**.")))
	page.Press(escapeKey) // which must not lose the draft
	choose(panel, "target", remote)
	choose(panel, "presentation", "here")
	panel.Click(`//button[@type="submit"]`)
	const link = `//a[@target="_blank"][contains(@href, "/dashboard/approvals/")]`
	panel.Await(link)
	d := n.a.post(t, "dispatches", nil).Get("dispatches.0.id").Str
	ask := n.a.post(t, "dispatch-status", object{"dispatchId": d}).Get("ask")
	panel.Click(`//nav/a[contains(., "Approvals")]`)
	panel.Await(`//main[.//h1[.="Approvals"]][contains(., "echo from the panel")]//a[@target="_blank"][@href="` + ask.Get("url").Str + `"]`)
	panel.Gone(`//main//button[contains(., "Allow") or contains(., "Deny") or contains(., "Approve") or contains(., "Reject")]`)
	page.Shot("panel-approvals")

	t.Log("a person decides in the dashboard, and the answer shows here and in the session's chat")
	panel.Click(`//main//a[contains(@href, "` + d + `")]`)
	_, err := testkit.SignIn(t, n.store.URL, agora.RoleAdmin).AskDecide(t.Context(), agora.AskDecideParams{ID: ask.Get("id").Str, Verdict: agora.Allow})
	check.OK(t, err)
	const answer = `//p[.="Panel answered."]/strong`
	panel.Await(answer)
	picks(t, n.awaitDelivered(t, d), "#.payload.target.[conversation_ref,thread_ref]", `[["general","thread-1"]]`)
	page.Shot("panel-result")
	shown := browser.Eval[string](page, `document.documentElement.getHTML({shadowRoots: [document.querySelector(".agora-app").shadowRoot]})`)

	t.Log("closed, it is silent; opened again, it is where it was, in DSH's language and theme")
	eventually(t, "the feed is held", func() (bool, any) { return tap.calls.Load() > 0, nil })
	page.Press(escapeKey)
	page.Gone(`//dialog`)
	page.Until(`document.activeElement.ariaLabel === "Agora"`)
	browser.Eval[bool](page, `(plain => Boolean(fetch = (to, ...rest) => (window.lastCall = /dsh-agora/.test(to) ? String(to) : window.lastCall, plain(to, ...rest))))(fetch)`)
	n.a.post(t, "create", object{"title": "News that would wake a feed"})
	eventually(t, "the feed has ended", func() (bool, any) { return tap.calls.Load() == 0, tap.calls.Load() })
	n.a.web.Call(t, "settings.update", object{"ns": "locale", "patch": object{"preference": "zh"}})
	page.Until(`document.documentElement.lang.startsWith("zh")`)
	if call := browser.Eval[string](page, `window.lastCall ?? ""`); call != "" {
		t.Errorf("the closed panel called %s", call)
	}
	page.Click(launchButton)
	panel.Await(answer)
	panel.Await(`//nav/a[contains(., "审批")]`)
	n.a.web.Call(t, "settings.update", object{"ns": "ui-theme", "patch": object{"preference": "dark"}})
	page.Until(`getComputedStyle(document.querySelector(".agora-app").shadowRoot.lastElementChild).colorScheme === "dark"`)
	if now := browser.Eval[string](page, "location.href + history.length"); now != before {
		t.Errorf("DSH's address and history went from %s to %s", before, now)
	}

	t.Log("with no server, it says what to do")
	n.store.Kill()
	panel.Await(`//*[@class="connection"]//button`)
	page.Click(`//dialog/header/button`)
	page.Gone(`//dialog`)
	page.Click(launchButton)
	page.Await(`//dialog//*[@role="alert"][contains(., "agora start")]`)

	assertNoTokens(t, page, tap, shown)
}

// choose picks the option of a select that has this value.
func choose(panel browser.Page, name, value string) {
	panel.Await(`//select[@name="` + name + `"]/option[@value="` + value + `"]`)
	browser.Eval[bool](panel, `(it => { it.value = "`+value+`"; return it.dispatchEvent(new Event("change", {bubbles: true})) })(
		document.querySelector(".agora-app").shadowRoot.querySelector("select[name=`+name+`]"))`)
}

var tokenText = regexp.MustCompile(`agora_(admin|client|node)_[\w-]{16}|"claim_token":"[^"]|(?i:authorization: )|the-bot-secret|` + accessToken)

func assertNoTokens(t *testing.T, page browser.Page, tap *wiretap, shown string) {
	traffic := tap.recorded()
	check.Contains(t, traffic, "function agoraLauncher", "export function mount", "101 Switching Protocols", `"claim_token":null`, "**answered**")
	check.Contains(t, shown, "<strong>answered</strong>")
	stored := browser.Eval[string](page, "JSON.stringify([{...localStorage}, {...sessionStorage}, document.cookie])")
	for where, text := range map[string]string{"traffic": traffic, "page": shown, "storage": stored} {
		if found := tokenText.FindString(text); found != "" {
			t.Errorf("the browser's %s holds %s", where, found)
		}
	}
	for _, address := range browser.Eval[[]string](page, `performance.getEntriesByType("resource").map(({name}) => name)`) {
		if !strings.HasPrefix(address, tap.URL+"/") {
			t.Errorf("the page loaded %s, which was not recorded", address)
		}
	}
}
