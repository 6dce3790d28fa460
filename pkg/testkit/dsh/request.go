package dsh

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Request is what DSH asked the model.
type Request struct {
	SessionID string
	Model     string
	// Messages is the whole history, starting with the system prompt.
	Messages []Message
	// Tools names the tools on offer.
	Tools []string
	// Body is the request as it was sent.
	Body gjson.Result
}

// Message is one entry of the history that the model sees.
type Message struct {
	Role string // system, user, assistant or tool
	Text string
}

// Texts returns the text of each message with this role.
func (r Request) Texts(role string) []string {
	var texts []string
	for _, message := range r.Messages {
		if message.Role == role {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

// Saw reports whether any message holds text.
func (r Request) Saw(text string) bool {
	return slices.ContainsFunc(r.Messages, func(m Message) bool { return strings.Contains(m.Text, text) })
}

func parseRequest(sessionID string, body []byte) Request {
	r := Request{SessionID: sessionID, Body: gjson.ParseBytes(body)}
	r.Model = r.Body.Get("model").Str
	for _, message := range r.Body.Get("messages").Array() {
		r.Messages = append(r.Messages, Message{Role: message.Get("role").Str, Text: textOf(message.Get("content"))})
	}
	for _, name := range r.Body.Get("tools.#.function.name").Array() {
		r.Tools = append(r.Tools, name.Str)
	}
	return r
}

// textOf reads content that is a string or a list of blocks.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var text strings.Builder
	for _, block := range content.Get(`#(type=="text")#.text`).Array() {
		text.WriteString(block.Str)
	}
	return text.String()
}

// forTitle reports whether DSH only wants a name for the session.
func (r Request) forTitle() bool { return len(r.Tools) == 0 && r.Body.Get("max_tokens").Int() == 64 }
