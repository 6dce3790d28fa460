package hub

import (
	"bytes"
	"slices"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// No index serves words or a target, since every dispatch would pay for it. A
// search reads back from its cursor instead, in steps that grow while they are quick.
const (
	searchTime                      = 200 * time.Millisecond
	firstSearchStep, mostSearchStep = 64, 2048
)

const selectSearched = `SELECT d.seq, d.id, d.owner, d.pool, r.target, r.prompt` + withRequests

// textSearch is one request's part of a search.
type textSearch struct {
	words    [][]byte // in lower case
	target   string
	wanted   int
	deadline time.Time

	found  []string
	before int64 // the seq of the last dispatch looked at
	looked int   // in this step
	paused bool
}

// searchList fills page with what it finds in its time, and says where to go on.
func searchList(q store.Querier, l listing, page *Pager[*job]) error {
	s := textSearch{
		words: bytes.Fields(bytes.ToLower([]byte(l.Query))), target: l.Target,
		wanted: page.Limit, deadline: time.Now().Add(searchTime), before: l.before,
	}
	for step := firstSearchStep; ; {
		started := time.Now()
		l.before, s.looked = s.before, 0
		if err := l.read(q, selectSearched, step, s.look); err != nil {
			return err
		}
		if s.paused || s.looked < step {
			break
		}
		if time.Since(started) < searchTime/10 {
			step = min(2*step, mostSearchStep)
		}
	}
	byID := store.SQL(l.columns() + ` WHERE d.id = ?`)
	for _, id := range s.found {
		if err := q.Query(byID, l.addTo(page), id); err != nil || page.Next != "" {
			return err
		}
	}
	if s.paused {
		page.Next = agora.Optional(FormatCursor(s.before))
	}
	return nil
}

func (s *textSearch) look(row store.Row) error {
	var id, owner, pool, target string
	var prompt []byte
	if s.paused = len(s.found) == s.wanted || s.looked > 0 && time.Now().After(s.deadline); s.paused {
		return store.ErrEnough
	}
	if err := row.Scan(&s.before, &id, &owner, &pool, &target, &prompt); err != nil {
		return err
	}
	s.looked++
	if s.target != "" && s.target != target && s.target != pool {
		return nil
	}
	// No word holds a space, so none matches across two fields.
	text := bytes.ToLower(append(prompt, " "+id+" "+owner+" "+pool+" "+target...))
	if !slices.ContainsFunc(s.words, func(word []byte) bool { return !bytes.Contains(text, word) }) {
		s.found = append(s.found, id)
	}
	return nil
}
