package a2a

import (
	"context"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
)

// listRequest is the input of ListTasks.
type listRequest struct {
	Tenant               string `json:"tenant"`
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

func (c *caller) listTasks(context.Context, *listRequest) (*taskList, error) {
	return nil, problemf(sdk.ErrUnsupportedOperation, "this server does not offer ListTasks")
}
