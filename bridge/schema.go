package bridge

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/invopop/jsonschema"
	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"github.com/tidwall/gjson"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/textfile"
)

const maxProblems = 10

// inputSchema returns t's schema with the object itself at the root, where
// models need it, and definitions only if something refers to them.
func inputSchema(t reflect.Type) []byte {
	whole := (&jsonschema.Reflector{Anonymous: true}).ReflectFromType(t)
	root, definitions := *whole, whole.Definitions
	if whole.Ref != "" {
		name := path.Base(whole.Ref)
		root = *definitions[name]
		if !bytes.Contains(agora.ObjectOf(definitions), []byte(`"`+whole.Ref+`"`)) {
			delete(definitions, name)
		}
	}
	root.Version, root.Definitions = "", definitions
	return agora.ObjectOf(&root)
}

type schema struct {
	source   []byte
	compiled *validator.Schema
}

func compileSchema(source []byte) (schema, error) {
	document, err := validator.UnmarshalJSON(bytes.NewReader(source))
	if err != nil {
		return schema{}, fmt.Errorf("the schema is not JSON: %w", err)
	}
	if root, _ := document.(map[string]any); root["type"] != "object" {
		return schema{}, errors.New(`the schema must have "type": "object"`)
	}
	const location = "urn:bridge:schema"
	compiler := validator.NewCompiler()
	if err := compiler.AddResource(location, document); err != nil {
		return schema{}, err
	}
	compiled, err := compiler.Compile(location)
	return schema{source, compiled}, err
}

// check says what is wrong with data, without quoting the keys in secrets.
func (s schema) check(data []byte, secrets ...string) error {
	value, err := validator.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return err
	}
	err = s.compiled.Validate(value)
	invalid, ok := errors.AsType[*validator.ValidationError](err)
	if !ok {
		return err
	}
	found := s.problems(invalid, secrets)
	slices.Sort(found)
	return errors.New(strings.Join(found[:min(len(found), maxProblems)], "; "))
}

func (s schema) problems(invalid *validator.ValidationError, secrets []string) (found []string) {
	for _, cause := range invalid.Causes {
		found = append(found, s.problems(cause, secrets)...)
	}
	if found != nil {
		return found
	}
	what := agora.Clip(invalid.ErrorKind.LocalizedString(message.NewPrinter(language.English)), 300)
	if unknown, ok := invalid.ErrorKind.(*kind.AdditionalProperties); ok {
		what += textfile.DidYouMean(slices.Min(unknown.Properties), s.keysAt(invalid.SchemaURL))
	}
	where := invalid.InstanceLocation
	mistyped, _ := invalid.ErrorKind.(*kind.Type)
	switch {
	case len(where) == 0:
		return []string{what}
	case slices.Contains(secrets, where[0]) && mistyped != nil && slices.Contains(mistyped.Want, "string"):
		what = "must be text; put it in quotes"
	case slices.Contains(secrets, where[0]):
		what = "breaks the rule " + strings.Join(invalid.ErrorKind.KeywordPath(), ".")
	}
	return []string{strings.Join(where, ".") + ": " + what}
}

// keysAt returns the properties of the part of the schema that a URL points to.
func (s schema) keysAt(url string) []string {
	_, pointer, _ := strings.Cut(url, "#")
	part := gjson.ParseBytes(s.source)
	for name := range jsontext.Pointer(pointer + "/properties").Tokens() {
		part = part.Get(gjson.Escape(name))
	}
	return slices.Sorted(maps.Keys(part.Map()))
}
