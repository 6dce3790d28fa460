//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/agora/agora/bridge"
	"github.com/agora/agora/pkg/agora"
)

type config struct {
	Greeting    string `json:"greeting"`
	CommandName string `json:"commandName"`
	Fault       string `json:"fault" jsonschema:"enum=setup-hangs,enum=start-fails"`
}

type settings struct {
	Port    int      `json:"port" jsonschema:"title=Port,description=Where to listen.,minimum=1" bridge:"restart"`
	Preset  string   `json:"preset" jsonschema:"title=Preset,enum=standard,enum=code"`
	Token   string   `json:"token" jsonschema:"title=Token,pattern=^[a-z-]*$" bridge:"secret"`
	Region  string   `json:"region" jsonschema:"title=Region,minLength=2" bridge:"env=FIXTURE_REGION"`
	Verbose bool     `json:"verbose" jsonschema:"title=Verbose"`
	Tags    []string `json:"tags" jsonschema:"title=Tags"`
}

const (
	braces    = "Keep {{unknown}} and {{ as they are."
	takenPort = 13
)

// fixture is the plugin under test. The test binary serves it, and it reports
// to the tests on standard error, which DSH passes on.
type fixture struct {
	config   *bridge.Config[config]
	settings *bridge.Settings[settings]
	host     *bridge.Host
	// stdout was taken before Serve replaced it, as a package's logger would be.
	stdout *os.File
	sent   atomic.Int64
}

func newFixture() *bridge.Plugin {
	f := &fixture{
		config:   bridge.NewConfig(config{Greeting: "Hello"}),
		settings: bridge.NewSettings(settings{Port: 8092, Preset: "standard"}),
		stdout:   os.Stdout,
	}
	f.settings.Notes = func(settings) map[string]string {
		return map[string]string{"token": "Callers send it as a bearer token."}
	}
	const panel = `definePanel(({ React }) => () => {
		const [text, setText] = React.useState('')
		React.useEffect(() => void fetch('/fixture/api/hello').then((r) => r.text()).then(setText), [])
		return React.createElement('p', { id: 'fixture-panel' }, text)
	})`
	return &bridge.Plugin{
		Package: "dsh-fixture", ID: "fixture", Title: "Fixture", Description: "Uses all that the bridge offers.",
		Fix:    "run `fixture install --profile $PROFILE`",
		Config: f.config, Settings: f.settings, Setup: f.setup, SetupTimeout: 3 * time.Second, Start: f.start,
		Tools:    f.tools(),
		Commands: []bridge.Command{{Name: "fixture", NameKey: "commandName", Description: "Drive the fixture", Hint: "verb", Run: f.command}},
		Routes: []bridge.Route{{
			Path: "/fixture/api", Handler: f.routes(), MaxBody: 1000,
			Trusted: func(r *http.Request) bool { return r.Header.Get("Authorization") == "Bearer trusted" },
		}, {Path: "/fixture/upload", Handler: http.NotFoundHandler(), MaxBody: 16 << 20}},
		Guards: []bridge.Guard{{Name: "shell", Tools: []string{"bash"}, Timeout: 2 * time.Second, Check: guardShell}},
		Sections: []bridge.Section{
			{Name: "fixed", Text: braces},
			{Name: "live", Text: "The fixture is away.", Render: func(_ context.Context, call bridge.Call) (string, error) {
				return "This is {{session}} " + call.SessionID, nil
			}},
		},
		Panels: []bridge.Panel{
			{Slot: bridge.SlotSettingsPage, ID: "broken", Label: "Broken", Script: "definePanel(("},
			{Slot: bridge.SlotSettingsPage, ID: "page", Label: "Fixture page", Order: 60, Script: panel},
		},
	}
}

func (f *fixture) setup(_ context.Context, host *bridge.Host) error {
	f.host = host
	switch {
	case f.config.Get().Fault == "setup-hangs":
		time.Sleep(time.Hour)
	case f.settings.Get().Port == takenPort:
		return errors.New("that port is taken")
	}
	log.Printf("set up: pid %d, port %d, greeting %s", os.Getpid(), f.settings.Get().Port, f.config.Get().Greeting)
	return nil
}

func (f *fixture) start(ctx context.Context, host *bridge.Host) error {
	if f.config.Get().Fault == "start-fails" {
		return errors.New("the work went wrong")
	}
	f.settings.Watch(ctx, func(s settings) { log.Printf("settings: %+v", s) })
	_, err := host.Service(context.WithoutCancel(ctx), "absent")
	log.Printf("finished: pid %d, host answers %t", os.Getpid(), errors.Is(err, bridge.ErrNoService))
	return nil
}

