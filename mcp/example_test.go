package mcp_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"github.com/agora/agora/mcp"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/node"
	"github.com/agora/agora/pkg/runtime/echo"
	"github.com/agora/agora/pkg/server"
)

// A store with MCP at /mcp, a node with the echo agent, and a client that sends it work.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	home, err := os.MkdirTemp("", "agora")
	check(err)
	defer os.RemoveAll(home)
	ctx := context.Background()
	token := rand.Text()

	store, err := server.Open(ctx, config.Server{DB: filepath.Join(home, "store.db"), Listen: "127.0.0.1:0", AdminToken: token}, nil)
	check(err)
	store.Handle("/mcp", mcp.NewHandler(func(r *http.Request) (mcp.Store, error) { return store.Authenticate(r) }, nil))
	defer background(store.Serve)()

	worker, err := node.New(store.As(agora.Admin()), node.Options{
		ID: "local", StateDir: filepath.Join(home, "node"), Logger: slog.New(slog.DiscardHandler),
		Agents: []node.Agent{{Agent: agora.Agent{AgentRef: "echo"}, Runtime: echo.New()}},
	})
	check(err)
	defer background(worker.Run)()
	<-worker.Ready()

	c, err := client.NewStreamableHttpClient(store.URL()+"/mcp", transport.WithHTTPHeaders(map[string]string{"Authorization": "Bearer " + token}))
	check(err)
	defer c.Close()
	_, err = c.Initialize(ctx, mcpgo.InitializeRequest{})
	check(err)
	result, err := c.CallTool(ctx, mcpgo.CallToolRequest{Params: mcpgo.CallToolParams{
		Name:      "agora_task",
		Arguments: map[string]any{"action": "dispatch", "prompt": "hello", "wait_seconds": 30},
	}})
	check(err)

	var reply struct {
		Data agora.Dispatch `json:"data"`
	}
	check(agora.DecodeJSON(result.RawStructuredContent, &reply))
	fmt.Println(reply.Data.RuntimeTargetRef, reply.Data.Status, reply.Data.Answer())
	// Output: dsh:local:echo completed hello
}

// background starts run, and returns a function that stops it and waits.
func background(run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- run(ctx) }()
	return func() {
		cancel()
		if err := <-done; err != nil {
			log.Panic(err)
		}
	}
}
