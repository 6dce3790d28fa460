package server

import (
	"fmt"
	"net"
	"net/http"
	"time"
)

// chunkedBody is the [http.ResponseWriter] of a reply whose header has been
// sent. It has no buffer: each Write goes out as one chunk.
type chunkedBody struct{ net.Conn }

func (chunkedBody) Header() http.Header { return http.Header{} }
func (chunkedBody) WriteHeader(int)     {}
func (chunkedBody) Flush()              {}

// Write closes the connection if it fails, since nothing can follow half a chunk.
func (b chunkedBody) Write(data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil // an empty chunk would end the body
	}
	// httputil's writer would make three system calls, or three TLS records.
	if _, err := fmt.Fprintf(b.Conn, "%x\r\n%s\r\n", len(data), data); err != nil {
		_ = b.Close()
		return 0, err
	}
	return len(data), nil
}

// end tells the reader that the body is whole.
func (b chunkedBody) end() {
	_ = b.SetWriteDeadline(time.Now().Add(writeTimeout))
	_, _ = b.Conn.Write([]byte("0\r\n\r\n")) // a peer that has gone needs no answer
}
