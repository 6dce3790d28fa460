package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// request makes one request and checks its answer.
type request func(*client) error

// lastAnswerTimeout is how long past the end of a run an answer may take.
const lastAnswerTimeout = 30 * time.Second

// drive has each client repeat a request, until they have made count in all or
// maxTime has passed. It returns the latencies, sorted, and the time taken. The
// first wrong answer ends it.
func drive(ctx context.Context, s *server, do request, clients, count int, maxTime time.Duration) ([]time.Duration, time.Duration, error) {
	connected := make([]*client, clients)
	for i := range connected {
		c, err := dial(s)
		if err != nil {
			return nil, 0, err
		}
		defer c.conn.Close()
		connected[i] = c
	}

	var started atomic.Int64
	latencies := make([][]time.Duration, clients)
	group, ctx := errgroup.WithContext(ctx)
	begin := time.Now()
	for i, c := range connected {
		group.Go(func() error {
			if err := c.conn.SetDeadline(begin.Add(maxTime + lastAnswerTimeout)); err != nil {
				return err
			}
			for ctx.Err() == nil {
				sent := time.Now()
				if sent.Sub(begin) > maxTime || started.Add(1) > int64(count) {
					return nil
				}
				if err := do(c); err != nil {
					return err
				}
				latencies[i] = append(latencies[i], time.Since(sent))
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	elapsed := time.Since(begin)
	all := slices.Concat(latencies...)
	slices.Sort(all)
	return all, elapsed, err
}

// client speaks HTTP/1.1 on one connection. It shares the machine with the
// server, and net/http's client would take as much CPU as a fast server does.
type client struct {
	conn   net.Conn
	reader *bufio.Reader
	head   []byte // of every request, up to the value of Content-Length
	body   bytes.Buffer
}

func dial(s *server) (*client, error) {
	conn, err := net.DialTimeout("tcp", s.address, 5*time.Second)
	if err != nil {
		return nil, err
	}
	head := fmt.Appendf(make([]byte, 0, 4096), "POST /a2a HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nA2A-Version: 1.0\r\n", s.address)
	if s.token != "" {
		head = fmt.Appendf(head, "Authorization: Bearer %s\r\n", s.token)
	}
	return &client{conn: conn, reader: bufio.NewReader(conn), head: append(head, "Content-Length: "...)}, nil
}

// call posts a JSON-RPC request. The reply is valid until the next call.
func (c *client) call(body string) ([]byte, error) {
	request := append(append(strconv.AppendInt(c.head, int64(len(body)), 10), "\r\n\r\n"...), body...)
	if _, err := c.conn.Write(request); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	c.body.Reset()
	if _, err := c.body.ReadFrom(response.Body); err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", response.Status, c.body.Bytes())
	}
	return c.body.Bytes(), nil
}
