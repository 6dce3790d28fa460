package openapi_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/testkit/check"
)

type object = map[string]any

func parse(data []byte) any { return check.Must(jsonschema.UnmarshalJSON(bytes.NewReader(data))) }

// checker is a transport that holds every exchange against the document.
type checker struct {
	t         *testing.T
	document  object
	compiler  *jsonschema.Compiler
	server    http.Handler
	routes    *http.ServeMux
	succeeded map[string]bool // by route name
}

func newChecker(t *testing.T, server http.Handler) *checker {
	served := httptest.NewRecorder()
	server.ServeHTTP(served, httptest.NewRequest(http.MethodGet, "http://localhost/api/openapi.json", nil))
	c := &checker{
		t: t, document: parse(served.Body.Bytes()).(object), compiler: jsonschema.NewCompiler(),
		server: server, routes: http.NewServeMux(), succeeded: map[string]bool{},
	}
	// The document lets answers gain fields later. Today's must all be in it.
	for name, schema := range c.at("/components/schemas") {
		if !strings.HasSuffix(name, "Request") && !strings.HasSuffix(name, "Input") {
			schema.(object)["additionalProperties"] = false
		}
	}
	c.compiler.AssertFormat()
	check.OK(t, c.compiler.AddResource("urn:openapi", c.document))
	for _, spec := range route.All() {
		c.routes.HandleFunc(spec.Pattern(), func(w http.ResponseWriter, r *http.Request) { c.exchange(spec, w.(*httptest.ResponseRecorder), r) })
	}
	return c
}

func escape(key string) string { return strings.ReplaceAll(key, "/", "~1") }

func operationOf(spec *route.Spec) string {
	return "/paths/" + escape(spec.Path) + "/" + strings.ToLower(spec.Method)
}

// at returns the object at a JSON pointer, or nil.
func (c *checker) at(pointer string) object {
	found := c.document
	for _, key := range strings.Split(pointer, "/")[1:] {
		found, _ = found[strings.ReplaceAll(key, "~1", "/")].(object)
	}
	return found
}

func (c *checker) validate(pointer string, value any) error {
	return check.Must(c.compiler.Compile("urn:openapi#" + strings.NewReplacer("{", "%7B", "}", "%7D").Replace(pointer))).Validate(value)
}

func (c *checker) expect(what, pointer string, value any) {
	if err := c.validate(pointer, value); err != nil {
		c.t.Errorf("%s: %v", what, err)
	}
}

func (c *checker) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	c.routes.ServeHTTP(w, r.Clone(r.Context()))
	return w.Result(), nil
}

func (c *checker) exchange(spec *route.Spec, w *httptest.ResponseRecorder, r *http.Request) {
	var body bytes.Buffer
	if r.Body != nil {
		check.Must(body.ReadFrom(r.Body))
	}
	inner := httptest.NewRequest(r.Method, r.URL.String(), bytes.NewReader(body.Bytes()))
	inner.Header = r.Header
	c.server.ServeHTTP(w, inner)

	operation := operationOf(spec)
	c.checkAnswer(spec, operation, w)
	if w.Code < 300 {
		c.succeeded[spec.Name] = true
		c.checkParameters(spec, operation, r)
		c.checkBody(spec, operation, r, body.Bytes())
	}
}

func (c *checker) checkAnswer(spec *route.Spec, operation string, w *httptest.ResponseRecorder) {
	what, pointer := fmt.Sprint(spec.Name, " answered ", w.Code), fmt.Sprint(operation, "/responses/", w.Code)
	if ref, shared := c.at(pointer)["$ref"].(string); shared {
		pointer = ref[1:]
	}
	for name := range c.at(pointer + "/headers") {
		c.expect(what, pointer+"/headers/"+name+"/schema", parse([]byte(w.Header().Get(name))))
	}
	media, _, _ := strings.Cut(w.Header().Get("Content-Type"), ";")
	if spec.Media == route.Download && w.Code == spec.Status {
		media = route.Download
	}
	content := pointer + "/content/" + escape(media)
	switch {
	case c.at(pointer) == nil || (c.at(content) == nil && w.Body.Len() > 0):
		c.t.Errorf("%s as %q, which the document lacks: %s", what, media, w.Body)
	case media == route.JSON:
		c.expect(what, content+"/schema", parse(w.Body.Bytes()))
	case media == route.EventStream:
		for line := range strings.Lines(w.Body.String()) {
			if data, ok := strings.CutPrefix(line, "data: "); ok {
				c.expect(what, content+"/x-event-data", parse([]byte(data)))
			}
		}
	}
}

