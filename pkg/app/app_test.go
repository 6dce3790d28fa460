package app_test

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/app"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/testkit/check"
)

const token = "the-admin-token-of-this-test"

func open(t *testing.T, home config.Home) *app.App {
	t.Helper()
	logger := slog.New(slog.NewTextHandler(t.Output(), nil))
	worker, err := app.NodeOptions(home, app.LocalNode, app.NodeDefaults(), logger)
	check.OK(t, err)
	a, err := app.Open(t.Context(), config.Server{DB: filepath.Join(home.Dir, "store.db"), Listen: "127.0.0.1:0", AdminToken: token}, worker, logger)
	check.OK(t, err)
	return a
}

func TestARequestThatComesFirstFindsTheAgent(t *testing.T) {
	a := open(t, config.Home{Dir: t.TempDir()})
	store, err := client.New(a.URL(), token, nil)
	check.OK(t, err)
	ctx, stop := context.WithCancel(t.Context())
	var d agora.Dispatch
	go func() {
		defer stop()
		d, err = store.DispatchCreate(ctx, agora.DispatchCreateParams{Request: agora.Request{Prompt: "hello"}, WaitMS: 20_000})
	}()

	check.OK(t, a.Run(ctx, func() error { return nil }))
	check.OK(t, err)
	if d.Answer() != "hello" || d.RuntimeTargetRef != "dsh:local:echo" {
		t.Errorf("got %+v", d)
	}
}

func TestAFailingHookStopsTheAppAndFreesItsFiles(t *testing.T) {
	home, failure := config.Home{Dir: t.TempDir()}, errors.New("cannot print")
	fail := func() error { return failure }
	for range 2 {
		if err := open(t, home).Run(t.Context(), fail); !errors.Is(err, failure) {
			t.Errorf("error is %v", err)
		}
	}
}
