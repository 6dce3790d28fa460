package action

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// auditPage is the most events that the store returns at once.
const auditPage = 1000

// GovernTrail yields the audit trail that p selects, oldest first, and ends after an
// error. A task, by id or name, selects its whole operation, since consent comes first.
func GovernTrail(ctx context.Context, store Store, p agora.GovernAuditListParams) iter.Seq2[agora.GovernEvent, error] {
	return func(yield func(agora.GovernEvent, error) bool) {
		if p.TaskID != "" {
			t, err := store.GovernedGet(ctx, agora.GovernedGetParams{ID: p.TaskID})
			if err != nil {
				yield(agora.GovernEvent{}, err)
				return
			}
			p.OperationID, p.TaskID = t.OperationID, ""
		}
		for p.Limit = auditPage; ; {
			page, err := store.GovernAuditList(ctx, p)
			if err != nil {
				yield(agora.GovernEvent{}, err)
				return
			}
			for _, e := range page.Events {
				if !yield(e, nil) {
					return
				}
			}
			if p.Cursor = string(page.NextCursor); p.Cursor == "" {
				return
			}
		}
	}
}

// GovernEventText returns e as one safe line.
func GovernEventText(e agora.GovernEvent) string {
	return fmt.Sprintf("%s  %-26s  %s  by %s  %s", e.At.Std().Local().Format(time.DateTime), cell(e.Type),
		cell(cmp.Or(e.TaskID, e.OperationID)), cell(cmp.Or(e.By, "agora")), line(details(e.Detail), maxNoteBytes))
}

func auditGoverned(ctx context.Context, env Env, in governedReadInput) (res taskResult, err error) {
	if in.TaskID, err = in.id(ctx, env); err != nil {
		return res, err
	}
	var trail strings.Builder
	for e, err := range GovernTrail(ctx, env.Store, agora.GovernAuditListParams{TaskID: in.TaskID}) {
		if err != nil {
			return res, err
		}
		trail.WriteString(GovernEventText(e) + "\n")
	}
	return reading(func(t agora.GovernedTask, advice string) (text, next string) {
		s := governedSheet(t)
		s.section("Trail", trail.String())
		if !t.Status.Terminal() {
			s.section("Still missing", bullets(t.Blockers, asIs))
		}
		return s.text(), advice
	})(ctx, env, in)
}
