package acp

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
)

const (
	// maxNameBytes bounds a tool's name and a call's id in an event.
	maxNameBytes = 200
	// maxHeldCalls keeps a flood of calls from going unseen by the node's limits.
	maxHeldCalls = 100
	// maxCallBytes bounds what a turn keeps: its open calls, and the ids of the others.
	maxCallBytes = 64 << 20
	// What keeping a call takes, besides its text.
	openCallBytes, closedCallBytes = 512, 32
)

// calls are a turn's tool calls, by id.
type calls struct {
	open   map[string]*call
	closed map[string]bool
	bytes  int
}

// call is all that has been said about one tool call.
type call struct {
	id, name, title, status           string
	input, output, content, locations gjson.Result
	announced                         bool
}

func (c *call) size() int {
	size := openCallBytes + len(c.id) + len(c.name) + len(c.title) + len(c.status)
	return size + len(c.input.Raw) + len(c.output.Raw) + len(c.content.Raw) + len(c.locations.Raw)
}

// merge lays an update over c. A field that it lacks stays as it was. What it
// keeps is copied, since a part of a message would hold all of it in memory.
func (c *call) merge(u gjson.Result) {
	text := func(key string) string { return strings.Clone(u.Get(key).Str) }
	if !c.announced { // a result must carry the name that its call had
		c.name = cmp.Or(text("name"), text("_meta.toolName"), text("_meta.claudeCode.toolName"), c.name, text("kind"))
	}
	c.title = cmp.Or(text("title"), c.title)
	c.status = cmp.Or(text("status"), c.status)
	for key, field := range map[string]*gjson.Result{"rawInput": &c.input, "rawOutput": &c.output, "content": &c.content, "locations": &c.locations} {
		if v := u.Get(key); !isEmpty(v) {
			*field = gjson.Parse(strings.Clone(v.Raw))
		}
	}
}

func isEmpty(v gjson.Result) bool {
	empty := true
	v.ForEach(func(_, item gjson.Result) bool {
		empty = v.Type == gjson.Null && item.Type == gjson.Null
		return false
	})
	return empty
}

func (c *call) event(kind agora.EventType, text string) agora.Event {
	return agora.Event{Type: kind, Tool: c.tool(), CallID: agora.Clip(c.id, maxNameBytes), Text: text}
}

func (c *call) tool() string { return agora.Clip(cmp.Or(c.name, "tool"), maxNameBytes) }

// arguments returns the call's input as JSON, or failing that what else is known of it.
func (c *call) arguments() string {
	if c.input.Exists() {
		return c.input.Raw
	}
	return c.described()
}

// described returns the call as JSON, with the diffs and places that the agent shows for it.
func (c *call) described() string {
	var members []string
	add := func(key string, v gjson.Result) {
		if v.Exists() {
			members = append(members, `"`+key+`":`+v.Raw)
		}
	}
	add("arguments", c.input)
	add("content", c.content)
	if !c.input.Exists() {
		add("locations", c.locations)
		if c.title != "" {
			members = append(members, `"title":`+string(gjson.AppendJSONString(nil, c.title)))
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (c *call) result() string {
	var parts []string
	for _, item := range c.content.Array() {
		switch item.Get("type").Str {
		case "content":
			parts = append(parts, textOf(item.Get("content")))
		case "diff":
			if c.status == "completed" {
				parts = append(parts, "Changed "+item.Get("path").Str)
			}
		}
	}
	return cmp.Or(strings.Join(parts, "\n"), c.output.String())
}

// lookUp returns the open call that u is about, with u merged into it.
func (cs *calls) lookUp(u gjson.Result) *call {
	id := u.Get("toolCallId").Str
	c := cs.open[id]
	if c == nil {
		c = &call{id: strings.Clone(id)}
		cs.open[c.id] = c
		cs.bytes += c.size()
		if cs.closed[id] {
			delete(cs.closed, id)
			cs.bytes -= closedCallBytes + len(id)
		}
	}
	cs.bytes -= c.size()
	c.merge(u)
	cs.bytes += c.size()
	return c
}

func (cs *calls) close(c *call) {
	delete(cs.open, c.id)
	cs.closed[c.id] = true
	cs.bytes += closedCallBytes + len(c.id) - c.size()
}

// holdsTooMuch reports whether the turn's calls are past [maxCallBytes].
func (t *turn) holdsTooMuch() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.calls.bytes > maxCallBytes
}

// track follows a call. Agents often name one before they know its input, so its
// event waits for that, or for it to start.
func (t *turn) track(u gjson.Result, isNew bool) {
	if !isNew && t.calls.closed[u.Get("toolCallId").Str] {
		return
	}
	c := t.calls.lookUp(u)
	switch {
	case c.status == "completed", c.status == "failed":
		t.finish(c, c.result())
	case c.status == "in_progress", c.input.Exists(), len(t.calls.open) > maxHeldCalls:
		t.announce(c)
	}
}

func (t *turn) announce(c *call) {
	if !c.announced {
		c.announced, t.midReply = true, false
		t.meter.toolCalls++
		t.emit(c.event(agora.EventToolCall, c.arguments()))
	}
}

func (t *turn) finish(c *call, result string) {
	t.announce(c)
	t.calls.close(c)
	e := c.event(agora.EventToolResult, result)
	e.IsError = c.status != "completed"
	t.emit(e)
}

func (t *turn) announceRest() {
	for _, id := range slices.Sorted(maps.Keys(t.calls.open)) {
		t.announce(t.calls.open[id])
	}
}
