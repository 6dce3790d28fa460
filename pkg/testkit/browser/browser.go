// Package browser drives a web page in headless Chromium. Elements are named by XPath.
package browser

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/agora/agora/pkg/testkit/check"
)

const patience = time.Minute

// Page is an open tab. Its methods fail the test.
type Page struct {
	t   testing.TB
	ctx context.Context
	// root is the JavaScript for the node that XPaths start from, if that is not the document.
	root string
}

// Shadow returns the page with its XPaths inside the shadow root of the element that a CSS selector names.
func (p Page) Shadow(selector string) Page {
	p.root = fmt.Sprintf("document.querySelector(%q)?.shadowRoot?.lastElementChild", selector)
	return p
}

// Go loads another address.
func (p Page) Go(url string) {
	p.t.Helper()
	check.OK(p.t, chromedp.Do(p.ctx, chromedp.Navigate(url)))
}

// Resize sets the size of the viewport.
func (p Page) Resize(width, height int64) {
	p.t.Helper()
	check.OK(p.t, chromedp.Do(p.ctx, chromedp.EmulateViewport(width, height)))
}

// when waits until the element exists, and then runs a statement on it as "it".
// The statement may return false to be tried again.
func (p Page) when(xpath, statement string) {
	p.t.Helper()
	script := fmt.Sprintf(`(it => { if (it) { %s }; return it !== null })((root => root ? document.evaluate(%q, root, null, 9).singleNodeValue : null)(%s))`,
		statement, xpath, cmp.Or(p.root, "document"))
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		found, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool](script))
		if check.OK(p.t, err); found {
			return
		}
		if p.t.Failed() {
			break // what it waits for is unlikely to come
		}
	}
	p.t.Fatalf("the page never had %s %s; it says:\n%.3000s", xpath, statement, Eval[string](p, "("+cmp.Or(p.root, "null")+" ?? document.body).innerText"))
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
	p.when(xpath+usable, "it.focus(); it.select?.(); if (it.getRootNode().activeElement !== it) return false")
	check.OK(p.t, chromedp.Do(p.ctx, chromedp.KeyEvent(text)))
	p.when(xpath, fmt.Sprintf(`if (it.options ? !it.value.startsWith(%[1]q) : it.value !== %[1]q) throw new Error('the keys gave "' + it.value + '"')`, text))
}

// Press sends keys to whatever has the focus.
func (p Page) Press(keys string) {
	p.t.Helper()
	check.OK(p.t, chromedp.Do(p.ctx, chromedp.KeyEvent(keys)))
}

// Until waits until a JavaScript expression is true.
func (p Page) Until(expression string) {
	p.t.Helper()
	p.when("/*", "if (!("+expression+")) return false")
}

// Gone waits until the element does not exist.
func (p Page) Gone(xpath string) {
	p.t.Helper()
	p.Await("/*[not(" + xpath + ")]")
}

// Eval returns the value of a JavaScript expression, or of its promise.
func Eval[T any](p Page, expression string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	check.OK(p.t, err)
	return value
}

// HTML returns the document as it is now.
func (p Page) HTML() string {
	p.t.Helper()
	return Eval[string](p, "document.documentElement.outerHTML")
}

// Screenshot scrolls to an element and saves the window, which is kept when the test runs with -artifacts.
func (p Page) Screenshot(xpath, name string) {
	p.t.Helper()
	p.when(xpath, "it.scrollIntoView()")
	image, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	check.OK(p.t, err)
	check.OK(p.t, os.WriteFile(filepath.Join(p.t.ArtifactDir(), name), image, 0o600))
}
