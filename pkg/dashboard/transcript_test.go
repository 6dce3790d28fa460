package dashboard_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/browser"
)

func TestOutputFullOfHTMLAndScriptStaysText(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the page fetched %s", r.URL) }))
	defer elsewhere.Close()
	const script = `<script>window.ran=1</script>`
	hostile := script + strings.ReplaceAll(`<img src=x onerror=window.ran=1><iframe src="URL/frame"></iframe><style>@import "URL/css";</style>
<a href="javascript:window.ran=1">tag</a> [plain](javascript:window.ran=1) [mixed](JaVaScRiPt:window.ran=1) <javascript:window.ran=1>
[data](data:text/html,x) [relative](/api/stats) [no scheme](//localhost/x) ![picture](URL/picture.png) [quote](URL/"onclick="window.ran=1)`, "URL", elsewhere.URL)

	s := startSite(t)
	w := s.Worker("laptop", "coder")
	s.queue(hostile)
	d := w.Claim()
	w.Report(d, says(hostile+"\n\n```"+script+"\n"+hostile+"\n```\n"), agora.Event{Type: agora.EventThinking, Text: hostile},
		callsTool("1", script, hostile), toolReturns("1", hostile),
		agora.Event{Type: agora.EventProgress, Progress: &agora.ProgressNote{Phase: script, Message: agora.Optional(hostile)}})
	w.Ask(d, testkit.Question(hostile, script), "")
	page := s.open(agora.RoleAdmin, "dispatches")
	staysText := func(places ...string) {
		t.Helper()
		for _, place := range places {
			page.Await(fmt.Sprintf(`%s[contains(., %q)]`, place, script))
		}
		faults := browser.Eval[[]string](page.Page, fmt.Sprintf(`[
			...[...document.querySelectorAll('main :is(script, img, iframe, style, [onerror], [onclick])')].map((it) => it.outerHTML),
			...[...document.querySelectorAll('main a')].filter((a) => !a.href.startsWith(%q) && !(a.href.startsWith(%q) && a.rel === 'noopener noreferrer')).map((a) => a.outerHTML),
			...performance.getEntriesByType('resource').map(({name}) => name).filter((name) => new URL(name).origin !== location.origin),
			...(window.ran ? ['a script ran'] : []),
		]`, page.home, elsewhere.URL+"/"))
		if len(faults) > 0 {
			t.Errorf("output did not stay text: %q", faults)
		}
	}
	staysText(`//td`)
	page.show("dispatches/" + d.ID)
	staysText(`//h1`, `//legend`, `//section[header/h2="Progress"]`)

	outcome := testkit.Answer("The end. " + hostile)
	outcome.Status, outcome.Error, outcome.Failure = agora.Failed, agora.Optional(hostile), &agora.Failure{Reason: "odd", Remedy: hostile}
	outcome.ResultEnvelope.Claims = []agora.Claim{{ID: "c", Statement: hostile, EvidenceIDs: []string{"e1", "e2"}}}
	outcome.ResultEnvelope.Evidence = []agora.Evidence{
		{ID: "e1", Kind: "url", Label: script, URI: "javascript:window.ran=1"}, {ID: "e2", Kind: "url", URI: elsewhere.URL + "/evidence"},
	}
	w.Finish(d, outcome)
	page.Await(`//p[starts-with(., "The end.")]`)
	page.Await(`//*[@class="evidence"][count(.//a)=1][contains(., "javascript:window.ran=1")]`)
	browser.Eval[bool](page.Page, `document.querySelectorAll('main details').forEach((it) => { it.open = true }), true`)
	staysText(`//details[summary="The whole prompt"]//p`, `//*[@class="transcript-rows"]/*[@class="markdown"]/p`, `//*[@class="transcript-thinking"]//p`,
		`//*[@class="transcript-tool"]//div[div/span="Input"]/pre`, `//*[@class="transcript-tool"]//div[div/span="Result"]/pre`, `//*[@class="transcript-ask"]//p`,
		`//section[header/h2="odd"]//pre`, `//section[header/h2="odd"]//p`, `//*[@class="claim-head"]`, `//*[@class="evidence"]`)
	page.Await(`//a[.="picture"]`)
	page.Shot("dispatch-hostile")
}

