//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/testkit/check"
	"github.com/agora/agora/pkg/testkit/dsh"
)

func TestFeatures(t *testing.T) {
	t.Parallel()
	const config = "{greeting: Hi, commandName: fx}"
	host := install(t, "web", config)
	web := host.Web()

	t.Run("Tools", func(t *testing.T) { testTools(t, host, web) })
	t.Run("Commands", func(t *testing.T) { testCommands(t, host, web) })
	t.Run("Sections", func(t *testing.T) {
		session := web.NewSession(t)
		session.Prompt(t, "show the sections")
		check.Contains(t, host.Model.LastRequest(t, "show the sections").Texts("system")[0], braces, "This is {{session}} "+session.ID)
	})
	t.Run("Guards", func(t *testing.T) {
		session := web.NewSession(t)
		got := results(t, session, dsh.Bash("echo $((6*7))"), dsh.Bash("echo forbidden"), dsh.Bash("echo ponder"), dsh.Call("raw", object{"a": "forbidden"}))
		check.Contains(t, got[0], "42")
		check.Contains(t, got[1], "Error: no bash like that in "+session.ID)
		check.Contains(t, got[2], "Error: the guard shell could not check this call: no answer within 2000 ms")
		check.Contains(t, got[3], `{"a":"forbidden"}`)
	})
	t.Run("GuardsCoverSubagents", func(t *testing.T) {
		session := web.NewSession(t)
		task := dsh.Script(dsh.Bash("echo forbidden"), dsh.Say("refused"))
		results(t, session, dsh.Call("subagent", object{"description": "try it", "prompt": task, "run_in_background": false}))
		check.Contains(t, host.Model.LastRequest(t, "(child of "+session.ID+")").Texts("tool")[0], "Error: no bash like that")
	})
	t.Run("Routes", func(t *testing.T) { testRoutes(t, web) })
	t.Run("RouteChecks", func(t *testing.T) { testRouteChecks(t, web) })
	t.Run("ServiceThatAppearsLater", func(t *testing.T) {
		session := web.NewSession(t)
		check.Contains(t, command(t, session, "/fx find"), "error: no such service: absent, neighbour")
		found := func() bool { return strings.HasPrefix(command(t, session, "/fx find"), "success") }
		reconfigure(t, host, config, found, fmt.Sprintf("- insert: [{id: neighbour, name: %q}]", check.Must(filepath.Abs("testdata/neighbour.js"))))
		testService(t, session)
	})
	t.Run("AnotherPluginCannotSkipAGuard", func(t *testing.T) {
		check.Contains(t, results(t, web.NewSession(t), dsh.Bash("echo skip-guards"))[0], "Error: another plugin kept the guard shell")
	})
	t.Run("PrivateRouteHonoursASignIn", func(t *testing.T) {
		_, refused := fetch(t, "GET", web.URL+newFixture().SettingsPath(), "")
		_, admitted := fetch(t, "GET", web.URL+newFixture().SettingsPath(), "", "Cookie", "signed=in")
		check.Contains(t, refused, "sign in to DSH first")
		check.Contains(t, admitted, `"ok":true`)
	})
	t.Run("KilledProgramIsRestarted", func(t *testing.T) {
		session := web.NewSession(t)
		_, pid := session.Command(t, "/fx pid")
		stream := open(t, "GET", web.URL+"/fixture/api/stream", nil)
		defer stream.Body.Close()
		message := session.Send(t, dsh.Script(dsh.Call("wait", object{}), dsh.Say("done")))
		awaitLog(t, web, "waiting in "+session.ID)

		check.OK(t, syscall.Kill(check.Must(strconv.Atoi(pid)), syscall.SIGKILL))

		check.Contains(t, session.Await(t, message).Results[0].Text, "dsh-fixture is not running", "was ended by SIGKILL")
		if _, err := io.ReadAll(stream.Body); err == nil {
			t.Error("the response that was cut short looks complete")
		}
		awaitOtherProgram(t, session, pid)
		check.Contains(t, command(t, session, "/fx call commands"), "success: []")
	})
	t.Run("ProgramThatStopsReadingIsReplaced", func(t *testing.T) { testStuckProgram(t, web) })
	t.Run("CtrlCLetsItFinish", func(t *testing.T) {
		_, pid := web.NewSession(t).Command(t, "/fx pid")
		web.Signal(syscall.SIGINT)
		web.Wait()
		check.Contains(t, web.Stderr.String(), "finished: pid "+pid+", host answers true")
	})
}

