//go:build unix

package main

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
	"github.com/agora/agora/pkg/testkit/proc"
)

func TestScripts(t *testing.T) {
	t.Parallel()
	env := proc.Env(t)
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(e *testscript.Env) error {
			e.Vars = append(append(e.Vars, env...), "HOME="+e.WorkDir)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"ready": ready, "exits": exits, "capture": capture},
	})
}

// ready waits for the default home's server, and sets $URL.
func ready(ts *testscript.TestScript, _ bool, _ []string) {
	home := config.Home{Dir: filepath.Join(ts.Getenv("HOME"), ".agora")}
	for deadline := time.Now().Add(proc.Patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if running, err := home.Running(); err == nil {
			ts.Setenv("URL", running.URL)
			return
		}
	}
	ts.Fatalf("the server did not start")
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
