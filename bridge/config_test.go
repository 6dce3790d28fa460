package bridge

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

type sampleLimits struct {
	Low  int `json:"low"`
	High int `json:"high"`
}

type sampleConfig struct {
	Name   string       `json:"name" jsonschema:"required"`
	On     bool         `json:"on"`
	Limits sampleLimits `json:"limits"`
	Tags   []string     `json:"tags"`
}

func (c sampleConfig) Validate() error {
	if c.Limits.Low > c.Limits.High {
		return errors.New("low is above high")
	}
	return nil
}

func TestRowIsLaidOverTheDefaults(t *testing.T) {
	for row, want := range map[string]string{
		`{"name":"a"}`:                         "{a true {1 9} [x y]}",
		`{"name":"a","on":false,"tags":["z"]}`: "{a false {1 9} [z]}",
		`{"name":"a","on":null}`:               "{a true {1 9} [x y]}",
		`{"name":"a","limits":{"high":2}}`:     "{a true {1 2} [x y]}",
		`{"name":"a","limits":{"high":null}}`:  "{a true {1 9} [x y]}",
		`{"name":"a","limits":{"hihg":null}}`:  `limits: additional properties 'hihg' not allowed; did you mean "high"?`,
		`{}`:                                   "missing property 'name'",
		`{"name":"a","limits":{"hihg":2}}`:     `limits: additional properties 'hihg' not allowed; did you mean "high"?`,
		"{\"tags\":[\"\ufffd\"]}":              "tags holds bytes that are not UTF-8; save the file as UTF-8",
		`{"name":"a","tags":["z",1]}`:          "tags.1: got number, want string",
		`{"name":"a","limits":{"low":10}}`:     "low is above high",
	} {
		var keys layer
		check.OK(t, agora.DecodeJSON([]byte(row), &keys))
		config := NewConfig(sampleConfig{On: true, Limits: sampleLimits{1, 9}, Tags: []string{"x", "y"}})
		err := config.load(keys)
		got := fmt.Sprint(config.Get())
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s gave %s, want %s", row, got, want)
		}
	}
}

func TestBlankKeysAreUnsetAtAnyDepth(t *testing.T) {
	type nested struct {
		List  []sampleLimits          `json:"list"`
		Named map[string]sampleLimits `json:"named"`
		Free  map[string]any          `json:"free"`
	}
	config := NewConfig(nested{})
	err := config.load(layer{"list": []byte(`[{"low":null,"high":2}]`), "named": []byte(`{"a":{"low":3,"high":null}}`), "free": []byte(`{"kept":null}`)})
	if got, want := fmt.Sprint(config.Get()), "{[{0 2}] map[a:{3 0}] map[kept:<nil>]}"; err != nil || got != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func TestCheckConfig(t *testing.T) {
	type login struct {
		Token string `json:"token" bridge:"secret"`
	}
	plugin := &Plugin{Config: NewConfig(sampleConfig{}), Settings: NewSettings(login{})}
	name := json.RawMessage(`"a"`)
	for _, test := range []struct {
		row  layer
		want string
	}{
		{layer{"name": name, "on": nil, "token": nil, ProgramKey: []byte(`{}`)}, "<nil>"},
		{layer{"name": nil}, "<nil>"},
		{layer{}, "missing property 'name'"},
		{layer{"name": name, "limits": []byte(`{"low":1}`)}, "low is above high"},
		{layer{"name": name, "token": []byte(`12345`)}, "token: must be text; put it in quotes"},
		{layer{"name": name, "Token": nil}, `"Token" is not a known key; did you mean "token"?`},
		{layer{"name": name, "colour": nil}, `"colour" is not a known key; the keys are limits, name, on, tags, token`},
	} {
		if got := fmt.Sprint(plugin.CheckConfig(test.row)); got != test.want {
			t.Errorf("%s gave %s, want %s", test.row, got, test.want)
		}
	}
}

func TestRecursiveInputIsChecked(t *testing.T) {
	type tree struct {
		Name     string `json:"name"`
		Children []tree `json:"children,omitempty"`
	}
	run, err := NewTool[tree]("walk", "Walks a tree.", nil).checked()
	check.OK(t, err)
	_, err = run(t.Context(), Call{}, []byte(`{"name":"a","children":[{"name":"b","children":[{}]}]}`))
	if err == nil || !strings.HasSuffix(err.Error(), "children.0.children.0: missing property 'name'") {
		t.Errorf("got %v, want the inner node's fault", err)
	}
}
