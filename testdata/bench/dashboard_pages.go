package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/agora/agora/pkg/agora"
)

// timedPage has content once an element matches first, and is loaded once that
// element's parent also holds the text last, and no log is still being read.
type timedPage struct{ name, path, first, last string }

// stopwatch runs before a page's own scripts. It looks once a frame, and goes on
// listening for long tasks for a moment after the page has loaded.
const stopwatch = `window.timed = new Promise((resolve, reject) => {
	let first = 0, longest = 0
	setTimeout(() => reject(new Error('the page did not load, and says: ' + document.body.innerText.slice(-500))), 30000)
	new PerformanceObserver((list) => { for (const task of list.getEntries()) longest = Math.max(longest, task.duration) }).observe({ type: 'longtask' })
	requestAnimationFrame(function look() {
		const element = document.querySelector(%q), now = performance.now()
		if (element) first ||= now
		if (element?.parentNode.textContent.includes(%q) && !document.querySelector('.transcript-placeholder')) setTimeout(() => resolve([first, now, longest]), 500)
		else requestAnimationFrame(look)
	})
})`

// timePages loads each page in a new tab with an empty cache, as a person who is signed in.
func timePages(ctx context.Context, s *site, transcript string, runs int) error {
	login := agora.Login{Username: "admin", Password: rand.Text()}
	add := exec.CommandContext(ctx, s.program, "dashboard", "users", "add", login.Username, "--home", s.dir, "--db", s.location)
	add.Stdin = strings.NewReader(login.Password + "\n")
	if out, err := add.CombinedOutput(); err != nil {
		return fmt.Errorf("add a user: %w: %s", err, out)
	}
	ctx, stopAllocator := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.WindowSize(1280, 900), chromedp.StartTimeout(time.Minute), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-component-update", true))...)
	defer stopAllocator()
	ctx, stop := chromedp.NewContext(ctx)
	defer stop()
	if err := chromedp.Do(ctx); err != nil {
		return fmt.Errorf("start Chromium: %w", err)
	}

	fmt.Printf("\n| Page, ms | First content | Fully loaded | Longest task |\n|---|--:|--:|--:|\n")
	for _, p := range []timedPage{
		{fmt.Sprintf("Transcript of %d events", transcriptEvents), "dispatches/" + transcript, ".transcript-rows > *", lastWords},
		{"Dispatches", "dispatches", `a[href*="dispatches/dispatch-"]`, ""},
		{"Overview", "", ".chart", ""},
	} {
		var first, loaded, longest []float64
		for range runs {
			ms, err := p.load(ctx, "http://"+s.server.address, login)
			if err != nil {
				return fmt.Errorf("%s: %w", p.name, err)
			}
			first, loaded, longest = append(first, ms[0]), append(loaded, ms[1]), append(longest, ms[2])
		}
		slices.Sort(first)
		slices.Sort(loaded)
		task := "under 50" // the browser reports no shorter ones
		if worst := slices.Max(longest); worst > 0 {
			task = fmt.Sprintf("%.0f", worst)
		}
		fmt.Printf("| %s | %.0f | %.0f | %s |\n", p.name, first[runs/2], loaded[runs/2], task)
	}
	return nil
}

// load returns the stopwatch's three figures.
func (p timedPage) load(browser context.Context, origin string, login agora.Login) ([]float64, error) {
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	defer closeTab()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, chromedp.Navigate(origin+"/api/health")); err != nil {
		return nil, err
	}
	signIn := fmt.Sprintf(`fetch('/api/dashboard/session/login', { method: 'POST', body: %q }).then((r) => r.ok || Promise.reject(r.status))`, agora.ObjectOf(login))
	if _, err := chromedp.Run(ctx, chromedp.Evaluate[bool](signIn, chromedp.EvalAwaitPromise)); err != nil {
		return nil, fmt.Errorf("sign in: %w", err)
	}
	script := page.AddScriptToEvaluateOnNewDocumentParams{Source: fmt.Sprintf(stopwatch, p.first, p.last)}
	if _, err := chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, script); err != nil {
		return nil, err
	}
	if err := chromedp.Do(ctx, chromedp.Navigate(origin+"/dashboard/"+p.path)); err != nil {
		return nil, err
	}
	return chromedp.Run(ctx, chromedp.Evaluate[[]float64]("window.timed", chromedp.EvalAwaitPromise))
}
