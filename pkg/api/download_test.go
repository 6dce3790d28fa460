package api

import (
	"mime"
	"strings"
	"testing"
)

// Nothing that an uploader says makes a download a script, a path or a second header.
func FuzzDownload(f *testing.F) {
	for _, seed := range []string{"text/plain; charset=utf-8", "Text/JavaScript", "text/css;a=b", "a/b\r\nX: y", "../.profile", "-rf", "a\u202egnp.exe", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, given string) {
		header := inertMediaType(given)
		if media, _, err := mime.ParseMediaType(header); err != nil || loadable.MatchString(media) || strings.ContainsAny(header, "\r\n") {
			t.Errorf("the media type is %q (%v)", header, err)
		}
		if name := safeFileName(given); strings.ContainsAny(name, "/\\\r\n\"\u202e") || strings.ContainsAny(name[:1], ".-") {
			t.Errorf("the name is %q", name)
		}
	})
}
