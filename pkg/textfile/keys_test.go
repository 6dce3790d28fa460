package textfile_test

import (
	"strings"
	"testing"

	"github.com/agora/agora/pkg/textfile"
)

func TestDidYouMean(t *testing.T) {
	known := []string{"db", "agents", "tls_key", "tls_cert", "public_url"}
	for key, want := range map[string]string{
		"agnets": "agents", "agent": "agents", "agentss": "agents", "DB": "db", "publicURL": "public_url", "tls-crt": "tls_cert",
		"": "", "id": "", "colour": "", "代理": "", strings.Repeat("agents", 1<<16): "",
	} {
		if want != "" {
			want = `; did you mean "` + want + `"?`
		}
		if got := textfile.DidYouMean(key, known); got != want {
			t.Errorf("%.20q: got %q, want %q", key, got, want)
		}
	}
}
