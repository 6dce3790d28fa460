package action

import (
	"context"
	"strings"

	"github.com/agora/agora/pkg/agora"
)

// DispatchRef is the parameter of the actions on one dispatch.
type DispatchRef struct {
	DispatchID string `json:"dispatch_id" jsonschema_description:"The id of a dispatch, or a unique start of it."`
}

func (r DispatchRef) get(ctx context.Context, store Store) (agora.Dispatch, error) {
	id, err := ResolveID(ctx, store, r.DispatchID)
	if err != nil {
		return agora.Dispatch{}, err
	}
	return store.DispatchGet(ctx, agora.DispatchGetParams{ID: id})
}

// Lister is the part of [agora.Service] that lists dispatches.
type Lister interface {
	DispatchList(context.Context, agora.DispatchListParams) (agora.DispatchList, error)
}

const (
	uuidChars     = 36
	shortIDChars  = 8
	maxCandidates = 10
)

// ResolveID returns the id of the caller's one dispatch that starts with prefix,
// given with or without "dispatch-". A whole id is returned without asking the
// store. No match is [agora.ErrNotFound]; several are [agora.ErrInvalid], and
// the message lists them.
func ResolveID(ctx context.Context, store Lister, prefix string) (string, error) {
	const field = "dispatch_id"
	bare := strings.TrimPrefix(prefix, agora.DispatchIDPrefix)
	switch {
	case bare == "":
		return "", agora.Invalidf(field, "must be a dispatch's id or the start of one")
	case len(bare) > uuidChars || bare != cell(bare):
		return "", noSuchDispatch(prefix)
	case len(bare) == uuidChars:
		return agora.DispatchIDPrefix + bare, nil
	}
	found, err := store.DispatchList(ctx, agora.DispatchListParams{
		IDPrefix: agora.DispatchIDPrefix + bare, Brief: true, Page: agora.Page{Limit: maxCandidates},
	})
	switch {
	case err != nil:
		return "", err
	case len(found.Dispatches) == 0:
		return "", noSuchDispatch(prefix)
	case len(found.Dispatches) == 1 && found.NextCursor == "":
		return found.Dispatches[0].ID, nil
	}
	candidates := dispatchTable(found.Dispatches, Tool)
	if found.NextCursor != "" {
		candidates += "\nand more"
	}
	return "", agora.Invalidf(field, "%q starts more than one id; give more of it:\n%s", prefix, candidates)
}

func noSuchDispatch(prefix string) error {
	return agora.Errorf(agora.ErrNotFound, "none of your dispatches has an id that starts with %.60q; list the dispatches to find it", prefix)
}

// ShortID returns a start of id that is short to type and nearly always unique.
func ShortID(id string) string {
	return agora.Clip(strings.TrimPrefix(id, agora.DispatchIDPrefix), shortIDChars)
}
