package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/agora/agora/testdata/bench/script"
)

// a2aResult is what the checks read of a blocking answer, or of a stream's frame.
type a2aResult struct {
	Task struct {
		Status    a2aStatus     `json:"status"`
		Artifacts []a2aArtifact `json:"artifacts"`
	} `json:"task"`
	StatusUpdate struct {
		Status a2aStatus `json:"status"`
	} `json:"statusUpdate"`
	ArtifactUpdate struct {
		Artifact a2aArtifact `json:"artifact"`
		Append   bool        `json:"append"`
	} `json:"artifactUpdate"`
}

type a2aStatus struct {
	State string `json:"state"`
}

func (s a2aStatus) completed() bool { return s.State == "TASK_STATE_COMPLETED" }

type a2aArtifact struct {
	Name  string `json:"name"`
	Parts []struct {
		Text string `json:"text"`
	} `json:"parts"`
}

func (a a2aArtifact) isResult(answer string) bool {
	return a.Name == "Result" && len(a.Parts) == 1 && a.Parts[0].Text == answer
}

// rpcResult decodes a JSON-RPC reply that must have a result.
func rpcResult[T any](body []byte) (*T, error) {
	var reply struct {
		Result *T `json:"result"`
	}
	if err := json.Unmarshal(body, &reply); err != nil || reply.Result == nil {
		return nil, errors.Join(fmt.Errorf("no result in %.1000s", body), err)
	}
	return reply.Result, nil
}

// sendRequest is a message with a random id. The prompt must need no escapes.
func sendRequest(method, prompt string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":{"message":{"messageId":"` +
		rand.Text() + `","role":"ROLE_USER","parts":[{"text":"` + prompt + `"}]}}}`
}

func uniquePrompt() string { return "Please repeat " + rand.Text() }

// blockingSend expects a completed task whose only artifact repeats its prompt.
func blockingSend(c *client) error {
	prompt := uniquePrompt()
	body, err := c.call("/a2a", sendRequest("SendMessage", prompt))
	if err != nil {
		return err
	}
	result, err := rpcResult[a2aResult](body)
	if err != nil {
		return err
	}
	if task := result.Task; !task.Status.completed() || len(task.Artifacts) != 1 || !task.Artifacts[0].isResult(prompt) {
		return fmt.Errorf("wrong answer to %q: %s", prompt, body)
	}
	return nil
}

// frames decodes an A2A stream.
func (c *client) frames(body io.Reader) iter.Seq2[*a2aResult, error] {
	return func(yield func(*a2aResult, error) bool) {
		for data, err := range c.events(body) {
			var frame *a2aResult
			if err == nil {
				frame, err = rpcResult[a2aResult](data)
			}
			if !yield(frame, err) {
				return
			}
		}
	}
}

// streamLoad streams tasks, and counts the frames that brought their text.
type streamLoad struct {
	chunks     int
	textFrames atomic.Int64
}

// send expects the whole text in order, then the same as the result, then the end.
func (l *streamLoad) send(c *client) error {
	prompt := script.Stream(l.chunks, rand.Text())
	var whole strings.Builder
	whole.Grow(l.chunks * script.ChunkBytes)
	chunks, _ := script.Chunks(prompt)
	for chunk := range chunks {
		whole.WriteString(chunk)
	}
	body, err := c.post("/a2a", sendRequest("SendStreamingMessage", prompt))
	if err != nil {
		return err
	}
	var textFrames int64
	var answered, completed bool
	due := whole.String()
	for frame, err := range c.frames(body) {
		if err != nil {
			return err
		}
		completed = frame.StatusUpdate.Status.completed()
		update := frame.ArtifactUpdate
		if update.Artifact.Name != "StreamText" {
			answered = answered || due == "" && update.Artifact.isResult(whole.String())
			continue
		}
		if update.Append != (textFrames > 0) {
			return fmt.Errorf("%q: frame %d of the text has append %t", prompt, textFrames, update.Append)
		}
		textFrames++
		for _, part := range update.Artifact.Parts {
			var ok bool
			if due, ok = strings.CutPrefix(due, part.Text); !ok {
				return fmt.Errorf("%q: got %.80q where %.80q was due", prompt, part.Text, due)
			}
		}
	}
	if !answered || !completed {
		return fmt.Errorf("%q: %d bytes were not streamed; right result: %t; completed: %t", prompt, len(due), answered, completed)
	}
	l.textFrames.Add(textFrames)
	return nil
}
