package action

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/agora/agora/pkg/agora"
)

const cachedResults = 4

// Cache keeps the last few long results of ended work that were read in parts, so
// that each part does not cost a read of the whole. Callers may share one: the store
// is still asked, in brief, whether each may see the work. The zero value is empty.
type Cache struct {
	mu      sync.Mutex
	results []cachedResult // the last used is last
}

type cachedResult struct {
	key   string
	value any
}

// cached returns the result that c has under key, or else the one that read gives.
// It must not be modified.
func cached[T any](c *Cache, key string, read func() (T, error)) (value T, err error) {
	if kept, ok := c.get(key).(T); ok {
		value = kept
	} else if value, err = read(); err != nil {
		return value, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.results = slices.DeleteFunc(c.results, func(r cachedResult) bool { return r.key == key })
	c.results = append(c.results, cachedResult{key, value})
	c.results = slices.Delete(c.results, 0, max(len(c.results)-cachedResults, 0))
	return value, nil
}

func (c *Cache) get(key string) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.results {
		if r.key == key {
			return r.value
		}
	}
	return nil
}

// readsOn reports whether a call is for a later part of a result that env may have cached.
func (env Env) readsOn(offset int) bool { return offset > 0 && env.Cache != nil && env.inParts() }

// endedKey returns the key of a dispatch that the caller can see has ended, without
// reading its result. It holds the time, since work can end again after a restore.
func (env Env) endedKey(ctx context.Context, id string, offset int) (key string, ok bool) {
	if !env.readsOn(offset) {
		return "", false
	}
	found, err := env.Store.DispatchList(ctx, agora.DispatchListParams{IDPrefix: id, Brief: true, Page: agora.Page{Limit: 1}})
	if err != nil || len(found.Dispatches) == 0 {
		return "", false
	}
	d := found.Dispatches[0]
	return fmt.Sprintln(d.ID, int64(d.CompletedAt)), d.ID == id && d.Status.Terminal()
}
