package action

import (
	"context"
	"slices"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// GovernedOverview is a page of governed tasks, and what waits for the user.
type GovernedOverview struct {
	agora.GovernedList
	Consents []agora.Consent `json:"consents"`
}

// GovernOverview lists one page of governed tasks, and the open consents of their project.
func GovernOverview(ctx context.Context, store Store, p agora.GovernedListParams) (res Result[GovernedOverview], err error) {
	tasks, err := governedPage(ctx, Env{Store: store}, p)
	if err != nil {
		return res, err
	}
	open, err := agora.AllPages(func(page agora.Page) ([]agora.Consent, agora.Optional, error) {
		found, err := store.ConsentList(ctx, agora.ConsentListParams{Status: agora.AskOpen, Page: page})
		return found.Consents, found.NextCursor, err
	})
	if err != nil {
		return res, err
	}
	open = slices.DeleteFunc(open, func(c agora.Consent) bool { return p.Root != "" && c.Root != p.Root })
	var s sheet
	s.section("Waiting for your decision", bullets(open, func(c agora.Consent) string { return string(c.Kind) + " in " + c.Root + ": " + c.URL }))
	return Result[GovernedOverview]{Data: GovernedOverview{tasks.Data, open}, Text: strings.TrimSpace(s.text() + "\n\n" + tasks.Text), Next: tasks.Next}, nil
}

func governedPage(ctx context.Context, env Env, p agora.GovernedListParams) (res Result[agora.GovernedList], err error) {
	if p.Page, err = checkedPage(p.Page); err != nil {
		return res, err
	}
	page, err := env.Store.GovernedList(ctx, p)
	if err != nil {
		return res, err
	} else if len(page.Tasks) == 0 {
		return result(page, "", "No governed tasks found."), nil
	}
	return result(page, governedTable(page.Tasks), env.nextPage(page.NextCursor)), nil
}

func listGoverned(ctx context.Context, env Env, in listInput) (res Result[[]GovernedOutline], err error) {
	page, err := governedPage(ctx, env, agora.GovernedListParams{Page: agora.Page{Limit: min(in.Limit, toolRows), Cursor: in.Cursor}})
	if err != nil {
		return res, err
	}
	outlines := make([]GovernedOutline, len(page.Data.Tasks))
	for i, t := range page.Data.Tasks {
		outlines[i] = outlineOf(t)
		outlines[i].Steps = nil
	}
	return Result[[]GovernedOutline]{Data: outlines, Text: page.Text, Next: page.Next}, nil
}

// GovernedStatus shows one governed task, whole.
var GovernedStatus = &Action[GovernedRef, agora.GovernedTask]{
	run: func(ctx context.Context, env Env, in GovernedRef) (res Result[agora.GovernedTask], err error) {
		t, err := in.get(ctx, env)
		if err != nil {
			return res, err
		}
		return result(t, governedText(t), governedAdvice(ctx, env, t)), nil
	},
}
