package a2a

import (
	"context"
	"mime"
	"net/http"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/httpx"
)

// call is one HTTP request and its reply: what the bindings have in common.
type call struct {
	caller
	handler   *handler
	w         http.ResponseWriter
	r         *http.Request
	version   string // that r names, if any
	mediaType string // of the reply
	// padded says that the reply has begun, as HTTP 200 and white space.
	padded bool
	// streamed is the message of a streaming send, until its stream opens.
	streamed *message
}

// binding is how requests, results and errors are spelled.
type binding interface {
	decoder
	// read checks the request and returns the operation that it asks for.
	read() (*operation, error)
	result(out any) any
	failure(*problem) (status int, body any)
}

func (h *handler) newCall(w http.ResponseWriter, r *http.Request, target, mediaType string) call {
	return call{
		caller:  caller{target: target, lastEventID: r.Header.Get("Last-Event-Id"), log: h.log},
		handler: h, w: w, r: r, version: askedVersion(r), mediaType: mediaType,
	}
}

// serve answers the request, and reports whether the answer is a result.
func (c *call) serve(b binding) bool {
	err := c.answer(c.r.Context(), b)
	if err != nil {
		c.refuse(b, c.explain(c.r.Context(), err))
	}
	return err == nil
}

func (c *call) refuse(b binding, p *problem) {
	status, body := b.failure(p)
	if status != http.StatusOK || !c.ignoresErrors(p) {
		_ = c.write(status, body) // a problem is only text
		return
	}
	c.stream(b, func(_ context.Context, out *frameWriter) *problem {
		out.addRefusal(c.streamed, p)
		return p
	})
}

func (c *call) answer(ctx context.Context, b binding) (err error) {
	if c.store, err = c.handler.connect(c.r); err != nil {
		return err
	}
	op, err := b.read()
	if err != nil {
		return err
	}
	out, err := op.run(ctx, c, b)
	if err != nil {
		return err
	}
	if f, ok := out.(*feed); ok {
		c.streamed = nil // an idle stream should not pin a long prompt
		c.stream(b, f.run)
		return nil
	}
	return c.write(http.StatusOK, b.result(out))
}

// stream opens the event stream. From here on an error is its last frame.
func (c *call) stream(b binding, run func(context.Context, *frameWriter) *problem) {
	w, r := c.w, c.r
	c.w, c.r = nil, nil // the stream may outlive them
	httpx.ServeStream(w, r, func(ctx context.Context, stream *httpx.Stream) {
		if p := run(ctx, &frameWriter{stream: stream, wrap: b.result}); p != nil {
			_, body := b.failure(p)
			_ = stream.Add(nil, body) // a problem is only text
			_ = stream.Flush()
		}
	})
}

// pad sends a newline, which JSON allows before a value, so that clients and
// proxies with a timeout on each read go on waiting.
//
// A 1xx response would leave the status open, but none suits every client:
// Python takes 102 for the answer, and Node's fetch fails on an unasked 100.
func (c *call) pad() {
	if !c.padded {
		c.padded = true
		header := c.w.Header()
		header.Set("Content-Type", c.mediaType)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-cache, no-transform")
		header.Set("X-Accel-Buffering", "no")
	}
	// A caller that has gone shows as the end of the request's context.
	httpx.LimitWrite(c.w, 1)
	_, _ = c.w.Write([]byte("\n"))
	_ = http.NewResponseController(c.w).Flush()
}

func (c *call) write(status int, v any) error {
	if !c.padded {
		httpx.WriteJSONAs(c.w, c.mediaType, status, v)
		return nil
	}
	body, err := agora.EncodeJSON(v)
	if err == nil {
		httpx.LimitWrite(c.w, len(body))
		_, _ = c.w.Write(body)
	}
	return err
}

func (c *call) readBody() ([]byte, error) {
	// A web page can post other types across sites without asking first.
	if !isJSON(c.r.Header.Get("Content-Type")) {
		return nil, &problem{kind: sdk.ErrInvalidRequest, httpStatus: http.StatusUnsupportedMediaType,
			message: "Content-Type must be " + mediaJSON}
	}
	return httpx.ReadBody(c.w, c.r, agora.MaxBodyBytes)
}

func isJSON(contentType string) bool {
	if contentType == mediaJSON {
		return true
	}
	mediaType, _, err := mime.ParseMediaType(contentType)
	return err == nil && (mediaType == mediaJSON || mediaType == mediaA2A)
}

const (
	currentVersion = string(sdk.Version)
	legacyVersion  = "0.3"
	versionHeader  = "A2a-Version" // in the form that net/http need not convert
)

// askedVersion returns the major and minor version that r names, or "".
func askedVersion(r *http.Request) string {
	version := r.Header.Get(versionHeader)
	if version == "" && r.URL.RawQuery != "" {
		version = r.URL.Query().Get(sdk.SvcParamVersion)
	}
	if strings.Count(version, ".") == 2 {
		return version[:strings.LastIndexByte(version, '.')]
	}
	return version
}

func errVersion(version string) error {
	return problemf(sdk.ErrVersionNotSupported,
		"A2A version %.20q is not supported here; this server speaks %s, and %s over JSON-RPC", version, currentVersion, legacyVersion)
}
