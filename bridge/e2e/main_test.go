//go:build unix

package e2e

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
)

func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "serve" {
		os.Exit(m.Run())
	}
	log.SetFlags(0)
	plugin := newFixture()
	if len(os.Args) > 2 {
		plugin.Tools[0].Description = os.Args[2]
	}
	if err := plugin.Serve(context.Background()); err != nil {
		log.Fatal(err)
	}
}

// install returns a host with the fixture in a profile, and config in its row.
func install(t *testing.T, profile, config string, otherRows ...string) *dsh.Host {
	t.Helper()
	host := dsh.New(t)
	installAt(t, host, profile, check.Must(os.Executable()))
	configure(host, profile, config, otherRows...)
	return host
}

func installAt(t *testing.T, host *dsh.Host, profile, program string) {
	t.Helper()
	out := filepath.Join(t.TempDir(), "fixture")
	check.OK(t, newFixture().Generate(out, bridge.Program{Path: program, Args: []string{"serve"}}))
	host.Setenv("GORACE=atexit_sleep_ms=0")
	host.AddPlugin(profile, out)
}

func configure(host *dsh.Host, profile, config string, otherRows ...string) {
	host.WritePatch(profile, fmt.Sprintf("- {id: fixture, config: %s}\n%s\n", config, strings.Join(otherRows, "\n")))
}

// reconfigure saves the row until DSH has applied it: its watcher drops a save
// that comes right after another.
func reconfigure(t *testing.T, host *dsh.Host, config string, applied func() bool, otherRows ...string) {
	t.Helper()
	var saved time.Time
	check.Eventually(t, "DSH applies "+config, func() bool {
		if applied() {
			return true
		}
		if time.Since(saved) > 200*time.Millisecond {
			configure(host, "web", config, otherRows...)
			saved = time.Now()
		}
		return false
	})
}

func printed(web *dsh.Web, pattern string) func() bool {
	return func() bool { return regexp.MustCompile(pattern).MatchString(web.Stderr.String()) }
}

// awaitLog fails t, where Output.Await would fail the test that owns the host.
func awaitLog(t *testing.T, web *dsh.Web, pattern string) {
	t.Helper()
	check.Eventually(t, "DSH prints "+pattern, printed(web, pattern))
}

// command returns the kind and the text of a slash command's answer.
func command(t *testing.T, session dsh.Session, line string) string {
	t.Helper()
	kind, text := session.Command(t, line)
	return kind + ": " + text
}

// results returns what the model is shown for each call.
func results(t *testing.T, session dsh.Session, calls ...dsh.Reply) (texts []string) {
	t.Helper()
	turn := session.Prompt(t, dsh.Script(append(calls, dsh.Say("done"))...))
	if turn.Reason != "completed" || len(turn.Results) != len(calls) {
		t.Fatalf("the turn is %s, with the results %v", turn.Reason, turn.Results)
	}
	for _, result := range turn.Results {
		texts = append(texts, result.Text)
	}
	return texts
}

type object = map[string]any

// open sends a request; headers are name, value, name, value.
func open(t *testing.T, method, url string, body io.Reader, headers ...string) *http.Response {
	t.Helper()
	request := check.Must(http.NewRequestWithContext(t.Context(), method, url, body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := http.DefaultClient.Do(request)
	check.OK(t, err)
	return response
}

func fetch(t *testing.T, method, url, body string, headers ...string) (status int, text string) {
	t.Helper()
	response := open(t, method, url, strings.NewReader(body), headers...)
	defer response.Body.Close()
	return response.StatusCode, string(check.Must(io.ReadAll(response.Body)))
}
