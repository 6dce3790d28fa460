// Package browser drives a web page in headless Chromium. Elements are named by XPath.
package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

const patience = time.Minute

// Page is an open tab. Its methods fail the test.
type Page struct {
	t   testing.TB
	ctx context.Context
}

// Open loads url in a new browser, or skips the test.
func Open(t testing.TB, url string) Page {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium on PATH")
	}
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.WindowSize(1200, 1300), chromedp.StartTimeout(patience), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("lang", "en-US"))...)
	t.Cleanup(stop)
	p := Page{t: t}
	p.ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	p.Go(url)
	return p
}

func (p Page) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// Go loads another address.
func (p Page) Go(url string) {
	p.t.Helper()
	p.check(chromedp.Do(p.ctx, chromedp.Navigate(url)))
}

// Resize sets the size of the viewport.
func (p Page) Resize(width, height int64) {
	p.t.Helper()
	p.check(chromedp.Do(p.ctx, chromedp.EmulateViewport(width, height)))
}

// when waits until the element exists, and then runs a statement on it as "it".
// The statement may return false to be tried again.
func (p Page) when(xpath, statement string) {
	p.t.Helper()
	script := fmt.Sprintf(`(it => { if (it) { %s }; return it !== null })(document.evaluate(%q, document, null, 9).singleNodeValue)`, statement, xpath)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		found, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool](script))
		if p.check(err); found {
			return
		}
	}
	p.t.Fatalf("the page never had %s", xpath)
}

// Await waits until the element exists.
func (p Page) Await(xpath string) {
	p.t.Helper()
	p.when(xpath, "")
}

// usable is the test for what a user can reach. A modal dialog makes the rest of the page inert.
const usable = "[not(@disabled)][not(ancestor-or-self::*[@inert])]"

// Click waits until the element is usable, and clicks it.
func (p Page) Click(xpath string) {
	p.t.Helper()
	p.when(xpath+usable, "it.click()")
}

// Type waits until the input is usable, types over its text, and checks that the
// keys arrived. In a select, text is the start of an option.
func (p Page) Type(xpath, text string) {
	p.t.Helper()
	p.when(xpath+usable, "it.focus(); it.select?.(); if (document.activeElement !== it) return false")
	p.check(chromedp.Do(p.ctx, chromedp.KeyEvent(text)))
	p.when(xpath, fmt.Sprintf(`if (it.options ? !it.value.startsWith(%[1]q) : it.value !== %[1]q) throw new Error('the keys gave "' + it.value + '"')`, text))
}

// HTML returns the document as it is now.
func (p Page) HTML() string {
	p.t.Helper()
	html, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("document.documentElement.outerHTML"))
	p.check(err)
	return html
}

// Screenshot scrolls to an element and saves the window, which is kept when the test runs with -artifacts.
func (p Page) Screenshot(xpath, name string) {
	p.t.Helper()
	p.when(xpath, "it.scrollIntoView()")
	image, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	p.check(err)
	p.check(os.WriteFile(filepath.Join(p.t.ArtifactDir(), name), image, 0o600))
}