func (c *checker) checkParameters(spec *route.Spec, operation string, r *http.Request) {
	query, path := r.URL.Query(), spec.Path
	for i, p := range c.at(operation)["parameters"].([]any) {
		p := p.(object)
		name := p["name"].(string)
		text := map[any]string{"path": r.PathValue(name), "query": query.Get(name), "header": r.Header.Get(name)}[p["in"]]
		query.Del(name)
		path = strings.Replace(path, "{"+name+"}", text, 1)
		var value any = text
		if text == "" && p["required"] != true {
			continue
		} else if p["schema"].(object)["type"] != "string" {
			value = parse([]byte(text))
		}
		c.expect(spec.Name+" "+name, operation+"/parameters/"+strconv.Itoa(i)+"/schema", value)
	}
	if len(query) > 0 || path != r.URL.Path {
		c.t.Errorf("%s has parameters that the document lacks: %s", spec.Name, r.URL)
	}
}

// checkBody also changes each part of a good body, and expects the document and
// the server to judge the change alike.
func (c *checker) checkBody(spec *route.Spec, operation string, r *http.Request, data []byte) {
	if len(data) == 0 || string(data) == "{}" {
		if c.at(operation + "/requestBody")["required"] == true {
			c.t.Errorf("%s needs no body", spec.Name)
		}
		return
	}
	pointer, body := operation+"/requestBody/content/"+escape(route.JSON)+"/schema", parse(data)
	if err := c.validate(pointer, body); err != nil {
		c.t.Errorf("%s was sent %s: %v", spec.Name, data, err)
		return
	}
	mutate(body, "", func(field string, to any) {
		in := reflect.New(spec.In).Interface()
		refusal := cmp.Or(agora.DecodeJSON(check.Must(json.Marshal(body)), in), spec.Bind(r, in))
		if p, checked := in.(interface{ Validate() error }); checked {
			refusal = cmp.Or(refusal, p.Validate())
		}
		if p, lastEvents := in.(*agora.DispatchCompleteParams); lastEvents {
			refusal = cmp.Or(refusal, p.Report.Validate()) // the server drops them, and keeps the result
		}
		_, isText := to.(string)
		switch invalid := c.validate(pointer, body); {
		case invalid != nil && refusal == nil:
			c.t.Errorf("%s with %s = %.20v: only the document refuses it: %v", spec.Name, field, to, invalid)
		case invalid != nil || refusal == nil:
		case isText && !strings.Contains(refusal.Error(), "one of"): // the document has no patterns
		case to == nil && (slices.Contains(requiredAtTimes, field) || slices.Contains(requiredAtTimesIn[spec.Name], field)):
		default:
			c.t.Errorf("%s with %s = %.20v: only the server refuses it: %v", spec.Name, field, to, refusal)
		}
	})
}

// requiredAtTimes depend on another field, which their descriptions name.
var requiredAtTimes = []string{".merge_commit", ".workflow_override.stages.gate.type", ".workflow_override.stages.gate.required", ".error", ".retry_delay_seconds", ".events.progress", ".questions", ".call", ".dispatch_id", ".answers", ".assessment.target_paths"}

// requiredAtTimesIn is requiredAtTimes for names that other routes always require.
var requiredAtTimesIn = map[string][]string{"OperationAssess": {".operation_id", ".node_id", ".root", ".project_file"}, "GovernedRevise": {".plan", ".reason"}, "ConsentRequest": {".operation_id", ".reason"}}

// edges are the numbers on both sides of each limit.
var edges = strings.Fields(`-1 1 10 11 14 15 59 60 100 101 600 601 1000 1001 3600 3601 2592000 2592001
	31536000 31536001 2147483647 2147483648 3153600000 3153600001`)

// texts are a value of no enum, and one past each common length.
var texts = []string{"other", strings.Repeat("x", agora.MaxKeyChars+1), strings.Repeat("x", agora.MaxReasonChars+1)}

// mutate calls judge after each of many small changes to value, where nil is null or a removal.
func mutate(value any, path string, judge func(field string, to any)) {
	items, _ := value.([]any)
	for _, item := range items {
		mutate(item, path, judge)
	}
	members, _ := value.(object)
	for _, key := range slices.Collect(maps.Keys(members)) {
		field, original := path+"."+key, members[key]
		delete(members, key)
		judge(field, nil)
		members[key] = nil
		judge(field, nil)
		switch original.(type) {
		case string:
			for _, text := range texts {
				members[key] = text
				judge(field, text)
			}
		case json.Number:
			for _, edge := range edges {
				members[key] = json.Number(edge)
				judge(field, members[key])
			}
		}
		members[key] = original
		mutate(original, field, judge)
	}
}
