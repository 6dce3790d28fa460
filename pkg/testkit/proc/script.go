//go:build unix

package proc

import (
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/config"
)

// RunScripts runs the testscript files in dir on the built programs, with the commands below.
func RunScripts(t *testing.T, dir string) {
	t.Parallel()
	env := Env(t)
	testscript.Run(t, testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup: func(e *testscript.Env) error {
			e.Vars = append(append(e.Vars, env...), "HOME="+e.WorkDir)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"ready": ready, "online": online, "exits": exits, "capture": capture},
	})
}

// ready waits for the default home's server, and sets $URL.
func ready(ts *testscript.TestScript, _ bool, _ []string) {
	home := config.Home{Dir: filepath.Join(ts.Getenv("HOME"), ".agora")}
	for deadline := time.Now().Add(Patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if running, err := home.Running(); err == nil {
			ts.Setenv("URL", running.URL)
			return
		}
	}
	ts.Fatalf("the server did not start")
}

// online waits until that server has a node online.
func online(ts *testscript.TestScript, _ bool, _ []string) {
	for deadline := time.Now().Add(Patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if ts.Exec("agora", "nodes", "--json") == nil && strings.Contains(ts.ReadFile("stdout"), `"presence":"online"`) {
			return
		}
	}
	ts.Fatalf("no node came online")
}

// exits CODE PROGRAM ARGS... runs a program that must fail with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	var failure interface{ ExitCode() int }
	if err := ts.Exec(args[1], args[2:]...); !errors.As(err, &failure) || strconv.Itoa(failure.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// capture NAME [PATH] sets a variable to the last stdout, or to a value in its JSON.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	value := strings.TrimSpace(ts.ReadFile("stdout"))
	if len(args) > 1 {
		value = gjson.Get(value, args[1]).String()
	}
	if value == "" {
		ts.Fatalf("nothing to capture")
	}
	ts.Setenv(args[0], value)
}
