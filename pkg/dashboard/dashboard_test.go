package dashboard_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/dashboard"
	"github.com/agora/agora/pkg/testkit/check"
)

func serveGet(path string, header http.Header) *httptest.ResponseRecorder {
	request, got := httptest.NewRequest(http.MethodGet, dashboard.Path+path, nil), httptest.NewRecorder()
	request.Header = header
	dashboard.Handler().ServeHTTP(got, request)
	return got
}

func TestEveryPathServesAnAssetOrTheApp(t *testing.T) {
	for path, want := range map[string]string{
		"":                  `src="./assets-`,
		"approvals/ask-1":   `src="./../assets-`,
		"approvals/a%2Fb/c": `src="./../../assets-`,
		"assets":            `src="./assets-`,
		"assets/main.js":    "import ",
		"assets/none.js":    "404",
	} {
		got := serveGet(path, nil)
		if policy := got.Header().Get("Content-Security-Policy"); !strings.Contains(got.Body.String(), want) ||
			!strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%q = %d with the policy %q:\n%s", path, got.Code, policy, got.Body)
		}
	}
}

func TestAssetsArePreloadedCompressedAndKeptByVersion(t *testing.T) {
	link := regexp.MustCompile(`rel="modulepreload" href="\./(assets-\w+/pages/overview\.js)"`).FindStringSubmatch(serveGet("", nil).Body.String())
	if link == nil {
		t.Fatal("the page does not preload the overview")
	}
	got := serveGet(link[1], http.Header{"Accept-Encoding": {"gzip, br"}})
	if body := check.Must(io.ReadAll(check.Must(gzip.NewReader(got.Body)))); string(body) != string(dashboard.Assets()["pages/overview.js"]) || !strings.Contains(got.Header().Get("Cache-Control"), "immutable") {
		t.Errorf("%s = %v\n%s", link[1], got.Header(), body)
	}
	if again := serveGet(link[1], http.Header{"If-None-Match": {got.Header().Get("ETag")}}); again.Code != http.StatusNotModified {
		t.Errorf("with its ETag, %s = %d", link[1], again.Code)
	}
	if other := serveGet("assets-other/main.js", nil); other.Code != http.StatusOK || other.Header().Get("Cache-Control") != "no-cache" {
		t.Errorf("another version's asset = %d %v", other.Code, other.Header())
	}
}
