//go:build unix

package main

import (
	"net/http"
	"os"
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

	redirected := m.Start(append([]string{"sh", "-c", `exec "$@" >/dev/null`, "sh"}, start...)...)
	redirected.Stderr.Await(`/dashboard/setup#\w{26}\n`)
	redirected.Kill()

	asJSON := m.Start(append(start, "--json")...)
	asJSON.Stdout.Await(`"setup_url":"http://\S+/dashboard/setup#\w{26}"`)
	asJSON.Kill()

	first := m.Start(start...)
	link := first.Stdout.Await(`(http://\S+)/dashboard/setup#(\w{26})\n`)
	body := agora.ObjectOf(agora.SetupParams{Code: link[2], Login: testkit.Login(agora.RoleAdmin)})
	answer, err := http.Post(link[1]+route.Setup.Path, route.JSON, strings.NewReader(string(body)))
	if err != nil || answer.Body.Close() != nil || answer.StatusCode != http.StatusOK {
		t.Fatalf("the link's code gave %+v, %v", answer, err)
	}
	first.Kill()
	if strings.Contains(first.Stderr.String(), link[2]) {
		t.Errorf("the code was logged:\n%s", first.Stderr)
	}

	again := m.Start(start...)
	again.Stdout.Await(`tokens issue my-agent`)
	if again.Kill(); strings.Contains(again.Stdout.String(), "admin") {
		t.Errorf("a store that has an admin asks for one:\n%s", again.Stdout)
	}
}
