// Command a2ago is the stock a2a-go server, with its in-memory task store and
// an agent that follows package script. It listens on loopback and prints {"url": ...}.
package main

import (
	"context"
	"fmt"
	"iter"
	"log"
	"net"
	"net/http"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"github.com/agora/agora/testdata/bench/script"
)

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	handler := a2asrv.NewJSONRPCHandler(a2asrv.NewHandler(a2asrv.AgentExecutorFunc(follow)))
	fmt.Printf("{\"url\":\"http://%s\"}\n", listener.Addr())
	log.Fatal(http.Serve(listener, handler))
}

// follow takes a task through the states of an Agora task, to the same artifacts.
func follow(ctx context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		if !yield(a2a.NewSubmittedTask(task, task.Message), nil) || !yield(a2a.NewStatusUpdateEvent(task, a2a.TaskStateWorking, nil), nil) {
			return
		}
		answer := task.Message.Parts[0].Text()
		if answer == script.Hold {
			<-ctx.Done()
			return
		}
		if chunks, ok := script.Chunks(answer); ok {
			var text strings.Builder
			for chunk := range chunks {
				update := a2a.NewArtifactUpdateEvent(task, "stream-text", a2a.NewTextPart(chunk))
				update.Artifact.Name, update.Append = "StreamText", text.Len() > 0
				if !yield(update, nil) {
					return
				}
				text.WriteString(chunk)
			}
			answer = text.String()
		}
		result := a2a.NewArtifactEvent(task, a2a.NewTextPart(answer))
		result.Artifact.Name, result.LastChunk = "Result", true
		if yield(result, nil) {
			yield(a2a.NewStatusUpdateEvent(task, a2a.TaskStateCompleted, nil), nil)
		}
	}
}
