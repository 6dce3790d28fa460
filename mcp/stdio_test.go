package mcp_test

import (
	"context"
	"io"
	"strings"
	"testing"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"github.com/agora/agora/mcp"
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestStdioWorksOnceTheServerIsUp(t *testing.T) {
	t.Parallel()
	testkit.EachTransport(t, func(t *testing.T, s *testkit.Store) {
		f := newFixture(t, s)
		f.Worker("box", "coder")
		service := f.Connect(f.token)
		f.Stop()
		_, down := service.NodeList(t.Context(), agora.Page{})

		c := f.stdio(versions[0])
		if listed, err := c.ListTools(t.Context(), mcpgo.ListToolsRequest{}); err != nil || len(listed.Tools) != 1 {
			t.Fatalf("tools = %+v, %v", listed, err)
		}
		c.call(args{"action": "nodes"}).says(failed, down.Error())
		c.call(args{"action": "dispatch", "prompt": "p", "wait_seconds": 600}).says(failed, "idempotency_key")
		f.Start()
		c.call(args{"action": "nodes"}).says(succeeded, "box")
	})
}

func TestStdioWaitsDoNotBlockOtherCalls(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testkit.StartStore(t))
	f.Worker("box", "coder")
	c := f.stdio(versions[0])
	id := c.dispatch("slow")
	var waits []<-chan answer
	for range 110 { // more than mcp-go has workers
		waits = append(waits, c.begin(t.Context(), request(args{"action": "wait", "dispatch_id": id})))
		<-f.held
	}
	c.call(args{"action": "cancel", "dispatch_id": id}).says(succeeded, "cancelled")
	for i, wait := range waits {
		if a := (<-wait).says(succeeded, id); i < 80 {
			a.says(succeeded, "cancelled")
		}
	}
}

func TestStdioEndOfInputStillReportsTheID(t *testing.T) {
	t.Parallel()
	s := testkit.StartStore(t)
	worker := s.Worker("box", "coder")
	in := strings.NewReader("not JSON\n" + rawCall(`{"action":"dispatch","prompt":"p"}`))
	var out strings.Builder
	check.OK(t, mcp.ServeStdio(t.Context(), s.Admin(), in, &out, nil))
	if got := out.String(); !strings.Contains(got, "Parse error") || !strings.Contains(got, worker.Claim().ID) {
		t.Errorf("output = %s", got)
	}
}

func TestStdioEndsWithItsContext(t *testing.T) {
	t.Parallel()
	in, feed := io.Pipe()
	defer feed.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = io.WriteString(feed, "{")
		cancel()
	}()
	check.OK(t, mcp.ServeStdio(ctx, testkit.StartStore(t).Admin(), in, io.Discard, nil))
}

func rawCall(arguments string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"agora_task","arguments":` + arguments + `}}`
}