func awaitOtherProgram(t *testing.T, session dsh.Session, oldPID string) {
	t.Helper()
	check.Eventually(t, "another program answers", func() bool {
		kind, pid := session.Command(t, "/fx pid")
		return kind == "success" && pid != oldPID
	})
}

func testStuckProgram(t *testing.T, web *dsh.Web) {
	session := web.NewSession(t)
	_, pid := session.Command(t, "/fx pid")
	check.OK(t, syscall.Kill(check.Must(strconv.Atoi(pid)), syscall.SIGSTOP))
	// In base64, two of these pass the 32 MiB that may be unread, and the third waits.
	body := strings.Repeat(" ", 16<<20)
	var uploads sync.WaitGroup
	answers := make([]string, 3)
	for i := range answers {
		uploads.Go(func() {
			_, answers[i] = fetch(t, "POST", web.URL+"/fixture/upload", body, "Content-Type", "application/json")
		})
	}
	uploads.Wait()
	for _, answer := range answers {
		check.Contains(t, answer, "stopped reading its input")
	}
	awaitOtherProgram(t, session, pid)
}

func testTools(t *testing.T, host *dsh.Host, web *dsh.Web) {
	session := web.NewSession(t)
	got := results(t, session,
		dsh.Call("greet", object{"name": "世界\n"}),
		dsh.Call("greet", object{"times": 0, "extra": 1}),
		dsh.Reply{Calls: []dsh.ToolCall{{Name: "greet", Arguments: `{"name":`}}},
		dsh.Call("raw", object{"unchecked": []any{1, nil}}),
	)
	want := []string{
		"Hi, 世界\n, from " + session.ID + " in " + host.Dir,
		"Error: invalid arguments: additional properties 'extra' not allowed; missing property 'name'; times: minimum: got 0, want 1",
		"Error: invalid arguments: got string, want object",
		`{"unchecked":[1,null]}`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("the model saw\n%q, want\n%q", got, want)
	}
	offered := host.Model.LastRequest(t, session.ID).Body.Get(`tools.#(function.name=="greet").function.parameters`)
	check.Contains(t, offered.Raw, `"minimum":1`, `"required":["name"]`)

	message := session.Send(t, dsh.Script(dsh.Call("wait", object{})))
	awaitLog(t, web, "waiting in "+session.ID)
	session.Cancel(t)
	awaitLog(t, web, "cancelled in "+session.ID)
	if turn := session.Await(t, message); turn.Reason != "aborted" {
		t.Errorf("the cancelled turn is %s", turn.Reason)
	}
}

func testCommands(t *testing.T, host *dsh.Host, web *dsh.Web) {
	session := web.NewSession(t)
	if kind, _ := session.Command(t, "/fixture pid"); kind != "" {
		t.Error("the renamed command also has its default name")
	}
	check.Contains(t, command(t, session, "/fx  a  b "), `error: unknown verb "a  b"`)
	check.Contains(t, command(t, session, "/fx panic"), "error: the plugin panicked: on purpose")
	check.Contains(t, command(t, session, "/fx huge"), "error: a message to DSH is limited to 32 MiB")
	check.Contains(t, command(t, session, "/fx host"), fmt.Sprintf(`{"home":%q,"cwd":%q,"profile":"web","version":"0.1.0-rc.8"}`, host.Home, host.Dir))

	check.Contains(t, command(t, session, "/fx print"), "success: printed")
	awaitLog(t, web, `(?s)a stray line.*"forged".*half a line`)
}

