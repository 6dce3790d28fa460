package dashboard_test

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/browser"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestTheFirstRunLinkMakesAnAdminWhoFindsTheirWayAround(t *testing.T) {
	s := startSite(t)
	code := check.Must(s.Server.SetupCode(t.Context()))
	page := s.visit("")
	page.Await(`//code[starts-with(., "agora dashboard users add NAME --db ")]`)
	page.Shot("no-users")

	page.Go(page.home + "setup#" + code)
	page.Type(`//input[@name="username"]`, "admin")
	page.at("")
	page.Type(`//input[@name="password"]`, "password")
	page.Type(`//input[@name="again"]`, "passport")
	page.Press(kb.Enter)
	page.Await(`//*[@role="alert"][.="The two passwords differ."]`)
	page.Shot("first-run")
	page.Audit()
	page.Type(`//input[@name="again"]`, "password")
	page.Press(kb.Enter)
	page.Await(`//code[.='agora run "hello"']`)
	page.Shot("overview-empty")

	page.Go(page.home + "no/such/page")
	page.Await(`//h1[.="Not found"]`)
	page.Press(kb.Tab)
	page.Until(`document.activeElement.textContent === 'Skip to content'`)
	page.Press(kb.Enter + kb.Tab + kb.Enter) // the page's one link
	page.at("")
	page.Until(`document.activeElement.tagName === 'MAIN' && document.title === 'Overview · Agora'`)
	browser.Eval[bool](page.Page, "history.back(), true")
	page.Await(`//h1[.="Not found"]`)

	const dark = `getComputedStyle(document.querySelector('.agora')).backgroundColor === 'rgb(15, 16, 19)'`
	page.Prefer("dark")
	page.Until(dark)
	page.Click(`//button[@name="theme"]`)
	page.switchLanguage()
	page.Go(page.home)
	page.Await(`//*[@lang="zh-Hans"]//h1[.="概览"]`)
	page.Until("!(" + dark + ")")
	page.Click(`//button[@name="sign-out"]`)
	page.Await(`//form[h1="登录"][not(div[contains(@class, "notice")])]`)
	page.NeedAxe()
}

func TestAPageCatchesUpAfterAnOutageAHiddenSpellAndAnExpiredSession(t *testing.T) {
	s := startSite(t)
	s.Worker("laptop", "coder")
	s.AddUser(agora.RoleMember)
	page := s.visit("?step=5")
	page.Type(`//input[@name="username"]`, "member")
	page.Type(`//input[@name="password"]`, "wrong")
	page.Press(kb.Enter)
	page.Await(`//*[@role="alert"][contains(., "password is wrong")]`)
	page.Shot("sign-in")
	page.Audit()
	page.signIn(agora.RoleMember)
	page.Await(`//button[@aria-pressed="true"][.="4 h"]`)

	s.Stop()
	page.Await(`//*[@role="status"][starts-with(., "Connection lost")]`)
	page.Shot("offline")
	s.Start()
	s.queue("after the restart")
	page.Await(`//a[.="after the restart"]`)
	page.Gone(`//*[starts-with(., "Connection lost")]`)

	// A headless tab is never hidden, so the page is told that it is.
	browser.Eval[bool](page.Page, `window.polls = 0; window.hiding = false; Object.defineProperty(document, 'hidden', {get: () => hiding})
		window.fetch = (real => (url, init) => String(url).includes('/changes') ? (polls++, window.poll = init.signal, real(url, init).finally(() => polls--)) : real(url, init))(fetch)
		document.dispatchEvent(new Event('visibilitychange'))`)
	page.Until(`polls === 1 && (hiding = true, document.dispatchEvent(new Event('visibilitychange')), window.freed = poll.aborted, true)`)
	if !browser.Eval[bool](page.Page, "freed") {
		t.Error("a hidden tab kept its long request")
	}
	page.Until("polls === 0")
	s.queue("while hidden")
	browser.Eval[bool](page.Page, `hiding = false, document.dispatchEvent(new Event('visibilitychange'))`)
	page.Await(`//a[.="while hidden"]`)

	page.show("dispatches/new")
	page.Type(`//textarea`, "a draft")
	s.Advance(25 * time.Hour)
	page.Await(`//*[starts-with(., "Your session has ended")]`)
	page.signIn(agora.RoleMember)
	page.at("dispatches/new")
	page.Until(`document.querySelector('textarea').value === 'a draft'`)
}

func TestARedrawLeavesAloneWhatTheViewerIsDoing(t *testing.T) {
	page := startSite(t).visit("")
	page.Await(`//h1`)
	disturbed := browser.Eval[[]string](page.Page, `import(document.querySelector('script').src.replace('main.js', 'dom.js')).then(({el, keep, patch}) => {
		const root = document.body.appendChild(el('div')), own = el('p', {}, 'its own')
		let clicked
		const draw = (keys, text) => patch(root, el('p', {}, text), el('div', {}, keep(own)), keys.map((key) =>
			el('details', {key, id: key, onclick: () => { clicked = text }}, el('input', {value: 'drawn'}))))
		draw(['a', 'b', 'c'], 'one')
		const row = root.querySelector('#a'), input = row.firstChild
		const selected = new Range()
		selected.selectNodeContents(root.firstChild.firstChild)
		row.open = true
		input.value = 'typed'
		input.focus()
		draw(['d', 'c', 'a'], 'one more')
		row.click()
		return Object.entries({
			order: [...root.querySelectorAll('details')].map(({id}) => id).join('') === 'dca',
			text: root.textContent === 'one moreits own', selection: String(selected) === 'one', kept: root.children[1].firstChild === own,
			focus: document.activeElement === input, typed: input.value === 'typed', open: row.open, handler: clicked === 'one more',
		}).flatMap(([name, fine]) => fine ? [] : name)
	})`)
	if len(disturbed) > 0 {
		t.Errorf("a redraw got these wrong: %q", disturbed)
	}
}
