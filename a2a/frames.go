package a2a

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/httpx"
)

// frameWriter sends updates as server-sent events, in a binding's encoding.
type frameWriter struct {
	stream *httpx.Stream
	// wrap returns an update as the binding spells it.
	wrap func(any) any

	// Frames that append text differ only in that text, so what surrounds it
	// is encoded once.
	chunkHead, chunkTail []byte
	id                   []byte // reused for each frame

	// err is the first update that could not be encoded. Nothing follows it.
	err error
}

// add buffers a frame, whose id is the place after it.
func (w *frameWriter) add(id place, u update) {
	if w.err == nil {
		w.id = id.appendID(w.id[:0])
		w.err = w.stream.Add(w.id, w.wrap(u))
	}
}

// addChunk is a cheap add(id, textUpdate(text, true)).
func (w *frameWriter) addChunk(id place, text string, textUpdate func(text string, appended bool) update) {
	if w.chunkHead == nil && w.err == nil {
		var blank []byte
		blank, w.err = agora.EncodeJSON(w.wrap(textUpdate("", true)))
		// Inside a string these quotes would be escaped, so this finds the part.
		w.chunkHead, w.chunkTail, _ = bytes.Cut(blank, []byte(textKey+`""`))
	}
	if w.err != nil {
		return
	}
	w.id = id.appendID(w.id[:0])
	w.err = w.stream.AddFunc(w.id, func(frame *bytes.Buffer) error {
		frame.Write(w.chunkHead)
		frame.WriteString(textKey)
		quoted, _ := jsontext.AppendQuote(frame.AvailableBuffer(), text) // invalid UTF-8 is reported, and replaced
		frame.Write(quoted)
		frame.Write(w.chunkTail)
		return nil
	})
}

const textKey = `"text":`

// flush sends the buffered frames and reports whether the stream can go on.
func (w *frameWriter) flush() bool {
	return w.stream.Flush() == nil && w.err == nil
}