func testRoutes(t *testing.T, web *dsh.Web) {
	api := web.URL + "/fixture/api/"
	t.Run("PassesTheRequestAndTheResponse", func(t *testing.T) {
		response := open(t, "PUT", api+"echo?q=%2F", strings.NewReader("\x00\xff"), "Content-Type", "application/json; charset=utf-8", "X-Twice", "1", "X-Twice", "2")
		defer response.Body.Close()
		peer, rest, _ := strings.Cut(string(check.Must(io.ReadAll(response.Body))), " ")
		want := "PUT " + strings.TrimPrefix(web.URL, "http://") + ` /fixture/api/echo?q=%2F ["1" "2"] ` + "\x00\xff"
		if rest != want || !regexp.MustCompile(`^127\.0\.0\.1:\d+$`).MatchString(peer) {
			t.Errorf("the handler saw %q from %s, want %q", rest, peer, want)
		}
		if response.StatusCode != http.StatusCreated || len(response.Cookies()) != 2 {
			t.Errorf("got %s with the headers %v", response.Status, response.Header)
		}
	})
	t.Run("Streams", func(t *testing.T) {
		response := open(t, "GET", api+"stream", nil)
		check.Contains(t, check.Must(bufio.NewReader(response.Body).ReadString('\n')), "first")
		response.Body.Close()
		awaitLog(t, web, "the stream's reader left")
	})
	t.Run("SlowReaderHoldsUpOnlyItsHandler", func(t *testing.T) {
		response := open(t, "GET", api+"endless", nil)
		last, unchanged := "", 0
		check.Eventually(t, "the handler is held up", func() bool {
			_, sent := fetch(t, "GET", api+"sent", "")
			if unchanged++; sent != last {
				last, unchanged = sent, 0
			}
			return unchanged == 10
		})
		check.Must(io.CopyN(io.Discard, response.Body, gjson.Parse(last).Int()+1<<20))
		response.Body.Close()
		awaitLog(t, web, "the endless response ended")
	})
}

func testRouteChecks(t *testing.T, web *dsh.Web) {
	const json, echo, card = "application/json", "/fixture/api/echo", "/fixture/bridge-settings"
	for name, c := range map[string]struct {
		method, path, body string
		headers            []string
		status             int
		code               string
	}{
		"OwnOrigin":        {"POST", echo, "{}", []string{"Content-Type", json, "Origin", web.URL}, 201, ""},
		"NoBody":           {"POST", echo, "", nil, 201, ""},
		"BodyAtTheLimit":   {"POST", echo, strings.Repeat(" ", 1000), []string{"Content-Type", json}, 201, ""},
		"BodyPastTheLimit": {"POST", echo, strings.Repeat(" ", 1001), []string{"Content-Type", json}, 413, "body-too-large"},
		"PlainText":        {"POST", echo, "{}", []string{"Content-Type", "text/plain"}, 415, "unsupported-media-type"},
		"UntypedBody":      {"POST", echo, "{}", nil, 415, "unsupported-media-type"},
		"ForeignHost":      {"GET", echo, "", []string{"Host", "other.example"}, 403, "forbidden"},
		"ForeignOrigin":    {"GET", echo, "", []string{"Origin", "http://other.example"}, 403, "forbidden"},
		"CrossSite":        {"GET", echo, "", []string{"Sec-Fetch-Site", "cross-site"}, 403, "forbidden"},
		"Trusted":          {"GET", echo, "", []string{"Host", "other.example", "Authorization", "Bearer trusted"}, 201, ""},
		"PrivateByProxy":   {"GET", card, "", []string{"X-Forwarded-For", "192.0.2.1"}, 403, "forbidden"},
		"Panic":            {"GET", "/fixture/api/panic", "", nil, 500, "internal"},
		"BadHeader":        {"GET", "/fixture/api/bad-header", "", nil, 500, "internal"},
	} {
		if status, text := fetch(t, c.method, web.URL+c.path, c.body, c.headers...); status != c.status || gjson.Get(text, "error.code").Str != c.code {
			t.Errorf("%s: got %d %.200s, want %d %s", name, status, text, c.status, c.code)
		}
	}
	unknownLength := open(t, "POST", web.URL+echo, io.MultiReader(strings.NewReader(strings.Repeat(" ", 5000))), "Content-Type", json)
	defer unknownLength.Body.Close()
	if unknownLength.StatusCode != http.StatusRequestEntityTooLarge {
		t.Errorf("a chunked body past the limit got %s", unknownLength.Status)
	}
}

func testService(t *testing.T, session dsh.Session) {
	for _, step := range [][2]string{
		{"find", `{"name":"neighbour","protocol":"neighbour/v1","methods":["add","commands","refuse","registerCommand","run","runAndForget"],"instance":1}`},
		{"call add 2 3", `success: {"sum":5}`},
		{"call refuse", "error: neighbour.refuse: the neighbour refuses"},
		{"call missing", "error: neighbour.missing: the service has no such method"},
		{"call registerCommand", "success"},
		{`call run "shout" "hey"`, `success: "{\"INPUT\":\"HEY\"}"`},
		{`call runAndForget "shout" "fail"`, "success"},
		{`call run "shout" "fail"`, "error: neighbour.run: the callback fails"},
		{"call commands", `success: ["shout"]`},
	} {
		check.Contains(t, command(t, session, "/fx "+step[0]), step[1])
	}
}
