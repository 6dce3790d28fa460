package openapi

import (
	"reflect"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
)

// refusals are the answers whose body is an [agora.Error].
var refusals = []struct {
	status, name, description string
	applies                   func(*route.Spec) bool
}{
	{"400", "Invalid", "The input is wrong; field says where.", func(s *route.Spec) bool { return s.HasBody() || len(s.Params()) > 0 }},
	{"401", "NoToken", "There is no token or session, or the password is wrong.", checksCaller},
	{"403", "Forbidden", "The token is unknown or lacks the scope, or the Host or Origin is not allowed.", func(s *route.Spec) bool { return s != route.Ready }},
	{"404", "NotFound", "There is no such thing, or it is someone else's.", func(s *route.Spec) bool { return s.HasBody() || strings.Contains(s.Path, "{") }},
	{"409", "Conflict", "The state does not allow it. On fenced, stop the work; on late, the result changed nothing.", (*route.Spec).HasBody},
	{"410", "Gone", "The log has been pruned.", func(s *route.Spec) bool { return s.Media == route.EventStream || s == route.DispatchLog.Spec }},
	{"413", "TooLarge", "The body, or the attempt's log, is past its limit.", (*route.Spec).HasBody},
	{"429", "Overloaded", "The caller has too much open or waiting, or has tried too many passwords.", func(s *route.Spec) bool { return checksCaller(s) && !s.NeverShed }},
	{"503", "Unavailable", "The server cannot serve for now.", func(s *route.Spec) bool { return checksCaller(s) || s == route.Ready }},
	{"default", "Failure", "Any other failure.", func(*route.Spec) bool { return true }},
}

func checksCaller(s *route.Spec) bool {
	return s.Scope != route.Anyone || s == route.SignIn || s == route.Setup
}

func refusalResponses(schemas components) object {
	all := object{}
	for _, r := range refusals {
		response := object{"description": r.description, "content": content(route.JSON, schemas.answer(reflect.TypeFor[agora.Error]()))}
		if r.status == "429" || r.status == "503" {
			response["headers"] = object{"Retry-After": object{
				"description": "Seconds to wait before trying again.", "required": true, "schema": &jsonschema.Schema{Type: "integer"},
			}}
		}
		all[r.name] = response
	}
	return all
}
