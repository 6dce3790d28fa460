package route

import (
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// Param is an input field that travels in the URL.
type Param struct {
	Name   string
	InPath bool // else in the query
	Field  reflect.StructField
}

// paramsOf finds a route's URL parameters. A field with both tags is in the path
// where the route has a place for it.
func paramsOf(in reflect.Type, path string) (params []Param) {
	for _, f := range reflect.VisibleFields(in) {
		if name := f.Tag.Get("path"); name != "" && strings.Contains(path, "{"+name+"}") {
			params = append(params, Param{name, true, f})
		} else if name := f.Tag.Get("query"); name != "" {
			params = append(params, Param{name, false, f})
		}
	}
	return params
}

// URL returns the path and query that carry the URL parameters of *in.
func (s *Spec) URL(in any) string {
	path, query := s.Path, url.Values{}
	for _, p := range s.Params() {
		value := reflect.ValueOf(in).Elem().FieldByIndex(p.Field.Index)
		if p.InPath {
			path = strings.Replace(path, "{"+p.Name+"}", escapeSegment(value.String()), 1)
		} else if !value.IsZero() {
			query.Set(p.Name, fmt.Sprint(value.Interface()))
		}
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// Bind sets the URL parameters of *in from r. It is the inverse of URL.
func (s *Spec) Bind(r *http.Request, in any) error {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil { // to skip the bad part would drop a filter
		return agora.Invalidf("query", "is not well formed: %v; write %% as %%25 and ; as %%3B", err)
	}
	for _, p := range s.Params() {
		text := query.Get(p.Name)
		if p.InPath {
			text = r.PathValue(p.Name)
		}
		if text == "" {
			continue
		}
		switch value := reflect.ValueOf(in).Elem().FieldByIndex(p.Field.Index); value.Kind() {
		case reflect.String:
			value.SetString(text)
		case reflect.Bool:
			b, err := strconv.ParseBool(text)
			if err != nil {
				return agora.Invalidf(p.Name, "must be true or false")
			}
			value.SetBool(b)
		default:
			n, err := strconv.ParseInt(text, 10, value.Type().Bits())
			if err != nil {
				return agora.Invalidf(p.Name, "must be a whole number")
			}
			value.SetInt(n)
		}
	}
	return nil
}

// escapeSegment also escapes "." and "..", which would be cleaned out of a path.
func escapeSegment(s string) string {
	if s == "." || s == ".." {
		return strings.Repeat("%2E", len(s))
	}
	return url.PathEscape(s)
}
