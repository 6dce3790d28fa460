package a2a

import (
	"errors"
	"net/http"
	"net/url"
	"testing"
	"unicode/utf8"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/testkit/check"
)

// The parts of a message, in either dialect, come back from its prompt.
func FuzzParts(f *testing.F) {
	for _, parts := range []string{
		`{"text":"a"},{"text":""},{"text":"\n"}`, `{"data":{"a": [1]}}`, `{"raw":"aGk","filename":"a\"b"}`,
		`{"url":"https://example.com/a"}`, `{"kind":"file","file":{"bytes":"aGk=","name":"n"}}`, `{}`,
	} {
		f.Add([]byte(`{"message":{"parts":[`+parts+`]}}`), false)
		f.Add([]byte(`{"message":{"parts":[`+parts+`]}}`), true)
	}
	f.Fuzz(func(t *testing.T, params []byte, legacy bool) {
		var request sendRequest
		if (&rpcCall{params: params, legacy: legacy}).decode(&request) != nil {
			return
		}
		prompt, spans, err := joinParts(request.Message.Parts)
		if err != nil {
			return
		}
		parts, ok := splitPrompt(prompt, spans)
		if again, _, err := joinParts(parts); !ok || err != nil || again != prompt {
			t.Fatalf("%q came back as %q, %v", prompt, again, err)
		}
	})
}

// A REST caller can write any spans; those that are believed can be sent.
func FuzzSpans(f *testing.F) {
	for _, spans := range []string{`[{"bytes":1},{"bytes":1,"kind":"data"}]`, `[{"bytes":-1}]`, `[{"before":9223372036854775807,"bytes":2}]`} {
		f.Add("a\n1", []byte(spans))
	}
	f.Fuzz(func(t *testing.T, prompt string, encoded []byte) {
		var spans []span
		if agora.DecodeJSON(encoded, &spans) != nil {
			return
		}
		if parts, ok := splitPrompt(prompt, spans); ok {
			check.OK(t, check.Err(agora.EncodeJSON(parts)))
		}
	})
}

// Any task id reaches the operation that its path spells.
func FuzzRoute(f *testing.F) {
	for _, id := range []string{"x", "a/b", "a:cancel", "%", "中"} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		op, inPath, _ := findRoute("POST", "", []string{"tasks", url.PathEscape(id) + ":cancel"})
		if id != "" && (op == nil || op.method != "CancelTask" || inPath["id"] != id) {
			t.Fatalf("got %v with %q", op, inPath)
		}
	})
}

// A place that is taken lies in a log, and within one event or before its snapshot.
func FuzzPlace(f *testing.F) {
	for _, id := range []string{"0", "7.1", "7@9-2", "07", "7.0", "9@7-1", "-1", "9999999999999999999"} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		p, ok := parsePlace(id)
		if ok && (p.event < 0 || p.attempt < 0 || (p.snapshot != snapshot{} && (p.frames > 0 || p.event >= p.lastEvent))) {
			t.Fatalf("%q is taken for %+v", id, p)
		}
	})
}

// A query is refused as the caller's fault, or gives a text parameter as it was written.
func FuzzQuery(f *testing.F) {
	for _, query := range []string{"pageSize=5&includeArtifacts=true", "contextId=7", "contextId=a%20b&x=%", "pageSize=x", "=&;"} {
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, query string) {
		var in listRequest
		c := restCall{call: call{r: &http.Request{URL: &url.URL{RawQuery: query}}}}
		if err := c.decodeQuery(&in); err != nil && !errors.Is(err, agora.ErrInvalid) {
			t.Fatal(err)
		} else if want := c.r.URL.Query().Get("status"); err == nil && utf8.ValidString(want) && in.Status != want {
			t.Fatalf("status is %q, want %q", in.Status, want)
		}
	})
}
