package main

import (
	"fmt"
	"strings"
)

const mcpVersion = "2025-06-18"

// mcpDispatch expects a completed dispatch that repeats its prompt, in both parts of the result.
func mcpDispatch(c *client) error {
	if c.headers == "" {
		if err := mcpInitialize(c); err != nil {
			return fmt.Errorf("initialize: %w", err)
		}
	}
	prompt := uniquePrompt()
	body, err := c.call("/mcp", `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"agora_task","arguments":{"action":"dispatch","wait_seconds":30,"prompt":"`+prompt+`"}}}`)
	if err != nil {
		return err
	}
	result, err := rpcResult[struct {
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
		Structured struct {
			Data struct {
				Status   string `json:"status"`
				Envelope struct {
					Answer string `json:"answer"`
				} `json:"result_envelope"`
			} `json:"data"`
		} `json:"structuredContent"`
	}](body)
	if err != nil {
		return err
	}
	if data := result.Structured.Data; data.Status != "completed" || data.Envelope.Answer != prompt ||
		len(result.Content) == 0 || !strings.Contains(result.Content[0].Text, prompt) {
		return fmt.Errorf("wrong answer to %q: %s", prompt, body)
	}
	return nil
}

func mcpInitialize(c *client) error {
	c.headers = "Accept: application/json, text/event-stream\r\n"
	body, err := c.call("/mcp", `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"`+mcpVersion+`","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`)
	if err != nil {
		return err
	}
	if _, err := rpcResult[struct{}](body); err != nil {
		return err
	}
	c.headers += "Mcp-Protocol-Version: " + mcpVersion + "\r\n"
	if session := c.replyHeader.Get("Mcp-Session-Id"); session != "" {
		c.headers += "Mcp-Session-Id: " + session + "\r\n"
	}
	_, err = c.call("/mcp", `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return err
}
