package main

import (
	"crypto/rand"
	"fmt"

	"github.com/go-json-experiment/json"
)

// blockingSend sends a prompt that no other request has, and expects a
// completed task whose only artifact repeats it.
func blockingSend(c *client) error {
	messageID := rand.Text()
	prompt := "Please repeat " + messageID
	body, err := c.call(`{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{"message":{"messageId":"` +
		messageID + `","role":"ROLE_USER","parts":[{"text":"` + prompt + `"}]}}}`)
	if err != nil {
		return err
	}
	var reply struct {
		Result struct {
			Task struct {
				Status struct {
					State string `json:"state"`
				} `json:"status"`
				Artifacts []struct {
					Name  string `json:"name"`
					Parts []struct {
						Text string `json:"text"`
					} `json:"parts"`
				} `json:"artifacts"`
			} `json:"task"`
		} `json:"result"`
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return fmt.Errorf("%w: %s", err, body)
	}
	task := &reply.Result.Task
	if a := task.Artifacts; task.Status.State != "TASK_STATE_COMPLETED" ||
		len(a) != 1 || a[0].Name != "Result" || len(a[0].Parts) != 1 || a[0].Parts[0].Text != prompt {
		return fmt.Errorf("wrong answer to %q: %s", prompt, body)
	}
	return nil
}
