// Package dashboard is the web UI. It serves only its embedded files, which hold
// no data: the page signs in and does all else through REST.
package dashboard

import (
	"bytes"
	_ "embed"
	"html/template"
	"net/http"
	"path"
	"strings"
	"time"
)

// Path is where [Handler] must be mounted.
const Path = "/dashboard/"

var (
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
	if folder, file, _ := strings.Cut(name, "/"); strings.HasPrefix(folder, "assets") && file != "" {
		serveAsset(w, r, folder, file)
		return
	}
	header.Set("Content-Type", "text/html; charset=utf-8")
	// Links are relative, since a proxy may put the server under a prefix. Every module is
	// preloaded: none waits for its importer, and any page opens while the server is away.
	b := loadBundle()
	_ = page.Execute(w, map[string]any{ // a peer that has gone needs no answer
		"Assets":  "./" + strings.Repeat("../", strings.Count(name, "/")) + "assets-" + b.version,
		"Modules": b.modules,
	})
}

// contentTypes does not depend on the machine's own table, which may call a script plain text.
var contentTypes = map[string]string{".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml"}

// serveAsset answers for any version's folder, as replicas may differ during an upgrade, but lets only its own be kept.
func serveAsset(w http.ResponseWriter, r *http.Request, folder, name string) {
	b, header := loadBundle(), w.Header()
	file, ok := b.files[name]
	if !ok {
		http.NotFound(w, r)
		return
	}
	if folder == "assets-"+b.version {
		header.Set("Cache-Control", "max-age=31536000, immutable")
	}
	header.Set("Content-Type", contentTypes[path.Ext(name)])
	header.Set("ETag", `W/"`+b.version+`"`)
	header.Set("Vary", "Accept-Encoding")
	content := file.plain
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		header.Set("Content-Encoding", "gzip")
		content = file.gzipped()
	}
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