// The benchmark times a transcript of 50,000 events.
func TestALongTranscriptKeepsASmallPageAndTheReadersPlace(t *testing.T) {
	const events, scroller = 10_000, `document.querySelector('.transcript-scroller')`
	s := startSite(t)
	w := s.Worker("laptop", "coder")
	page := s.open(agora.RoleAdmin, "dispatches")
	// watch opens a dispatch whose log has the events for each number.
	watch := func(event func(n int) agora.Event) agora.Dispatch {
		s.queue("Work at length")
		d, all := w.Claim(), make([]agora.Event, events)
		for n := range all {
			all[n] = event(n)
		}
		for batch := range slices.Chunk(all, 1000) {
			w.Report(d, batch...)
		}
		page.show("dispatches/" + d.ID)
		return d
	}
	atEndOfASmallPage := func() {
		t.Helper()
		page.Until(`(it => it.scrollHeight - it.scrollTop - it.clientHeight < 2)(` + scroller + `)`)
		if n := browser.Eval[int](page.Page, `document.querySelectorAll('main *').length`); n > 5000 {
			t.Errorf("the page has %d elements", n)
		}
	}

	// The second page of the log is held back, to see the end before the whole has been read.
	browser.Eval[bool](page.Page, `(send => {
		const held = new Promise((resolve) => { window.release = resolve })
		window.fetch = async (url, call) => (String(url).includes('/log?after=5000&') && await held, send(url, call))
		return true
	})(fetch)`)
	const reading = `//p[contains(@class, "transcript-placeholder")]`
	d := watch(func(n int) agora.Event {
		if id := strconv.Itoa(n / 2); n%2 == 0 {
			return callsTool(id, "read", `{"path":"file `+id+`"}`)
		}
		return toolReturns(strconv.Itoa(n/2), "contents")
	})
	page.Await(`//summary[span="file 4999"]`)
	page.Await(reading)
	browser.Eval[bool](page.Page, `release(), true`)
	w.Report(d, says("Followed."))
	page.Await(`//p[.="Followed."]`)
	atEndOfASmallPage()

	// The row at the top of the stretch stays where it is while earlier ones are drawn, and while later ones arrive.
	browser.Eval[bool](page.Page, `(it => {
		it.scrollTop = 0
		window.first = it.querySelector('summary')
		window.offset = () => Math.round(first.getBoundingClientRect().top - it.getBoundingClientRect().top)
		window.was = offset()
		return true
	})(`+scroller+`)`)
	page.Until(scroller + `.querySelector('summary') !== first`)
	w.Report(d, callsTool("last", "read", "one more"), agora.Event{Type: agora.EventProgress, Progress: &agora.ProgressNote{Phase: "later"}})
	page.Await(`//strong[.="later"]`)
	page.Until(`first.isConnected && Math.abs(offset() - was) <= 1`)
	page.Click(`//button[.="↑ Start"][not(@hidden)]`)
	page.Await(`//summary[span="file 0"]`)
	page.Click(`//button[.="↓ Latest"][not(@hidden)]`)
	page.Await(`//summary[span="one more"]`)
	atEndOfASmallPage()

	d = watch(func(n int) agora.Event { return says(fmt.Sprintf("word %d of one endless paragraph, ", n)) })
	page.Await(`//p[contains(., "word 9999 of")]`)
	page.Gone(reading)
	browser.Eval[bool](page.Page, `getSelection().setBaseAndExtent(...(it => [it, 0, it, 3])(document.querySelector('.transcript .markdown:last-child p').firstChild)), true`)
	w.Report(d, says("and more"))
	page.Await(`//p[contains(., "and more")]`)
	page.Until(`String(getSelection()).length === 3 && ` + scroller + `.textContent.length < 100000`)
	atEndOfASmallPage()
}
