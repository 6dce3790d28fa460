package server

import (
	"container/list"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
)

// connections bounds the open connections without ever refusing to accept one,
// since that one may carry a heartbeat. Past the limit it closes the connection
// that has been idle longest; with none idle, requests are shed instead.
type connections struct {
	limit int
	count atomic.Int64

	mu   sync.Mutex
	open map[net.Conn]*list.Element // nil unless it is in idle
	idle list.List                  // of net.Conn, oldest first
}

func (c *connections) overLimit() bool { return c.count.Load() > int64(c.limit) }

// track is an [http.Server.ConnState] hook.
func (c *connections) track(conn net.Conn, state http.ConnState) {
	if surplus := c.update(conn, state); surplus != nil {
		go surplus.Close() // closing TLS may block, and this is the accept loop
	}
}

func (c *connections) update(conn net.Conn, state http.ConnState) (surplus net.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open == nil {
		c.open = map[net.Conn]*list.Element{}
	}
	if _, known := c.open[conn]; !known && state != http.StateNew {
		return nil // closed as surplus
	}
	c.forget(conn)
	switch state {
	case http.StateNew:
		if oldest := c.idle.Front(); oldest != nil && len(c.open) >= c.limit {
			surplus = oldest.Value.(net.Conn)
			c.forget(surplus)
		}
		c.open[conn] = nil // its first request may be on the way; the header timeout ends it if not
	case http.StateIdle:
		c.open[conn] = c.idle.PushBack(conn)
	case http.StateActive:
		c.open[conn] = nil
	}
	c.count.Store(int64(len(c.open)))
	return surplus
}

func (c *connections) forget(conn net.Conn) {
	if element := c.open[conn]; element != nil {
		c.idle.Remove(element)
	}
	delete(c.open, conn)
}
