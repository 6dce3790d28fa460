package openapi

import (
	"reflect"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
)

// components holds the named schemas. A struct that travels both ways has two,
// since an answer has every field that a request may leave out: Agent and AgentInput.
type components map[string]*jsonschema.Schema

const schemaPath = "#/components/schemas/"

// answer returns the schema of a t that the server writes.
func (c components) answer(t reflect.Type) *jsonschema.Schema {
	if t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct {
		return &jsonschema.Schema{Type: "array", Items: c.answer(t.Elem())}
	} else if t.Kind() != reflect.Struct {
		return scalar(t)
	}
	return &jsonschema.Schema{Ref: c.define(t, false)}
}

// request returns the schema of a route's body, or nil if it has no fields.
func (c components) request(spec *route.Spec) (ref *jsonschema.Schema, required bool) {
	if !spec.HasBody() {
		return nil, false
	}
	own := routeRules[spec.Name]
	body := c.reflect(spec.In, true, own.required...)
	for _, name := range own.without {
		body.Properties.Delete(name)
	}
	if body.Properties.Len() == 0 {
		return nil, false
	}
	if !spec.Lenient() {
		body.AdditionalProperties = jsonschema.FalseSchema
	}
	name := spec.Name + "Request"
	c[name] = body
	return &jsonschema.Schema{Ref: schemaPath + name}, len(body.Required) > 0
}

// define adds a struct's schema, and returns the reference to it.
func (c components) define(t reflect.Type, input bool) string {
	name := t.Name()
	if input {
		name += "Input"
	}
	if c[name] == nil {
		c[name] = c.reflect(t, input)
	}
	return schemaPath + name
}

// reflect describes one struct, and defines those that it holds.
func (c components) reflect(t reflect.Type, input bool, alsoRequired ...string) *jsonschema.Schema {
	reflector := newReflector()
	reflector.RequiredFromJSONSchemaTags = input // there are none; the rules say
	reflector.Lookup = func(inner reflect.Type) jsonschema.ID {
		if inner == t || inner.Kind() != reflect.Struct {
			return jsonschema.EmptyID
		}
		return jsonschema.ID(c.define(inner, input))
	}
	schema := reflector.ReflectFromType(t)
	schema.Version = ""
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		property, onWire := schema.Properties.Get(name)
		if !onWire {
			continue
		}
		rule := ruleOf(t, field, name)
		if input {
			rule.constrain(property)
		} else {
			rule.describe(property)
		}
		switch {
		case input && (rule.required || slices.Contains(alsoRequired, name)):
			schema.Required = append(schema.Required, name)
		case input, // where null is as good as absent
			nullable(field.Type) && options != "omitzero":
			schema.Properties.Set(name, orNull(property))
		}
	}
	return schema
}

func newReflector() *jsonschema.Reflector {
	return &jsonschema.Reflector{Anonymous: true, DoNotReference: true, AllowAdditionalProperties: true, Mapper: wireShape}
}

func scalar(t reflect.Type) *jsonschema.Schema {
	schema := newReflector().ReflectFromType(t)
	schema.Version = ""
	return schema
}

// wireShape describes the types that reflection would get wrong, apart from their null.
func wireShape(t reflect.Type) *jsonschema.Schema {
	switch {
	case t == reflect.TypeFor[agora.Time]():
		return &jsonschema.Schema{Type: "string", Format: "date-time"}
	case t == reflect.TypeFor[agora.Object]():
		return &jsonschema.Schema{Type: "object", AdditionalProperties: jsonschema.TrueSchema}
	case t.Kind() == reflect.Int64:
		return &jsonschema.Schema{Type: "integer", Format: "int64"}
	case enums[t] != nil:
		return &jsonschema.Schema{Type: "string", Enum: enums[t]}
	}
	return nil
}

// nullable reports whether the zero t is written as null.
func nullable(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer ||
		t == reflect.TypeFor[agora.Optional]() || t == reflect.TypeFor[agora.Time]() || t == reflect.TypeFor[agora.Object]()
}

func orNull(s *jsonschema.Schema) *jsonschema.Schema {
	if s.Ref != "" {
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{s, {Type: "null"}}}
	}
	if s.Enum != nil {
		s.Enum = append(slices.Clip(s.Enum), nil)
	}
	s.Type, s.Extras = "", object{"type": []string{s.Type, "null"}}
	return s
}
