package agoraplugin

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/httpx"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestRequestTimeoutSparesTheWaitThatWasAskedFor(t *testing.T) {
	const timeoutMs = 100
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("wait_ms") {
			time.Sleep(2 * timeoutMs * time.Millisecond)
			httpx.WriteJSON(w, http.StatusOK, agora.None{})
			return
		}
		<-r.Context().Done()
	}))
	defer slow.Close()
	t.Setenv(config.EnvHome, t.TempDir())
	for _, token := range []string{"a-token", ""} {
		row := rowConfig{ServerURL: slow.URL, APIToken: token, RequestTimeoutMs: timeoutMs}
		store := check.Must(check.Must(newServer(row)).client())
		check.Fails(t, check.Err(store.Health(t.Context(), agora.None{})), agora.ErrUnavailable, "it did not answer within 100ms")
		check.OK(t, check.Err(store.DispatchGet(t.Context(), agora.DispatchGetParams{ID: "d", WaitMS: 25_000})))
	}
}
