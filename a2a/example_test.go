package a2a_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"

	"github.com/agora/agora/a2a"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/config"
	"github.com/agora/agora/pkg/node"
	"github.com/agora/agora/pkg/runtime/echo"
	"github.com/agora/agora/pkg/server"
)

// A store, a node and the A2A server in one program, called by a2a-go's client.
func Example() {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	dir, err := os.MkdirTemp("", "agora-example-")
	check(err)
	defer os.RemoveAll(dir)
	var running sync.WaitGroup
	defer running.Wait()
	token, quiet := rand.Text()+rand.Text(), slog.New(slog.DiscardHandler)

	ctx, stopStore := context.WithCancel(context.Background())
	defer stopStore()
	store, err := server.Open(ctx, config.Server{DB: filepath.Join(dir, "store.db"), Listen: "127.0.0.1:0", AdminToken: token}, quiet)
	check(err)
	store.Handle("/", a2a.NewHandler(func(r *http.Request) (a2a.Store, error) { return store.Authenticate(r) }, nil))
	running.Go(func() { check(store.Serve(ctx)) })

	worker, err := node.New(store.As(agora.Admin()), node.Options{
		ID: "local", StateDir: filepath.Join(dir, "node"), Logger: quiet,
		Agents: []node.Agent{{Agent: agora.Agent{AgentRef: "echo"}, Runtime: echo.New()}},
	})
	check(err)
	// The node stops first, so that it can tell the store that it is leaving.
	nodeCtx, stopNode := context.WithCancel(ctx)
	var working sync.WaitGroup
	defer working.Wait()
	defer stopNode()
	working.Go(func() { check(worker.Run(nodeCtx)) })
	<-worker.Ready()

	card, err := agentcard.DefaultResolver.Resolve(ctx, store.URL())
	check(err)
	client, err := a2aclient.NewFromCard(ctx, card)
	check(err)
	result, err := client.SendMessage(
		a2aclient.AttachServiceParams(ctx, a2aclient.ServiceParams{"Authorization": {"Bearer " + token}}),
		&sdk.SendMessageRequest{Message: sdk.NewMessage(sdk.MessageRoleUser, sdk.NewTextPart("hello"))})
	check(err)
	task := result.(*sdk.Task)
	fmt.Println(task.Status.State, task.Artifacts[0].Parts[0].Text())
	// Output: TASK_STATE_COMPLETED hello
}
