//go:build unix

package main

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/proc"
)

func TestFirstRunLink(t *testing.T) {
	t.Parallel()
	m := proc.NewMachine(t)
	start := []string{"agora", "start", "--no-node", "--listen", "127.0.0.1:0"}

	log := m.WriteFile("log", "")
	logged := m.Command(start...)
	logged.Stdout = check.Must(os.OpenFile(log, os.O_WRONLY, 0))
	logged.Stderr = logged.Stdout
	check.OK(t, logged.Start())
	stop := func() { _, _ = logged.Process.Kill(), logged.Wait() }
	t.Cleanup(stop)
	var banner string
	check.Eventually(t, "the banner is in the log", func() bool {
		banner = string(read(t, log))
		return strings.Contains(banner, "admin,")
	})
	stop()
	if check.Contains(t, banner, "dashboard users add NAME"); strings.Contains(banner, "setup#") {
		t.Errorf("the link went to a file:\n%s", banner)
	}

	local := m.Start(start...)
	local.Stdout.Await(`/dashboard/setup#\w{26}\n`)
	local.Kill()

	// A container's log is a pipe, and other machines reach its server.
	for _, flags := range [][]string{nil, {"--json"}} {
		piped := m.Start(slices.Concat(start, flags, []string{"--allowed-host", "agora.example"})...)
		piped.Stdout.Await(`users add NAME|setup#|"url".*\n`)
		if piped.Kill(); strings.Contains(piped.Stdout.String()+piped.Stderr.String(), "setup#") {
			t.Errorf("the link went to a pipe:\n%s%s", piped.Stdout, piped.Stderr)
		}
	}

	onTerminal := func(redirection string, flags ...string) *proc.Process {
		return proc.StartOnTerminal(t, m.Command(slices.Concat([]string{"sh", "-c", `exec "$@" ` + redirection, "sh"}, start, flags)...))
	}
	redirected := onTerminal(">/dev/null")
	redirected.Stdout.Await(`/dashboard/setup#\w{26}\r\n`)
	redirected.Kill()

	asJSON := onTerminal("", "--json")
	asJSON.Stdout.Await(`"setup_url":"http://\S+/dashboard/setup#\w{26}"`)
	asJSON.Kill()

	first := onTerminal("2>log")
	link := first.Stdout.Await(`(http://\S+)/dashboard/setup#(\w{26})\r\n`)
	body := agora.ObjectOf(agora.SetupParams{Code: link[2], Login: testkit.Login(agora.RoleAdmin)})
	answer, err := http.Post(link[1]+route.Setup.Path, route.JSON, strings.NewReader(string(body)))
	if err != nil || answer.Body.Close() != nil || answer.StatusCode != http.StatusOK {
		t.Fatalf("the link's code gave %+v, %v", answer, err)
	}
	first.Kill()
	if stderr := string(read(t, log)); strings.Contains(stderr, link[2]) {
		t.Errorf("the code was logged:\n%s", stderr)
	}

	again := m.Start(start...)
	again.Stdout.Await(`tokens issue my-agent`)
	if again.Kill(); strings.Contains(again.Stdout.String(), "admin") {
		t.Errorf("a store that has an admin asks for one:\n%s", again.Stdout)
	}
}
