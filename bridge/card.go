package bridge

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/httpx"
)

// settingsView is all that the card draws. It holds no secret.
type settingsView struct {
	// Listed is whether DSH knows the settings, and so has a place for the card.
	Listed  bool        `json:"listed"`
	Problem string      `json:"problem,omitempty"`
	Fields  []fieldView `json:"fields"`
}

type fieldView struct {
	field
	Value json.RawMessage `json:"value,omitzero"`
	// IsSet is whether a secret has a value.
	IsSet      bool   `json:"isSet"`
	Overridden bool   `json:"overridden"`
	FromEnv    bool   `json:"fromEnv"`
	Pending    bool   `json:"pending"` // changed, and waiting for a restart
	Note       string `json:"note,omitempty"`
	Problem    string `json:"problem,omitempty"`
}

func (s *Settings[T]) view() settingsView {
	s.mu.Lock()
	state, overrides, env, atStart := s.current.Load(), s.overrides(), s.env, s.atStart
	view := settingsView{Listed: s.stored.Available}
	s.mu.Unlock()

	var notes map[string]string
	if s.Notes != nil {
		notes = s.Notes(state.value)
	}
	now, then := s.form.keysOf(state.value), s.form.keysOf(atStart)
	for _, f := range s.form.fields {
		shown := fieldView{
			field: f, IsSet: now[f.Key] != nil, Overridden: overrides[f.Key] != nil, FromEnv: env[f.Key] != nil,
			Pending: f.Restart && !sameJSON(now[f.Key], then[f.Key]), Note: notes[f.Key],
		}
		if !f.Secret {
			shown.Value = now[f.Key]
		}
		if reason := state.ignored[f.Key]; reason != nil {
			shown.Problem = "This override is ignored: " + reason.Error()
		}
		view.Fields = append(view.Fields, shown)
	}
	return view
}

func (f *form) keysOf(value any) layer {
	var keys layer
	_ = agora.DecodeJSON(agora.ObjectOf(value), &keys) // a struct encodes as an object
	return f.pick(keys)
}

func sameJSON(a, b json.RawMessage) bool {
	var x, y any
	_, _ = agora.DecodeJSON(a, &x), agora.DecodeJSON(b, &y) // an absent value stays nil
	return reflect.DeepEqual(x, y)
}

// SettingsPath returns the route behind the plugin's settings card. GET answers
// {"ok": true, "value": {"fields": [...]}}, and so does a POST of
// {"set": {key: value}, "clear": [key]}.
func (p *Plugin) SettingsPath() string { return "/" + p.ID + "/bridge-settings" }

// cardRoute serves the card. problem tells why the plugin is down, if it is.
func (p *Plugin) cardRoute(problem func() string) Route {
	show := func(w http.ResponseWriter, _ *http.Request) {
		view := p.Settings.view()
		view.Problem = problem()
		w.Header().Set("Cache-Control", "no-store")
		httpx.WriteJSON(w, http.StatusOK, map[string]any{"ok": true, "value": view})
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /", show)
	mux.HandleFunc("POST /", func(w http.ResponseWriter, r *http.Request) {
		var change settingsChange
		body, err := httpx.ReadBody(w, r, defaultMaxBody)
		if err == nil {
			err = agora.DecodeStrictJSON(body, &change)
		}
		if err == nil {
			// A closed tab must not leave a change half stored.
			err = p.Settings.save(context.WithoutCancel(r.Context()), change)
		}
		if err != nil {
			Refuse(w, http.StatusBadRequest, "bad-request", err.Error())
			return
		}
		show(w, r)
	})
	return Route{Path: p.SettingsPath(), Handler: mux, Private: true}
}
