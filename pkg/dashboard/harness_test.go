package dashboard_test

import (
	"fmt"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/dashboard"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/browser"
	"github.com/agora/agora/pkg/testkit/check"
)

// A journey through the dashboard reads:
//
//	s := startSite(t)
//	w := s.Worker("laptop", "coder")
//	page := s.open(agora.RoleAdmin, "nodes")
//	page.Click(`//a[.="laptop"]`)
//	page.Await(`//h1[.="laptop"]`)
//	page.Shot("node")
//	page.Audit()
//
// To see the pages, set AGORA_TEST_SHOTS to a folder.

var chromium browser.Chromium

func TestMain(m *testing.M) {
	defer chromium.Close()
	m.Run()
}

// site is a real store that serves the dashboard.
type site struct {
	*testkit.Store
	t testing.TB
}

func startSite(t testing.TB) site {
	t.Helper()
	s := site{testkit.StartStore(t), t}
	s.Server.Handle(dashboard.Path, dashboard.Handler())
	return s
}

// Start ends an outage.
func (s site) Start() {
	s.t.Helper()
	s.Store.Start()
	s.Server.Handle(dashboard.Path, dashboard.Handler())
}

// queue sends work to the default agent.
func (s site) queue(prompt string) {
	check.Must(s.Admin().DispatchCreate(s.t.Context(), agora.DispatchCreateParams{Request: agora.Request{Prompt: prompt}}))
}

// tab is a browser on a site. A place is an address below the dashboard's, such as "nodes/laptop".
type tab struct {
	browser.Page
	home string
}

// visit opens a place with nobody signed in.
func (s site) visit(place string) tab {
	s.t.Helper()
	page := tab{chromium.Tab(s.t), s.URL + dashboard.Path}
	page.Go(page.home + place)
	return page
}

// open opens a place, signed in as the role's user, who is named after it.
func (s site) open(role agora.Role, place string) tab {
	s.t.Helper()
	s.AddUser(role)
	page := s.visit(place)
	page.signIn(role)
	return page
}

func (p tab) signIn(role agora.Role) {
	p.Await(`//h1[.="Sign in"]`)
	browser.Eval[bool](p.Page, fmt.Sprintf(`(form => { form.username.value = %q; form.password.value = %q; form.requestSubmit(); return true })(document.forms[0])`,
		role, testkit.Password))
	p.Await(`//header[@class="sidebar"]`)
}

// show goes to a place as the back button would, which is much quicker than loading it.
func (p tab) show(place string) {
	browser.Eval[bool](p.Page, fmt.Sprintf(`history.pushState(null, '', %q), dispatchEvent(new PopStateEvent('popstate'))`, p.home+place))
}

// at waits until the address is this place.
func (p tab) at(place string) { p.Until(fmt.Sprintf("location.href === %q", p.home+place)) }

// switchLanguage goes from English to Chinese or back, which draws the page anew.
func (p tab) switchLanguage() { p.Click(`//button[@name="language"]`) }

// markup is text that a careless page would turn into elements.
const markup = `<img src=x><a href="javascript:void 0">x</a>`

// showsAsText fails unless the element has markup in its text, and the page has made nothing of it.
func (p tab) showsAsText(xpath string) {
	p.Await(fmt.Sprintf(`%s[contains(., '%s')]`, xpath, markup))
	p.Gone(`//main//img | //main//a[starts-with(@href, "javascript:")]`)
}

// loseNextAnswer lets the page's next POST reach the server, and keeps its answer from the page.
const loseNextAnswer = `(real => {
	window.fetch = async (url, options) => {
		const answer = await real(url, options)
		if (options?.method !== 'POST') return answer
		window.fetch = real
		throw new TypeError('Failed to fetch')
	}
	return true
})(window.fetch.bind(window))`
