package action

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// Audit lists one page of the audit log.
func Audit(ctx context.Context, store Admin, p agora.Page) (res Result[agora.AuditList], err error) {
	if p, err = checkedPage(p); err != nil {
		return res, err
	}
	page, err := store.AuditList(ctx, p)
	if err != nil {
		return res, err
	}
	if len(page.Entries) == 0 {
		return result(page, "", "No entries. The log records changes to tokens, and what operators remove or retry."), nil
	}
	rows := [][]string{{"TIME", "ACTOR", "ACTION", "SUBJECT", "DETAILS"}}
	for _, e := range page.Entries {
		rows = append(rows, []string{e.At.Std().Local().Format(time.DateTime), e.Actor, e.Action, e.Subject, details(e.Details)})
	}
	return result(page, Table(rows), morePages(page.NextCursor)), nil
}

// details writes the members of an object that say something as key=value.
func details(object agora.Object) string {
	var members map[string]any
	if agora.DecodeJSON(object, &members) != nil {
		return string(object)
	}
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if value := plain(members[key]); value != "" {
			pairs = append(pairs, key+"="+value)
		}
	}
	return strings.Join(pairs, " ")
}

func plain(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = plain(item)
		}
		return strings.Join(items, ",")
	default:
		text, _ := agora.EncodeJSON(value) // it was JSON a moment ago
		return string(text)
	}
}
