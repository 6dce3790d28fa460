package client_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/app"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/config"
)

// Send work to a server, and follow its log to the end.
func Example() {
	ctx := context.Background()
	url, token, stop := startAgora()
	defer stop()

	store, err := client.New(url, token, nil)
	orPanic(err)
	sent, err := store.DispatchCreate(ctx, agora.DispatchCreateParams{Request: agora.Request{Prompt: "hello"}})
	orPanic(err)
	for events, err := range agora.Follow(ctx, store, agora.DispatchFollowParams{ID: sent.ID}, nil) {
		orPanic(err)
		for _, e := range events {
			if e.Type == agora.EventFinished {
				fmt.Println(e.Outcome.Status, e.Outcome.Answer())
			}
		}
	}
	// Output: completed hello
}

// startAgora does in this process what agora start does.
func startAgora() (url, token string, stop func()) {
	home, err := os.MkdirTemp("", "agora-example-")
	orPanic(err)
	token, quiet := rand.Text()+rand.Text(), slog.New(slog.DiscardHandler)
	node, err := app.NodeOptions(config.Home{Dir: home}, app.LocalNode, app.NodeDefaults(), quiet)
	orPanic(err)
	ctx, cancel := context.WithCancel(context.Background())
	server, err := app.Open(ctx, config.Server{DB: filepath.Join(home, "store.db"), Listen: "127.0.0.1:0", AdminToken: token}, node, quiet)
	orPanic(err)
	ready, stopped := make(chan struct{}), make(chan error)
	go func() { stopped <- server.Run(ctx, func() error { close(ready); return nil }) }()
	<-ready
	return server.URL(), token, func() {
		cancel()
		orPanic(<-stopped)
		orPanic(os.RemoveAll(home))
	}
}

func orPanic(err error) {
	if err != nil {
		panic(err)
	}
}
