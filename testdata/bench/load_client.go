package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"iter"
	"net"
	"net/http"
	"time"
)

// client speaks HTTP/1.1 on one connection. It shares the machine with the
// server, and net/http's client would take as much CPU as a fast server does.
type client struct {
	conn        net.Conn
	reader      *bufio.Reader
	common      string // header lines of every request
	headers     string // further ones, which a protocol may set
	replyHeader http.Header
	request     []byte
	body        bytes.Buffer
}

func dial(s *server) (*client, error) {
	conn, err := net.DialTimeout("tcp", s.address, 5*time.Second)
	if err != nil {
		return nil, err
	}
	c := &client{conn: conn, reader: bufio.NewReaderSize(conn, 16<<10), common: "Host: " + s.address + "\r\nContent-Type: application/json\r\nA2A-Version: 1.0\r\n"}
	if s.token != "" {
		c.common += "Authorization: Bearer " + s.token + "\r\n"
	}
	return c, nil
}

// post returns the body of a successful reply, which must be read to its end before the next.
func (c *client) post(path, body string) (io.Reader, error) {
	c.request = fmt.Appendf(c.request[:0], "POST %s HTTP/1.1\r\n%s%sContent-Length: %d\r\n\r\n%s", path, c.common, c.headers, len(body), body)
	if _, err := c.conn.Write(c.request); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(c.reader, nil) //nolint:bodyclose // closing the connection frees it
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 != 2 {
		text, _ := io.ReadAll(response.Body)
		return nil, fmt.Errorf("%s: %s", response.Status, text)
	}
	c.replyHeader = response.Header
	return response.Body, nil
}

// call returns a whole reply, or the last event of a streamed one. It is valid until the next call.
func (c *client) call(path, body string) ([]byte, error) {
	reply, err := c.post(path, body)
	if err != nil {
		return nil, err
	}
	c.body.Reset()
	if c.replyHeader.Get("Content-Type") != "text/event-stream" {
		_, err := c.body.ReadFrom(reply)
		return c.body.Bytes(), err
	}
	var last []byte
	for data, err := range c.events(reply) {
		if err != nil {
			return nil, err
		}
		last = append(last[:0], data...)
	}
	return last, nil
}

const maxEventBytes = 4 << 20

// events yields the data of each server-sent event, which all these servers write on one line.
func (c *client) events(body io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		c.body.Reset()
		c.body.Grow(16 << 10)
		lines := bufio.NewScanner(body)
		lines.Buffer(c.body.AvailableBuffer(), maxEventBytes)
		for lines.Scan() {
			if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok && !yield(data, nil) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(nil, err)
		}
	}
}