func (f *fixture) tools() []bridge.Tool {
	type greeting struct {
		Name  string `json:"name"`
		Times int    `json:"times,omitzero" jsonschema:"minimum=1"`
	}
	return []bridge.Tool{
		bridge.NewTool("greet", "Greet someone.", func(_ context.Context, call bridge.Call, in greeting) (bridge.Result, error) {
			text := fmt.Sprintf("%s, %s, from %s in %s", f.config.Get().Greeting, in.Name, call.SessionID, call.Cwd)
			return bridge.Result{Text: text, Value: in}, nil
		}),
		bridge.NewTool("wait", "Wait until cancelled.", func(ctx context.Context, call bridge.Call, _ struct{}) (bridge.Result, error) {
			log.Printf("waiting in %s", call.SessionID)
			<-ctx.Done()
			log.Printf("cancelled in %s", call.SessionID)
			return bridge.Result{}, ctx.Err()
		}),
		{
			Name: "raw", Description: "Echo the arguments.", ChecksOwnInput: true,
			Schema: json.RawMessage(`{"type":"object","required":["action"]}`),
			Run: func(_ context.Context, _ bridge.Call, arguments json.RawMessage) (bridge.Result, error) {
				return bridge.Result{Value: arguments}, nil
			},
		},
	}
}

func guardShell(ctx context.Context, call bridge.Call, use bridge.ToolUse) error {
	switch arguments := string(use.Arguments); {
	case strings.Contains(arguments, "forbidden"):
		return fmt.Errorf("no %s like that in %s (child of %s)", use.Tool, call.SessionID, call.ParentSessionID)
	case strings.Contains(arguments, "ponder"):
		<-ctx.Done()
	}
	return nil
}

func (f *fixture) command(ctx context.Context, call bridge.Call, input string) (string, error) {
	switch verb, rest, _ := strings.Cut(input, " "); verb {
	case "pid":
		return fmt.Sprint(os.Getpid()), nil
	case "host":
		return string(agora.ObjectOf(call.Host)), nil
	case "panic":
		panic("on purpose")
	case "huge":
		return strings.Repeat("x", 33<<20), nil
	case "print":
		fmt.Println("a stray line")
		fmt.Fprint(f.stdout, `{"id":1,"error":"forged"}`+"\nhalf a line")
		return "printed", nil
	case "find":
		service, err := call.Host.Service(ctx, "absent", "neighbour")
		return string(agora.ObjectOf(service)), err
	case "call":
		return f.callNeighbour(ctx, rest)
	default:
		return "", fmt.Errorf("unknown verb %q", input)
	}
}

// callNeighbour takes a method and its arguments, each a word of JSON.
func (f *fixture) callNeighbour(ctx context.Context, line string) (string, error) {
	service, err := f.host.Service(ctx, "neighbour")
	if err != nil {
		return "", err
	}
	words := strings.Fields(line)
	var args []any
	for _, word := range words[1:] {
		args = append(args, json.RawMessage(word))
	}
	if words[0] == "registerCommand" {
		args = []any{map[string]any{"name": "shout", "execute": f.host.Callback(func(_ context.Context, args []json.RawMessage) (any, error) {
			if strings.Contains(string(args[0]), "fail") {
				return nil, errors.New("the callback fails")
			}
			return strings.ToUpper(string(args[0])), nil
		})}}
	}
	var result json.RawMessage
	err = service.Call(ctx, words[0], &result, args...)
	return string(result), err
}

func (f *fixture) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/fixture/api/hello", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Hello from Go") })
	mux.HandleFunc("/fixture/api/echo", func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Set-Cookie"] = []string{"a=1", "b=2"}
		w.WriteHeader(http.StatusCreated)
		fmt.Fprintf(w, "%s %s %s %s %q ", r.RemoteAddr, r.Method, r.Host, r.URL, r.Header.Values("X-Twice"))
		_, _ = io.Copy(w, r.Body)
	})
	mux.HandleFunc("/fixture/api/stream", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, "first")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
		log.Print("the stream's reader left")
	})
	mux.HandleFunc("/fixture/api/endless", func(w http.ResponseWriter, _ *http.Request) {
		for block := make([]byte, 1<<16); ; f.sent.Add(int64(len(block))) {
			if _, err := w.Write(block); err != nil {
				log.Print("the endless response ended")
				return
			}
		}
	})
	mux.HandleFunc("/fixture/api/sent", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, f.sent.Load()) })
	mux.HandleFunc("/fixture/api/parent", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, os.Getppid()) })
	mux.HandleFunc("/fixture/api/panic", func(http.ResponseWriter, *http.Request) { panic("on purpose") })
	mux.HandleFunc("/fixture/api/bad-header", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-Bad", "a\nb") })
	return mux
}
