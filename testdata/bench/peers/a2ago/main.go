// Command a2ago is the stock a2a-go server, with its in-memory task store and
// an agent that echoes. It listens on loopback and prints {"url": ...}.
package main

import (
	"context"
	"fmt"
	"iter"
	"log"
	"net"
	"net/http"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	handler := a2asrv.NewJSONRPCHandler(a2asrv.NewHandler(a2asrv.AgentExecutorFunc(echo)))
	fmt.Printf("{\"url\":\"http://%s\"}\n", listener.Addr())
	log.Fatal(http.Serve(listener, handler))
}

// echo takes a task through the states of an Agora task, to the same artifact.
func echo(_ context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		result := a2a.NewArtifactEvent(task, a2a.NewTextPart(task.Message.Parts[0].Text()))
		result.Artifact.Name, result.LastChunk = "Result", true
		for _, event := range []a2a.Event{
			a2a.NewSubmittedTask(task, task.Message),
			a2a.NewStatusUpdateEvent(task, a2a.TaskStateWorking, nil),
			result,
			a2a.NewStatusUpdateEvent(task, a2a.TaskStateCompleted, nil),
		} {
			if !yield(event, nil) {
				return
			}
		}
	}
}
