package server

import (
	"container/list"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// connections bounds the open connections without ever refusing to accept one,
// since that one may carry a heartbeat. At the limit a new one replaces the one
// that has been idle longest; once the limit is all in use, requests are shed.
//
// A connection that has not sent a request yet is not in use, or a port scan
// could have real work shed. It too makes way, once it has had a moment to speak.
type connections struct {
	limit int
	inUse atomic.Int64

	mu   sync.Mutex
	open map[net.Conn]connection
	// Both hold net.Conn, oldest first.
	idle, silent list.List
}

type connection struct {
	inUse bool
	place *list.Element // in idle or silent
	since time.Time
}

// silencePatience is how long a new connection is spared, since its first request may be on the way.
const silencePatience = time.Second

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
		for oldest := c.spare(); oldest != nil && len(c.open) >= c.limit; oldest = c.spare() {
			c.forget(oldest)
			go oldest.Close() // closing TLS may block, and this is the accept loop
		}
		c.open[conn] = connection{place: c.silent.PushBack(conn), since: time.Now()}
	case http.StateIdle:
		c.open[conn] = connection{place: c.idle.PushBack(conn)}
	case http.StateActive:
		c.use(conn)
	}
}

// adopt counts a hijacked connection as in use, until it is tracked as closed.
func (c *connections) adopt(conn net.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.use(conn)
}

func (c *connections) use(conn net.Conn) {
	c.open[conn] = connection{inUse: true}
	c.inUse.Add(1)
}

func (c *connections) closeAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for conn := range c.open {
		go conn.Close() // closing TLS may block
	}
}

// spare returns the connection that is best closed, or nil.
func (c *connections) spare() net.Conn {
	if oldest := c.silent.Front(); oldest != nil && time.Since(c.open[oldest.Value.(net.Conn)].since) >= silencePatience {
		return oldest.Value.(net.Conn)
	}
	if oldest := c.idle.Front(); oldest != nil {
		return oldest.Value.(net.Conn)
	}
	return nil
}

func (c *connections) forget(conn net.Conn) {
	if was := c.open[conn]; was.place != nil {
		c.idle.Remove(was.place) // whichever list does not hold it ignores it
		c.silent.Remove(was.place)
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
