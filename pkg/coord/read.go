package coord

import (
	"context"
	"errors"
	"strings"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

// RunGet returns a run, after waiting for its next step if told to.
func (s *Service) RunGet(ctx context.Context, p agora.RunGetParams) (agora.Run, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.Run{}, err
	}
	r, err := s.find(ctx, p.ID)
	if err != nil {
		return agora.Run{}, err
	}
	hasNews := func() bool { return r.Status.Terminal() || r.Version > p.AfterVersion }
	if id := r.ID; p.WaitMS > 0 && !hasNews() {
		err = s.caller.Await(ctx, id, p.WaitMS, func() (done bool, err error) {
			r, err = s.find(ctx, id)
			return err == nil && hasNews(), err
		})
	}
	if err == nil {
		_, err = s.describe(ctx, r, p.Brief)
	}
	if err != nil {
		return agora.Run{}, err
	}
	return r.Run, nil
}

const withPrefix = selectRecords + ` WHERE id >= ? AND id < ?`

var (
	selectByPrefix    = store.SQL(withPrefix + ` LIMIT 2`)
	selectOwnByPrefix = store.SQL(withPrefix + ` AND owner || '' = ? LIMIT 2`) // not through the owner's index
)

// find returns the one run of the caller's whose id starts with prefix.
func (s *Service) find(ctx context.Context, prefix string) (*record, error) {
	start := agora.RunIDPrefix + strings.TrimPrefix(prefix, agora.RunIDPrefix)
	query, args := selectByPrefix, []any{start, start + "~"}
	if who := s.caller.Principal(); !who.SeesAll() {
		query, args = selectOwnByPrefix, append(args, who.Name)
	}
	var found []*record
	collect := func(row store.Row) error {
		found = append(found, &record{})
		return found[len(found)-1].scan(row)
	}
	switch err := s.db.Reader(ctx).Query(query, collect, args...); {
	case err != nil:
		return nil, err
	case len(found) == 0 || start == agora.RunIDPrefix:
		return nil, errNoRun(prefix)
	case len(found) > 1:
		return nil, agora.Invalidf("id", "is the start of more than one run's, such as %s and %s; give more of it", found[0].ID, found[1].ID)
	}
	return found[0], nil
}

// describe readies a record for a caller, and returns roughly its size in bytes.
func (s *Service) describe(ctx context.Context, r *record, brief bool) (int, error) {
	const memberBytes = 1 << 10
	h, q, size := s.caller.Hub(), s.db.Reader(ctx), len(r.Members)*memberBytes
	if err := r.readProgress(h, q); err != nil || brief {
		return size, err
	}
	results, err := r.readResults(h, q)
	if err != nil {
		return 0, err
	}
	request, err := r.readPart(q, requestPart, &r.RunRequest)
	if size += results + request; err != nil || r.Synthesis == nil {
		return size, err
	}
	synthesis, err := r.readPart(q, synthesisPart(r.Status), r.Synthesis)
	return size + synthesis, err
}

// RunList returns a page of the caller's runs.
func (s *Service) RunList(ctx context.Context, p agora.RunListParams) (agora.RunList, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.RunList{}, err
	}
	listing := rows.NewestFirst(selectRecords).VisibleTo(s.caller.Principal()).Match("status", string(p.Status))
	found, err := rows.List(s.db.Reader(ctx), listing, p.Page, func(r *record, seq int64) { r.seq = seq })
	if err != nil {
		return agora.RunList{}, err
	}
	page := hub.Pager[agora.Run]{Limit: found.Limit, Next: found.Next} // the answers may end it sooner
	for _, r := range found.Items {
		size, err := s.describe(ctx, &r, p.Brief)
		if errors.Is(err, agora.ErrNotFound) {
			continue
		} else if err != nil {
			return agora.RunList{}, err
		}
		if errors.Is(page.Add(r.Run, hub.FormatCursor(r.seq), size), store.ErrEnough) {
			break
		}
	}
	return agora.RunList{Runs: page.Items, NextCursor: page.Next}, nil
}
