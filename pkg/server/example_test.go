package server_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/client"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/server"
)

// A program can embed the central store, and use it in process or over REST.
func Example() {
	dir, _ := os.MkdirTemp("", "agora")
	defer os.RemoveAll(dir)
	ctx, stop := context.WithCancel(context.Background())

	s, err := server.Open(ctx, config.Server{DB: filepath.Join(dir, "store.db"), Listen: "127.0.0.1:0", AdminToken: rand.Text()}, nil)
	if err != nil {
		panic(err)
	}
	served := make(chan error)
	go func() { served <- s.Serve(ctx) }()

	issued, _ := s.As(agora.Admin()).CredentialIssue(ctx, agora.CredentialIssueParams{Client: "reports"})
	remote, _ := client.New(s.URL(), issued.Token, nil)
	who, _ := remote.Whoami(ctx, agora.None{})
	fmt.Println(who.Name)

	stop()
	fmt.Println(<-served)
	// Output:
	// client:reports
	// <nil>
}
