package route

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/agora/agora/pkg/agora"
)

// Parameters reach their own route as they were, whatever they hold.
func FuzzParams(f *testing.F) {
	for _, seed := range []string{"a", "..", "a/b", "a/../b", "{id}", "100%", "a;b=c&d#e", "\xff "} {
		f.Add(seed, seed, -1, true)
	}
	f.Fuzz(func(t *testing.T, node, words string, limit int, brief bool) {
		if node == "" || node == "/" { // net/http takes an escaped slash on its own for a trailing one
			return
		}
		sent := agora.DispatchListParams{NodeID: node, Query: words, Brief: brief, Page: agora.Page{Limit: limit}}
		var got agora.DispatchListParams
		var err error
		mux := http.NewServeMux()
		mux.HandleFunc(NodeDispatchList.Pattern(), func(_ http.ResponseWriter, r *http.Request) { err = NodeDispatchList.Bind(r, &got) })
		mux.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, NodeDispatchList.URL(&sent), nil))
		if err != nil || got != sent {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}
