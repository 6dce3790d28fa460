package server

import (
	"container/list"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
)

// connections bounds the open connections without ever refusing to accept one,
// since that one may carry a heartbeat. At the limit a new one replaces the one
// that has been idle longest; once the limit is all in use, requests are shed.
//
// A connection that has not sent a request yet is not in use, or a port scan
// could have real work shed. The header timeout ends it.
type connections struct {
	limit int
	inUse atomic.Int64

	mu   sync.Mutex
	open map[net.Conn]connection
	idle list.List // of net.Conn, oldest first
}

type connection struct {
	inUse bool
	idle  *list.Element
}

func (c *connections) overLimit() bool { return c.inUse.Load() > int64(c.limit) }

func (c *connections) count() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.open)
}

// track is an [http.Server.ConnState] hook.
func (c *connections) track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, known := c.open[conn]; !known && state != http.StateNew {
		return // closed to make way
	}
	c.forget(conn)
	switch state {
	case http.StateNew:
		for c.idle.Len() > 0 && len(c.open) >= c.limit {
			oldest := c.idle.Front().Value.(net.Conn)
			c.forget(oldest)
			go oldest.Close() // closing TLS may block, and this is the accept loop
		}
		c.open[conn] = connection{}
	case http.StateIdle:
		c.open[conn] = connection{idle: c.idle.PushBack(conn)}
	case http.StateActive:
		c.open[conn] = connection{inUse: true}
		c.inUse.Add(1)
	}
}

func (c *connections) forget(conn net.Conn) {
	if was := c.open[conn]; was.idle != nil {
		c.idle.Remove(was.idle)
	} else if was.inUse {
		c.inUse.Add(-1)
	}
	delete(c.open, conn)
}

// connectionLimit lowers wanted to leave an eighth of the process's files, and at
// least 64, for heartbeats, the database and agents. A process that has run out
// of files can accept nothing at all.
func connectionLimit(wanted, files int) int {
	return min(wanted, max(files-max(files/8, 64), 1))
}
