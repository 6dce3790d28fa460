// Package dashboard is the web UI. It serves only its embedded files, which hold
// no data: the page signs in and does all else through REST.
package dashboard

import (
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"strings"
)

// Path is where [Handler] must be mounted.
const Path = "/dashboard/"

var (
	//go:embed assets
	assets embed.FS
	//go:embed index.html
	index string
	page  = template.Must(template.New("index").Parse(index))
)

// Agents' text is on these pages. Trusted types make the browser refuse to parse any string as HTML.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Handler serves the assets, and the app at every other path.
func Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+Path, serve)
	return mux
}

func serve(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Frame-Options", "DENY")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-cache")

	name := strings.TrimPrefix(r.URL.EscapedPath(), Path)
	if info, err := fs.Stat(assets, name); err == nil && !info.IsDir() {
		http.ServeFileFS(w, r, assets, name)
		return
	}
	header.Set("Content-Type", "text/html; charset=utf-8")
	// Links are relative, since a proxy may put the server under a prefix.
	_ = page.Execute(w, "./"+strings.Repeat("../", strings.Count(name, "/"))) // a peer that has gone needs no answer
}
