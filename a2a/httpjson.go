package a2a

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/errordetails"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agora/agora/pkg/agora"
)

// restCall is the HTTP+JSON binding.
type restCall struct {
	call
	op     *operation
	inPath map[string]string // the fields of the input that the path gives
}

// restError is a google.rpc.Status.
type restError struct {
	Code    int                   `json:"code"`
	Status  string                `json:"status"`
	Message string                `json:"message"`
	Details []*errordetails.Typed `json:"details"`
}

// serveHTTPJSON serves the routes below a base of depth segments. They are
// matched here because [http.ServeMux] has no pattern for "{id}:cancel", and
// finds "/{tenant}/tasks" in conflict with "/tasks/{id}".
func (h *handler) serveHTTPJSON(w http.ResponseWriter, r *http.Request, target string, depth int) {
	segments := strings.Split(r.URL.EscapedPath(), "/")[1+depth:]
	op, inPath, allowed := findRoute(r.Method, "", segments)
	if op == nil && allowed == nil {
		op, inPath, allowed = findRoute(r.Method, "{tenant}/", segments)
	}
	c := &restCall{call: h.newCall(w, r, target, replyType(r)), op: op, inPath: inPath}
	switch {
	case op == nil && allowed == nil:
		serveNotFound(w, r)
	case op == nil:
		allow := strings.Join(allowed, ", ")
		w.Header().Set("Allow", allow)
		_ = c.write(c.failure(&problem{kind: sdk.ErrMethodNotFound, httpStatus: http.StatusMethodNotAllowed, message: "this A2A address takes " + allow}))
	case !c.serve(c) && c.padded:
		// Here 200 means success, and it has been sent. Breaking the reply off
		// after the error keeps a client from taking that for a result.
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
}

// replyType is A2A's own media type, unless the caller accepts only plain JSON.
func replyType(r *http.Request) string {
	if accept := r.Header.Get("Accept"); strings.Contains(accept, mediaJSON) && !strings.Contains(accept, mediaA2A) {
		return mediaJSON
	}
	return mediaA2A
}

// findRoute returns the operation at a path, or else the verbs that the path takes.
func findRoute(verb, prefix string, segments []string) (op *operation, inPath map[string]string, allowed []string) {
	var matched string
	for i := range operations {
		op := &operations[i]
		if matched != "" && op.path != matched {
			break // "{id}" would match "{id}:cancel" too
		}
		if inPath, ok := matchPath(prefix+op.path, segments); ok {
			verbs := strings.Split(op.verbs, ", ")
			if slices.Contains(verbs, verb) {
				return op, inPath, nil
			}
			matched, allowed = op.path, append(allowed, verbs...)
		}
	}
	return nil, nil, allowed
}

func matchPath(pattern string, segments []string) (inPath map[string]string, ok bool) {
	if strings.Count(pattern, "/")+1 != len(segments) {
		return nil, false
	}
	inPath = map[string]string{}
	for i, want := range strings.Split(pattern, "/") {
		segment, _ := url.PathUnescape(segments[i]) // net/url escaped it
		if name, suffix, isField := strings.Cut(want, "}"); isField {
			value, found := strings.CutSuffix(segment, suffix)
			if !found || value == "" {
				return nil, false
			}
			inPath[name[1:]] = value
		} else if segment != want {
			return nil, false
		}
	}
	return inPath, true
}

func (c *restCall) read() (*operation, error) {
	if c.version != "" && c.version != currentVersion {
		return nil, errVersion(c.version)
	}
	return c.op, nil
}

// decode reads the body of a POST or else the query, and then the path, which wins.
func (c *restCall) decode(in any) error {
	read := c.decodeQuery
	if c.r.Method == http.MethodPost {
		read = c.decodeBody
	}
	if err := read(in); err != nil || len(c.inPath) == 0 {
		return err
	}
	return agora.DecodeJSON(agora.ObjectOf(c.inPath), in)
}

func (c *restCall) decodeBody(in any) error {
	if c.r.ContentLength == 0 {
		return nil
	}
	body, err := c.readBody()
	if err != nil || len(body) == 0 {
		return err
	}
	if err = agora.DecodeJSON(body, in); err != nil && !jsontext.Value(body).IsValid() {
		return problemf(sdk.ErrParseError, "%v", err)
	}
	return err
}

// decodeQuery offers each parameter as a string, and then as the number or
// boolean that it spells, so the input's own type decides.
func (c *restCall) decodeQuery(in any) error {
	query, err := url.ParseQuery(c.r.URL.RawQuery)
	if err != nil {
		return agora.Invalidf("query", "cannot be read: %v", err)
	}
	for name := range query {
		set := func(value any) error { return agora.DecodeJSON(agora.ObjectOf(map[string]any{name: value}), in) }
		text := query.Get(name)
		if text == "" {
			continue
		}
		if err = set(text); err == nil {
			continue
		}
		if number, notNumber := strconv.Atoi(text); notNumber == nil {
			err = set(number)
		} else if flag, notFlag := strconv.ParseBool(text); notFlag == nil {
			err = set(flag)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *restCall) result(out any) any { return out }

func (c *restCall) failure(p *problem) (int, any) {
	codes := errorCodes[p.kind]
	failure := restError{Code: cmp.Or(p.httpStatus, codes.http), Status: codes.grpc, Message: p.message, Details: []*errordetails.Typed{p.info()}}
	if failure.Code == http.StatusTooManyRequests {
		failure.Status = "RESOURCE_EXHAUSTED"
	}
	return failure.Code, map[string]restError{"error": failure}
}
