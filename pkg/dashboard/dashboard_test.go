package dashboard_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/dashboard"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/browser"
)

func TestEveryPathServesAnAssetOrTheApp(t *testing.T) {
	for path, want := range map[string]string{
		"":                  `src="./assets/main.js"`,
		"approvals/ask-1":   `src="./../assets/main.js"`,
		"approvals/a%2Fb/c": `src="./../../assets/main.js"`,
		"assets":            `src="./assets/main.js"`,
		"assets/main.js":    "import ",
	} {
		got := httptest.NewRecorder()
		dashboard.Handler().ServeHTTP(got, httptest.NewRequest(http.MethodGet, dashboard.Path+path, nil))
		if policy := got.Header().Get("Content-Security-Policy"); !strings.Contains(got.Body.String(), want) ||
			!strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%q = %d with the policy %q:\n%s", path, got.Code, policy, got.Body)
		}
	}
}

func TestAPersonSignsInAndReleasesTheWorker(t *testing.T) {
	s := testkit.StartStore(t)
	s.Server.Handle(dashboard.Path, dashboard.Handler())
	w := s.Worker("laptop", "coder")
	if _, err := s.Client("editor").DispatchCreate(t.Context(), agora.DispatchCreateParams{Request: agora.Request{Prompt: "p"}}); err != nil {
		t.Fatal(err)
	}
	fence := w.Claim().Fence()
	// ask returns a function that waits, as a node does, until the call is decided.
	ask := func(id string, call agora.ToolCall) func() agora.Ask {
		p := agora.AskOpenParams{Fence: fence, AskID: id, Inquiry: agora.Inquiry{Call: &call}}
		open := func() agora.Ask {
			a, err := w.Service.AskOpen(t.Context(), p)
			if err != nil {
				t.Fatal(err)
			}
			return a
		}
		open()
		p.WaitMS = int(agora.MaxWait.Milliseconds())
		return open
	}
	first := ask("ask-1", agora.ToolCall{Tool: "write", Title: "Write <b>notes</b>",
		Input: `{"path":"notes` + "\u202e" + `txt.sh","path":"b","n":12345678901234567890,"text":"<img src=x>, {a: [ ]}\n\\n \"q\"` + "\u200b\U000e0041" + `"}`})

	page := browser.Open(t, s.URL+dashboard.Path+"approvals/ask-1")
	page.Resize(380, 900)
	page.Screenshot(`//pre[starts-with(., "agora dashboard users add NAME --db ")]`, "first-user.png")
	s.AddUser(agora.RoleMember)
	page.Type(`//input[@name="username"]`, "member")
	page.Type(`//input[@name="password"]`, "not the password")
	page.Click(`//button[.="Sign in"]`)
	page.Screenshot(`//*[@role="alert"][contains(., "password is wrong")]`, "sign-in.png")
	page.Type(`//input[@name="password"]`, testkit.Password)
	page.Click(`//button[.="Sign in"]`)

	page.Await(`//dd[.="Write <b>notes</b>"]`)
	const shown = `{
  "path": "notes<mark title="Invisible characters">U+202E</mark>txt.sh",
  "path": "b",
  "n": 12345678901234567890,
  "text": "&lt;img src=x&gt;, {a: [ ]}\n
    \\n \"q\"<mark title="Invisible characters">U+200B U+E0041</mark>"
}`
	if html := page.HTML(); !strings.Contains(html, shown) {
		t.Errorf("the page does not show the call as text:\n%s", html)
	}
	page.Screenshot(`//header`, "approval.png")
	page.Type(`//input[@name="comment"]`, "fine")
	page.Click(`//button[.="Allow"]`)
	if a := first(); a.Status != agora.AskAllowed || a.DecidedBy != "user:member" || a.Comment != "fine" {
		t.Errorf("the worker got %+v", a)
	}
	page.Await(`//dt[.="Decided by"]/following-sibling::dd[1][.="member"]`)

	page.Go(s.URL + dashboard.Path)
	page.Await(`//p[starts-with(., "Nothing is waiting")]`)
	next := ask("ask-2", agora.ToolCall{Tool: "bash", Reason: "It leaves the sandbox", Input: `{"command":"git push"}`})
	page.Await(`//section[@aria-label="Waiting"]//pre[contains(., "git push")]`)
	page.Resize(1000, 800)
	page.Screenshot(`//header`, "approvals.png")
	page.Click(`//button[.="Deny"]`)
	if a := next(); a.Status != agora.AskDenied {
		t.Errorf("the worker got %+v", a)
	}
	page.Await(`//section[h2]//span[.="Denied"]`)
	page.Click(`//button[.="Sign out"]`)
	page.Await(`//h1[.="Sign in"]`)
}
