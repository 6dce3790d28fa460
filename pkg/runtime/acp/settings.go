package acp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/runtime"
)

// askingModes are the ids that agents give to the mode in which they ask before
// they write. ACP does not say what a mode means. Codex's is the second.
var askingModes = []string{"default", "read-only"}

// setting is a choice that a session offers.
type setting struct {
	category string
	source   string // where the wanted value is written
	current  string
	values   []value
	// method sets it, given params and the value's id as the parameter key.
	method, key string
	params      map[string]any
}

type value struct{ id, name string }

// find returns the id of the value with this id or name, or "".
func (s setting) find(wanted string) string {
	i := slices.IndexFunc(s.values, func(v value) bool { return v.id == wanted })
	if i < 0 {
		i = slices.IndexFunc(s.values, func(v value) bool { return strings.EqualFold(v.name, wanted) })
	}
	if i < 0 {
		return ""
	}
	return s.values[i].id
}

// setting reads a config option, or else the older field and method that the category had to itself.
func (s *session) setting(category, title, idField string) setting {
	found := setting{category: category, source: "agora.json", params: map[string]any{"sessionId": s.id}}
	add := func(list gjson.Result, idField string) {
		for _, v := range list.Array() {
			if id := v.Get(idField).Str; id != "" {
				found.values = append(found.values, value{id, v.Get("name").Str})
			}
		}
	}
	if option := s.offer.Get(`configOptions.#(category=="` + category + `")`); option.Exists() {
		found.current, found.method, found.key = option.Get("currentValue").Str, sdk.AgentMethodSessionSetConfigOption, "value"
		found.params["configId"] = option.Get("id").Str
		add(option.Get("options"), "value")
		add(option.Get("options.#.options|@flatten"), "value") // in groups
		return found
	}
	state := s.offer.Get(category + "s")
	found.current, found.method, found.key = state.Get("current"+title+"Id").Str, "session/set_"+category, category+"Id"
	add(state.Get("available"+title+"s"), idField)
	return found
}

// configure sets the session's model and mode, and returns the model, if the agent names it.
func (s *session) configure(ctx context.Context, opts Options, route agora.ModelRoute) (model string, err error) {
	offered := s.setting("model", "Model", "modelId")
	if route.Provider != "" {
		route.Model = route.Provider + "/" + route.Model // as agents with several providers name them
	}
	if route.Model != "" {
		offered.source = runtime.RouteSource
	}
	if model, err = s.choose(ctx, offered, cmp.Or(route.Model, opts.Model)); err != nil {
		return "", err
	}
	effort := s.setting("thought_level", "ThoughtLevel", "id")
	effort.source = runtime.RouteSource
	if _, err = s.choose(ctx, effort, route.ReasoningEffort); err != nil {
		return "", err
	}
	mode, wanted := s.setting("mode", "Mode", "id"), opts.Mode
	for _, asking := range askingModes {
		wanted = cmp.Or(wanted, mode.find(asking))
	}
	_, err = s.choose(ctx, mode, wanted)
	return model, err
}

// choose returns the value that is in force. With none wanted, it changes nothing.
func (s *session) choose(ctx context.Context, what setting, wanted string) (string, error) {
	if wanted == "" || wanted == what.current {
		return what.current, nil
	}
	id := what.find(wanted)
	if id == "" {
		var ids []string
		for _, v := range what.values {
			ids = append(ids, v.id)
		}
		offered := cmp.Or(agora.Clip(strings.Join(ids, ", "), maxReasonBytes), "no choice")
		return "", runtime.Fail(agora.FailAgentStart,
			fmt.Errorf("the agent has no %s %q: it offers %s; correct or remove its %[1]s in %[4]s", what.category, wanted, offered, what.source))
	}
	what.params[what.key] = id
	_, err := s.call(ctx, what.method, what.params)
	return id, inWords(what.method, err)
}
