package records

import (
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/store"
)

// Each memory entry lies on one shelf, named for its scope, its visibility and
// the label that finds it. A search reads the newest end of a few shelves, so
// its cost does not depend on what else is stored.

func shelfOf(scope agora.MemoryScope, visibility agora.Visibility, label agora.Optional) string {
	return string(scope) + " " + string(visibility) + " " + string(label)
}

// A circle is the authors who trust each other's entries. The admin and the
// humans are one, and each client is its own.
const (
	operators = "operators"
	everyone  = "" // selects the entries of all circles
)

func circleOf(who agora.Principal) string {
	if who.SeesAll() {
		return operators
	}
	return who.Name
}

// search finds memory entries that have not expired, newest first.
type search struct {
	scopes []agora.MemoryScope
	keys   agora.MemoryKeys
	// circles says whose entries of each visibility are wanted.
	circles map[agora.Visibility][]string
	now     agora.Time
	before  int64 // a seq
	limit   int
}

const unexpired = `(expires_at = 0 OR expires_at > ?)`

// The indexes are on seq + 0, so that no planner can walk the primary key instead.
const (
	shelfEnd    = ` AND seq + 0 < ? AND ` + unexpired + ` ORDER BY seq + 0 DESC LIMIT ?) shelf`
	wholeShelf  = `SELECT n FROM (SELECT seq + 0 AS n FROM memories WHERE shelf = ?` + shelfEnd
	circleShelf = `SELECT n FROM (SELECT seq + 0 AS n FROM memories WHERE circle || ' ' || shelf = ?` + shelfEnd
)

// run scans the seq and the body of each entry.
func (s search) run(q store.Querier, scan store.ScanFunc) error {
	query, args := s.sql()
	if query == "" {
		return nil
	}
	return q.Query(store.SQL(query), scan, args...)
}

// sql returns a query that reads only the bodies of the entries that it returns,
// or "" if there is no shelf to look on.
func (s search) sql() (query string, args []any) {
	whole, ofCircles := s.shelves()
	for _, shelf := range slices.Concat(whole, ofCircles) {
		args = append(args, shelf, s.before, int64(s.now), s.limit)
	}
	if args == nil {
		return "", nil
	}
	parts := slices.Concat(slices.Repeat([]string{wholeShelf}, len(whole)), slices.Repeat([]string{circleShelf}, len(ofCircles)))
	return `SELECT n, (SELECT body FROM memories WHERE seq = n)
		FROM (SELECT n FROM (` + strings.Join(parts, ` UNION ALL `) + `) shelves ORDER BY n DESC LIMIT ?) newest ORDER BY n DESC`, append(args, s.limit)
}

// shelves returns the keys to read in each of the two indexes, each key once.
func (s search) shelves() (whole, ofCircles []string) {
	for _, scope := range agora.MemoryScopes() {
		for _, visibility := range scope.Visibilities() {
			field, label := s.keys.For(scope, visibility)
			if !slices.Contains(s.scopes, scope) || (field != "" && label == "") {
				continue
			}
			for _, circle := range s.circles[visibility] {
				if shelf := shelfOf(scope, visibility, label); circle == everyone {
					whole = append(whole, shelf)
				} else {
					ofCircles = append(ofCircles, circle+" "+shelf)
				}
			}
		}
	}
	return whole, ofCircles
}
