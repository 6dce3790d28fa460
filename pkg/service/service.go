// Package service joins the hub and the features on top of it into one
// [agora.Service]. A new feature adds its value to [For] and its hooks to [Hooks].
package service

import (
	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/coord"
	"github.com/agora/agora/pkg/govern"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/records"
	"github.com/agora/agora/pkg/tasks"
)

// Embedded fields need different names.
type (
	recordService = records.Service
	taskService   = tasks.Service
	runService    = coord.Service
	governService = govern.Service
)

// whole holds the features by value, so that a request makes one small allocation.
type whole struct {
	*hub.Caller
	recordService
	taskService
	runService
	governService
}

// For returns everything that a caller can ask of the store.
func For(c *hub.Caller) agora.Service {
	db := c.Hub().DB()
	return &whole{c, *records.New(c, db, tasks.Visible), *tasks.New(c, db), *coord.New(c, db), *govern.New(c, db)}
}

// Hooks returns the features' hooks, for [hub.Options].
func Hooks() []hub.Hooks {
	return []hub.Hooks{records.Hooks(), tasks.Hooks(), tasks.MergeHooks(), coord.Hooks(), govern.OperationHooks(), govern.Hooks()}
}
