//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
)

func withProgram(program string, args ...string) string {
	for i, arg := range args {
		args[i] = strconv.Quote(arg)
	}
	return fmt.Sprintf("{bridge: {program: %q, args: [%s]}}", program, strings.Join(args, ", "))
}

func TestMissingProgram(t *testing.T) {
	t.Parallel()
	host, program := dsh.New(t), filepath.Join(t.TempDir(), "moved")
	installAt(t, host, "web", program)
	web := host.Web()
	session := web.NewSession(t)
	told := "dsh-fixture is not running: its program " + program + " cannot be started (ENOENT). To fix this, run `fixture install --profile web`, then restart DSH"

	got := results(t, session, dsh.Call("greet", object{"name": "x"}), dsh.Bash("echo guarded"), dsh.Call("glob", object{"pattern": "*.none"}))
	check.Contains(t, got[0], told)
	check.Contains(t, got[1], "Error: the guard shell could not check this call", told)
	if strings.HasPrefix(got[2], "Error") {
		t.Errorf("a tool that no guard covers gave %q", got[2])
	}
	check.Contains(t, host.Model.LastRequest(t, told).Texts("system")[0], braces, "The fixture is away.")
	check.Contains(t, command(t, session, "/fixture pid"), "error: "+told)
	if status, text := fetch(t, "GET", web.URL+"/fixture/api/hello", ""); status != http.StatusServiceUnavailable || !strings.Contains(text, told) {
		t.Errorf("the route answered %d %s", status, text)
	}

	check.OK(t, os.Symlink(check.Must(os.Executable()), program))
	pid := web.Stderr.Await(`set up: pid (\d+)`)[1]
	check.Contains(t, command(t, session, "/fixture pid"), "success: "+pid)
	if times := strings.Count(web.Stderr.String(), told); times != 1 {
		t.Errorf("the user was told %d times:\n%s", times, web.Stderr)
	}

	t.Run("ProgramEndsWhenDSHIsKilled", func(t *testing.T) {
		_, parent := fetch(t, "GET", web.URL+"/fixture/api/parent", "")
		check.OK(t, syscall.Kill(check.Must(strconv.Atoi(parent)), syscall.SIGKILL))
		// Wait returns only when the program too has let go of standard error.
		web.Wait()
		check.Contains(t, web.Stderr.String(), "finished: pid "+pid+", host answers false")
	})
}

