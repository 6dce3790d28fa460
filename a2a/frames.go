package a2a

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/agora/agora/pkg/httpx"
)

// frameWriter sends updates as server-sent events, in a binding's encoding.
type frameWriter struct {
	stream *httpx.Stream
	encode func(update) ([]byte, error)

	// Frames that append text differ only in that text, so what surrounds it
	// is encoded once.
	chunkHead, chunkTail []byte
	id                   []byte // reused for each frame

	// err is the first update that could not be encoded. Nothing follows it.
	err error
}

// add buffers a frame, whose id is the place after it.
func (w *frameWriter) add(id place, u update) {
	var frame []byte
	if w.err == nil {
		frame, w.err = w.encode(u)
	}
	w.addEncoded(id, frame)
}

// addChunk is a cheap add(id, textUpdate(text, true)).
func (w *frameWriter) addChunk(id place, text string, textUpdate func(text string, appended bool) update) {
	if w.chunkHead == nil && w.err == nil {
		var blank []byte
		blank, w.err = w.encode(textUpdate("", true))
		// Inside a string these quotes would be escaped, so this finds the part.
		head, tail, _ := bytes.Cut(blank, []byte(`"text":""`))
		const usualChunk = 256
		w.chunkHead, w.chunkTail = append(append(make([]byte, 0, len(blank)+usualChunk), head...), `"text":`...), tail
	}
	frame, _ := jsontext.AppendQuote(w.chunkHead, text) // invalid UTF-8 is reported, and replaced
	w.addEncoded(id, append(frame, w.chunkTail...))
}

func (w *frameWriter) addEncoded(id place, frame []byte) {
	if w.err == nil {
		w.id = id.appendID(w.id[:0])
		w.stream.AddWithID(w.id, frame)
	}
}

// flush sends the buffered frames and reports whether the stream can go on.
func (w *frameWriter) flush() bool {
	return w.stream.Flush() == nil && w.err == nil
}
