// Package openapi describes the route table and its types as OpenAPI 3.1.
package openapi

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/invopop/jsonschema"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
)

type object = map[string]any

// Document returns the description, which is made on first use.
var Document = sync.OnceValue(func() agora.Object {
	schemas, paths := components{}, map[string]object{}
	for _, spec := range route.All() {
		if paths[spec.Path] == nil {
			paths[spec.Path] = object{}
		}
		paths[spec.Path][strings.ToLower(spec.Method)] = operation(spec, schemas)
	}
	document, err := json.Marshal(object{ // with sorted keys
		"openapi": "3.1.0",
		"info": object{
			"title": "Agora", "version": agora.Version(),
			"description": "Hand work to coding agents, and follow it. Answers may gain fields and event types; ignore those that you do not know.",
		},
		"servers": []object{{"url": "/"}},
		"paths":   paths,
		"components": object{
			"schemas":   schemas,
			"responses": refusalResponses(schemas),
			"securitySchemes": object{"token": object{
				"type": "http", "scheme": "bearer",
				"description": "The admin token, a client's or a node's. A node's scopes reach only its own {node}.",
			}, "session": object{
				"type": "apiKey", "in": "cookie", "name": route.SessionCookie,
				"description": "A person who is signed in. Under /api/ it also stands for a token: a member's for a client's, and an admin's for the admin's.",
			}},
		},
	})
	if err != nil {
		panic(err) // it holds only maps, slices and schemas
	}
	return document
})

func operation(spec *route.Spec, schemas components) object {
	op := object{
		"operationId": spec.Name, "summary": spec.Summary, "security": security(spec.Scope),
		"parameters": parameters(spec), "responses": responses(spec, schemas),
	}
	if body, required := schemas.request(spec); body != nil {
		op["requestBody"] = object{"required": required, "content": content(route.JSON, body)}
	}
	return op
}

func content(media string, schema *jsonschema.Schema) object {
	return object{media: object{"schema": schema}}
}

// security lists the alternatives that may call a route.
func security(scope agora.Scope) []object {
	token := func(scopes ...agora.Scope) object { return object{"token": append([]agora.Scope{}, scopes...)} }
	switch scope {
	case route.Anyone:
		return []object{}
	case route.AnyToken:
		return []object{token()}
	case agora.ScopeHuman:
		return []object{{"session": []string{}}}
	case agora.ScopeAdmin:
		return []object{token(scope)}
	default:
		return []object{token(scope), token(agora.ScopeAdmin)}
	}
}

func parameters(spec *route.Spec) []object {
	all := []object{}
	for _, p := range spec.Params() {
		schema, in := scalar(p.Field.Type), "query"
		if p.InPath {
			in = "path"
		}
		ruleOf(spec.In, p.Field, p.Name).constrain(schema)
		all = append(all, object{"name": p.Name, "in": in, "required": p.InPath, "schema": schema})
	}
	if spec.Media == route.EventStream {
		all = append(all, object{
			"name": "Last-Event-ID", "in": "header", "description": "Takes the place of after.",
			"schema": &jsonschema.Schema{Type: "integer", Minimum: "0"},
		})
	}
	return all
}

func responses(spec *route.Spec, schemas components) object {
	all := object{}
	success := object{"description": http.StatusText(spec.Status), "content": content(spec.Media, schemas.answer(spec.Out))}
	if spec.Media == route.EventStream {
		// OpenAPI 3.1 has no keyword for the items of a stream.
		success["content"] = object{spec.Media: object{"schema": &jsonschema.Schema{Type: "string"}, "x-event-data": schemas.answer(spec.Out)}}
		success["description"] = "Server-sent events, until the dispatch ends. Each has an Event as its data, and that event's seq as its id."
		all["204"] = object{"description": "The dispatch has ended, and has no later event."}
	}
	all[strconv.Itoa(spec.Status)] = success
	for _, r := range refusals {
		if r.applies(spec) {
			all[r.status] = object{"$ref": "#/components/responses/" + r.name}
		}
	}
	return all
}
