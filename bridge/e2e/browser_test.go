//go:build unix

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/agora/agora/pkg/testkit/dsh"
	"github.com/agora/agora/pkg/testkit/proc"
)

// page is DSH's web app in headless Chromium. Elements are named by XPath.
type page struct {
	t   *testing.T
	ctx context.Context
}

func openPage(t *testing.T, web *dsh.Web) page {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.WindowSize(1200, 1300),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("lang", "en-US"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.StartTimeout(proc.Patience))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)

	p := page{t, ctx}
	t.Cleanup(func() {
		if t.Failed() {
			p.screenshot("failure.png")
		}
	})
	p.do(chromedp.Navigate(web.URL))
	return p
}

func (p page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

// on waits until the element exists, and runs script on it as "it".
func (p page) on(xpath, script string) {
	p.t.Helper()
	eventually(p.t, "the page has "+xpath, func() bool {
		found, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool](fmt.Sprintf(`{
			const it = document.evaluate(%q, document, null, XPathResult.FIRST_ORDERED_NODE_TYPE).singleNodeValue
			if (it) { %s }
			Boolean(it)
		}`, xpath, script)))
		if err != nil {
			p.t.Fatal(err)
		}
		return found
	})
}

func (p page) await(xpath string) { p.t.Helper(); p.on(xpath, "") }
func (p page) click(xpath string) { p.t.Helper(); p.on(xpath+"[not(@disabled)]", "it.click()") }

func (p page) fill(key, text string) {
	p.t.Helper()
	p.on(row(key)+"//*[@name][not(@disabled)]", "it.focus(); it.select?.()")
	p.do(chromedp.KeyEvent(text))
}

func (p page) save() {
	p.t.Helper()
	p.click(`//*[@class="bridge-card"]//button[.="Save"]`)
}

// screenshot is kept when the test runs with -artifacts.
func (p page) screenshot(name string) {
	if err := os.WriteFile(filepath.Join(p.t.ArtifactDir(), name), must(chromedp.Run(p.ctx, chromedp.CaptureScreenshot())), 0o600); err != nil {
		p.t.Error(err)
	}
}

func row(key string) string { return fmt.Sprintf(`//*[@data-key=%q]`, key) }

func testCardAndPanel(t *testing.T, web *dsh.Web) {
	p := openPage(t, web)
	p.click(`//button[.="Continue"]`)
	p.click(`//button[.="Settings"]`)
	p.click(`//button[.="Fixture page"]`)
	p.await(`//*[@id="fixture-panel"][.="Hello from Go"]`)

	p.click(`//button[.="Plugins"]`)
	p.click(`//*[@class="bridge-card"]//summary`)
	p.await(row("region") + `[contains(., "Set by FIXTURE_REGION")]//input[@disabled][@value="north"]`)
	p.await(row("token") + `[contains(., "Callers send it as a bearer token.")]`)

	p.fill("port", "<b>")
	p.save()
	p.await(`//*[@role="alert"][.="port: got string, want integer"]`)

	p.fill("port", "7001")
	p.fill("token", "typed-secret")
	p.fill("verbose", "t")
	p.fill("tags", `["x"]`)
	p.save()
	awaitLog(t, web, `Port:7001 Preset:standard Token:typed-secret Region:north Verbose:true Tags:\[x\]`)
	p.await(row("port") + `[contains(., "Overridden")][contains(., "Applies on restart")]`)
	p.await(row("token") + `[contains(., "Overridden")]//input[@value=""]`)
	if html := must(chromedp.Run(p.ctx, chromedp.Evaluate[string]("document.documentElement.outerHTML"))); strings.Contains(html, "-secret") {
		t.Error("the page still holds a secret")
	}

	p.click(row("port") + `//button[.="Clear override"]`)
	p.await(row("port") + `[not(contains(., "Overridden"))][contains(., "Restart DSH to apply")]//input[@value="7000"]`)
	p.on(`//*[@class="bridge-card"]`, "it.scrollIntoView()")
	p.screenshot("card.png")
}
