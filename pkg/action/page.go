package action

import (
	"cmp"
	"fmt"

	"github.com/agora/agora/pkg/agora"
)

// The page sizes of every list.
const (
	DefaultLimit = 20
	MaxLimit     = 200
)

// nextPage says how to get the page after a cursor, if there is one.
func (env Env) nextPage(cursor agora.Optional) string {
	if cursor != "" && env.Surface == Tool {
		return fmt.Sprintf("There are more. Repeat with cursor %q.", cell(cursor))
	}
	return morePages(cursor)
}

// checkedPage gives a page of a list its usual size, and refuses one that the store would cut.
func checkedPage(p agora.Page) (agora.Page, error) {
	if p.Limit < 0 || p.Limit > MaxLimit {
		return p, agora.Invalidf("limit", "must be from 1 to %d", MaxLimit)
	}
	p.Limit = cmp.Or(p.Limit, DefaultLimit)
	return p, nil
}

func morePages(cursor agora.Optional) string {
	if cursor == "" {
		return ""
	}
	return "There are more. Repeat with --cursor " + cell(cursor)
}