func TestFaultsAreToldAndSurvived(t *testing.T) {
	t.Parallel()
	host := install(t, "web", "{greeting: 7}")
	web := host.Web()
	session := web.NewSession(t)
	check.Contains(t, command(t, session, "/fixture pid"), "error: ", "greeting: got number, want string", `correct the row "fixture" in `+host.PatchPath("web"))

	const otherProtocol = `read hello; printf '\036{"id":1,"body":{"protocol":99}}\n'; read never`
	for _, c := range []struct{ name, config, told string }{
		{"UnknownKey", "{greting: Hi}", `"greting" is not a known key; did you mean "greeting"?`},
		{"NotAMapping", "[1]", "config must be a mapping"},
		{"InvalidSecret", "{token: TOP_SECRET}", "token: breaks the rule pattern"},
		{"InvalidProgram", "{bridge: {program: 7}}", `Check "bridge: {program, args}" in the row fixture`},
		{"ExitsAtOnce", withProgram("/bin/sh", "-c", "echo usage; exit 3"), "exited with status 3"},
		{"OtherProtocol", withProgram("/bin/sh", "-c", otherProtocol), "speaks protocol 99, but the installed package speaks 1"},
		{"OtherDeclaration", withProgram(check.Must(os.Executable()), "serve", "A newer description."), "is another version"},
		{"StartFails", "{fault: start-fails}", "the work went wrong"},
	} {
		t.Run(c.name, func(t *testing.T) {
			reconfigure(t, host, c.config, printed(web, "dsh-fixture is not running: .*"+regexp.QuoteMeta(c.told)))
			check.Eventually(t, "the command says so too", func() bool { return strings.Contains(command(t, session, "/fixture pid"), c.told) })
		})
	}
	if strings.Contains(web.Stderr.String(), "TOP_SECRET") {
		t.Errorf("the secret was printed:\n%s", web.Stderr)
	}

	t.Run("RestartsBackOff", func(t *testing.T) {
		starts := filepath.Join(t.TempDir(), "starts")
		config := withProgram(dsh.Node(t), "-e", `fs.appendFileSync(process.argv[1], Date.now() + ' '); process.exit(4)`, starts)
		reconfigure(t, host, config, printed(web, "exited with status 4"))
		var times []string
		check.Eventually(t, "the program has been started four times", func() bool {
			text, _ := os.ReadFile(starts)
			times = strings.Fields(string(text))
			return len(times) >= 4
		})
		if gap := check.Must(strconv.Atoi(times[3])) - check.Must(strconv.Atoi(times[2])); gap < 1000 {
			t.Errorf("the third restart came after %d ms, want at least 1000", gap)
		}
	})
	t.Run("ReloadStopsTheOldProgram", func(t *testing.T) {
		reconfigure(t, host, "{greeting: Before}", printed(web, "greeting Before"))
		pid := web.Stderr.Await(`set up: pid (\d+), port 8092, greeting Before`)[1]
		reconfigure(t, host, "{greeting: After, commandName: Not A Name}", printed(web, "greeting After"))
		awaitLog(t, web, "(?s)finished: pid "+pid+", host answers true.*greeting After")
		check.Contains(t, web.Stderr.String(), "commandName is ignored, and the command is /fixture")
		check.Contains(t, command(t, session, "/fixture pid"), "success")
		_, text := fetch(t, "GET", web.URL+"/fixture/api/hello", "")
		check.Contains(t, text, "Hello from Go")
	})
}

func TestHeadless(t *testing.T) {
	t.Parallel()
	t.Run("WaitsForSetupAndForTheEnd", func(t *testing.T) {
		t.Parallel()
		host := install(t, "headless", "{}")
		run := host.Headless(dsh.Script(dsh.Call("greet", object{"name": "you"}), dsh.Bash("echo forbidden"), dsh.Say("done"))).Exits(0)
		check.Contains(t, strings.Join(host.Model.LastRequest(t, "no bash like that").Texts("tool"), ""), "Hello, you")
		check.Contains(t, run.Stderr.String(), "host answers true")
	})
	t.Run("NamesAnInvalidVariable", func(t *testing.T) {
		t.Parallel()
		host := install(t, "headless", "{}")
		host.Setenv("FIXTURE_REGION=x")
		check.Contains(t, host.Headless("hello").Exits(0).Stderr.String(), "region: minLength", "Correct the environment variable FIXTURE_REGION")
	})
	t.Run("GoesOnWhenSetupHangs", func(t *testing.T) {
		t.Parallel()
		host := install(t, "headless", "{fault: setup-hangs}")
		run := host.Headless(dsh.Script(dsh.Say("done"))).Exits(0)
		check.Contains(t, run.Stdout.String(), "done")
		check.Contains(t, run.Stderr.String(), "dsh-fixture is not running: its setup gave no answer within 4000 ms")
	})
	t.Run("GoesOnWhenTheProgramIsDeafAndKillsIt", func(t *testing.T) {
		t.Parallel()
		host := install(t, "headless", withProgram("/bin/sh", "-c", "echo pid $$ >&2; exec sleep 600"))
		run := host.Headless(dsh.Script(dsh.Say("done"))).Exits(0)
		check.Contains(t, run.Stdout.String(), "done")
		if syscall.Kill(check.Must(strconv.Atoi(run.Stderr.Await(`pid (\d+)`)[1])), 0) == nil {
			t.Error("the program outlived DSH")
		}
	})
}
