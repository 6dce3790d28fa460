package a2a

import (
	"context"
	"math"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/agora/agora/pkg/agora"
)

// listRequest is the input of ListTasks.
type listRequest struct {
	ContextID            string `json:"contextId,case:ignore"`
	Status               string `json:"status"`
	PageSize             *int   `json:"pageSize,case:ignore"`
	PageToken            string `json:"pageToken,case:ignore"`
	HistoryLength        *int   `json:"historyLength,case:ignore"`
	StatusTimestampAfter string `json:"statusTimestampAfter,case:ignore"`
	IncludeArtifacts     bool   `json:"includeArtifacts,case:ignore"`
}

type taskList struct {
	Tasks         []*task `json:"tasks"`
	NextPageToken string  `json:"nextPageToken"`
	PageSize      int     `json:"pageSize"`
	TotalSize     int     `json:"totalSize"`
}

const (
	usualPageSize = 50
	maxPageSize   = 100
)

// listTasks returns a page of the caller's tasks, latest change of state first.
func (c *caller) listTasks(ctx context.Context, r *listRequest) (*taskList, error) {
	search, err := r.search(c.target)
	if err != nil {
		return nil, err
	}
	found, err := c.store.DispatchSearch(ctx, search)
	if err != nil && agora.Public(err).Field == "cursor" {
		return nil, agora.Invalidf("pageToken", "is not the nextPageToken of an earlier page")
	}
	if err != nil {
		return nil, renameField(err, map[string]string{"context_id": "contextId"})
	}
	list := &taskList{NextPageToken: string(found.NextCursor), PageSize: search.Limit, TotalSize: found.Total}
	for _, d := range found.Dispatches {
		sent, ok := sentMessage(&d)
		if !ok { // a REST caller chose a key like ours
			continue
		}
		t := (&job{Dispatch: d, sent: sent}).task(r.HistoryLength)
		if !r.IncludeArtifacts {
			t.Artifacts = nil
		}
		list.Tasks = append(list.Tasks, t)
	}
	return list, nil
}

// search returns what to ask the store.
func (r *listRequest) search(target string) (p agora.DispatchSearchParams, err error) {
	p = agora.DispatchSearchParams{
		KeyPrefix: keyPrefix, RuntimeTargetRef: target, ContextID: r.ContextID, OmitResults: !r.IncludeArtifacts,
		Page: agora.Page{Limit: usualPageSize, Cursor: r.PageToken},
	}
	if r.PageSize != nil {
		if p.Limit = *r.PageSize; p.Limit < 1 || p.Limit > maxPageSize {
			return p, agora.Invalidf("pageSize", "must be from 1 to %d", maxPageSize)
		}
	}
	if r.StatusTimestampAfter != "" {
		since, err := time.Parse(time.RFC3339, r.StatusTimestampAfter)
		if err != nil {
			return p, agora.Invalidf("statusTimestampAfter", "must be a time such as 2026-08-30T12:00:00.000Z")
		}
		p.UpdatedSinceMS = since.Add(time.Millisecond - 1).UnixMilli() // rounded up
	}
	if err := filterState(&p, r.Status); err != nil {
		return p, err
	}
	return p, checkHistoryLength("historyLength", r.HistoryLength)
}

func filterState(p *agora.DispatchSearchParams, name string) error {
	for status, state := range states {
		if name == string(state) {
			if p.Status = status; status == agora.Claimed {
				p.Asks = agora.AsksNone
			}
			return nil
		}
	}
	switch sdk.TaskState(name) {
	case "", "TASK_STATE_UNSPECIFIED":
	case sdk.TaskStateInputRequired:
		p.Status, p.Asks = agora.Claimed, agora.AsksOpen
	case sdk.TaskStateAuthRequired, sdk.TaskStateRejected:
		// No task has these states. The store is asked anyway, since it checks the token.
		p.UpdatedSinceMS = math.MaxInt64
	default:
		return agora.Invalidf("status", "must be a task's state, such as %s", sdk.TaskStateWorking)
	}
	return nil
}
