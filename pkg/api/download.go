package api

import (
	"cmp"
	"mime"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/httpx"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/service"
)

// serveArtifact sends an uploader's bytes from the dashboard's own origin, so a
// browser must save them, and never show or run them.
func serveArtifact(w http.ResponseWriter, r *http.Request, spec *route.Spec, caller *hub.Caller) error {
	var p agora.IDParams
	if err := spec.Bind(r, &p); err != nil {
		return err
	}
	content, err := service.For(caller).ArtifactContent(r.Context(), p)
	if err != nil {
		return err
	}
	header := w.Header()
	header.Set("Content-Type", inertMediaType(content.Artifact.MediaType))
	header.Set("Content-Length", strconv.Itoa(len(content.Bytes)))
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": safeFileName(content.Artifact.Name)}))
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cache-Control", "no-store, no-transform")
	httpx.LimitWrite(w, len(content.Bytes))
	_, _ = w.Write(content.Bytes) // a peer that has gone needs no answer
	return nil
}

// A page that loads a script or a style sheet ignores its disposition and its policy.
var loadable = regexp.MustCompile(`/(x-)?(java|ecma|j|live)script|^text/css$`)

func inertMediaType(given string) string {
	mediaType, params, err := mime.ParseMediaType(given)
	if err != nil || !strings.Contains(mediaType, "/") || loadable.MatchString(mediaType) {
		return "application/octet-stream"
	}
	return mime.FormatMediaType(mediaType, params)
}

// safeFileName returns a name that is not a path, a hidden file or an option, and
// that cannot disguise its extension.
func safeFileName(name string) string {
	const maxBytes = 200
	name = strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.L, unicode.M, unicode.N) || strings.ContainsRune(" .-+()", r) {
			return r
		}
		return '_'
	}, name[strings.LastIndexAny(name, `/\`)+1:])
	return cmp.Or(strings.Trim(agora.Clip(name, maxBytes), " .-"), "artifact")
}
