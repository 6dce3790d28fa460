package browser

import (
	"context"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/agora/agora/pkg/testkit/check"
)

// Chromium is a browser that tests share. The zero value starts with its first tab.
type Chromium struct {
	once sync.Once
	ctx  context.Context
	stop func()
	err  error
}

// Open loads url in a new browser, or skips the test.
func Open(t testing.TB, url string) Page {
	t.Helper()
	var c Chromium
	t.Cleanup(c.Close)
	p := Page{t: t, ctx: c.start(t)}
	p.Go(url)
	return p
}

func (c *Chromium) start(t testing.TB) context.Context {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium on PATH")
	}
	c.once.Do(func() {
		allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
			chromedp.ExecPath(program), chromedp.WindowSize(1200, 1300), chromedp.StartTimeout(patience), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
			chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("lang", "en-US"))...)
		ctx, stop := chromedp.NewContext(allocator)
		c.ctx, c.stop = ctx, func() { stop(); stopAllocator() }
		c.err = chromedp.Do(ctx)
	})
	check.OK(t, c.err)
	return c.ctx
}

// Close ends the browser, if it was started.
func (c *Chromium) Close() {
	if c.stop != nil {
		c.stop()
	}
}

// Tab opens an empty tab with cookies and storage of its own, or skips the test. An uncaught
// exception, an error on the console or a breach of the content policy fails the test.
func (c *Chromium) Tab(t testing.TB) Page {
	t.Helper()
	ctx, stop := chromedp.NewContext(c.start(t), chromedp.WithNewBrowserContext())
	p := Page{t: t, ctx: ctx}
	var mu sync.Mutex
	open := true
	t.Cleanup(func() {
		mu.Lock()
		open = false
		mu.Unlock()
		stop()
	})
	check.OK(p.t, chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		if problem := problemIn(event); problem != "" && open {
			t.Errorf("in the browser: %s", problem)
		}
	}))
	_, err := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	check.OK(p.t, err)
	p.Resize(wide, height)
	return p
}

func problemIn(event any) string {
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		if thrown := e.ExceptionDetails.Exception; thrown != nil {
			return thrown.Description + " " + e.ExceptionDetails.URL
		}
		return e.ExceptionDetails.Text
	case *runtime.EventConsoleAPICalled:
		if e.Type == "error" && len(e.Args) > 0 {
			return "console.error: " + e.Args[0].Description + string(e.Args[0].Value)
		}
	case *log.EventEntryAdded:
		// A refused request is logged too, and is the page's to handle.
		if e.Entry.Level == "error" && e.Entry.Source != "network" {
			return e.Entry.Text
		}
	}
	return ""
}
