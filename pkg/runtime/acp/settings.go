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
	found := setting{category: category, params: map[string]any{"sessionId": s.id}}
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
func (s *session) configure(ctx context.Context, opts Options) (model string, err error) {
	if model, err = s.choose(ctx, s.setting("model", "Model", "modelId"), opts.Model); err != nil {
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
			fmt.Errorf("the agent has no %s %q: it offers %s; correct or remove its %[1]s in agora.json", what.category, wanted, offered))
	}
	what.params[what.key] = id
	_, err := s.call(ctx, what.method, what.params)
	return id, inWords(what.method, err)
}
