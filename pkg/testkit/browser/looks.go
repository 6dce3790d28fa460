package browser

import (
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/agora/agora/pkg/testkit/check"
)

const wide, narrow, height = 1280, 380, 800

// Prefer sets the colour scheme that the browser asks for: "light" or "dark".
func (p Page) Prefer(scheme string) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
		{Name: "prefers-color-scheme", Value: scheme}, {Name: "prefers-reduced-motion", Value: "reduce"},
	}})
	check.OK(p.t, err)
}

// look runs see at a width and in a colour scheme, and leaves the page wide and light.
func (p Page) look(width int64, scheme string, see func()) {
	p.t.Helper()
	p.Resize(width, height)
	p.Prefer(scheme)
	see()
	p.Resize(wide, height)
	p.Prefer("light")
}

// Shot fails the test if the page scrolls sideways on a phone. If AGORA_TEST_SHOTS names
// a folder, it saves the whole page there as NAME-{wide,narrow}-{light,dark}.png.
func (p Page) Shot(name string) {
	p.t.Helper()
	p.look(narrow, "light", func() {
		if width := Eval[int](p, "document.documentElement.scrollWidth"); width > narrow {
			p.t.Errorf("%s is %d px wide in a window of %d", name, width, narrow)
		}
	})
	folder := os.Getenv("AGORA_TEST_SHOTS")
	if folder == "" {
		return
	}
	check.OK(p.t, os.MkdirAll(folder, 0o700))
	for size, width := range map[string]int64{"wide": wide, "narrow": narrow} {
		for _, scheme := range []string{"light", "dark"} {
			p.look(width, scheme, func() {
				p.Resize(width, min(Eval[int64](p, "document.documentElement.scrollHeight"), 4*height))
				image, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
				check.OK(p.t, err)
				check.OK(p.t, os.WriteFile(filepath.Join(folder, name+"-"+size+"-"+scheme+".png"), image, 0o600))
			})
		}
	}
}

const audit = `axe.run({preload: false, resultTypes: ['violations']}).then(({violations}) => violations
	.filter(({impact}) => impact === 'serious' || impact === 'critical')
	.flatMap(({id, nodes}) => nodes.slice(0, 3).map((node) => id + ': ' + node.html.slice(0, 200) + '\n' + node.failureSummary)))`

// Audit fails the test on any serious or critical finding of axe-core, with the page wide and light, and
// then narrow and dark. Without the packages of testdata/peers it does nothing; [Page.NeedAxe] reports that.
func (p Page) Audit() {
	p.t.Helper()
	if os.Getenv(peersVariable) == "" {
		return
	}
	if !Eval[bool](p, "'axe' in window") {
		source, err := os.ReadFile(filepath.Join(os.Getenv(peersVariable), "node_modules", "axe-core", "axe.min.js"))
		check.OK(p.t, err)
		Eval[bool](p, string(source)+";true")
	}
	for scheme, width := range map[string]int64{"light": wide, "dark": narrow} {
		p.look(width, scheme, func() {
			for _, finding := range Eval[[]string](p, audit) {
				p.t.Errorf("axe-core, %s at %d px, on %s: %s", scheme, width, Eval[string](p, "location.pathname"), finding)
			}
		})
	}
}

const peersVariable = "AGORA_TEST_PEERS"

// NeedAxe skips the test if [Page.Audit] would do nothing.
func (p Page) NeedAxe() {
	p.t.Helper()
	check.Env(p.t, peersVariable, "a folder where testdata/peers is installed with npm ci")
}
