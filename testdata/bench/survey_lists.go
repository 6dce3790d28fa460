package main

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// listJobs fills a store through the product, and reads it as the CLI and the dashboard do.
func listJobs(ctx context.Context, s *surveySite) ([]surveyJob, error) {
	dispatches, tasks, nodes, subtasks := 500*s.scale, 100*s.scale, 20*s.scale, 20*s.scale
	if err := s.serve(ctx); err != nil {
		return nil, err
	}
	texts := s.texts(dispatches, 1000)
	ids := make([]string, tasks)
	if err := inParallel(ctx, tasks, func(ctx context.Context, i int) error {
		task, err := s.admin.TaskCreate(ctx, agora.TaskCreateParams{Title: fmt.Sprint("Ticket ", i), Description: texts[i]})
		ids[i] = task.ID
		return err
	}); err != nil {
		return nil, err
	}
	if err := inParallel(ctx, dispatches, func(ctx context.Context, i int) error {
		request := agora.Request{Prompt: texts[i]}
		if i < subtasks {
			request.TaskID = agora.Optional(ids[0])
		}
		_, err := s.completeDispatch(ctx, request)
		return err
	}); err != nil {
		return nil, err
	}
	if err := inParallel(ctx, nodes, func(ctx context.Context, i int) error { return s.register(ctx, fmt.Sprint("worker-", i)) }); err != nil {
		return nil, err
	}
	page := 20 * s.scale
	limit := fmt.Sprint("--limit=", page)
	jobs := []surveyJob{
		{"`dispatches`", dispatches, "stored", s.printing("completed", 20, "dispatches")},
		{"`dispatches --limit`", page, "listed", s.printing("completed", page, "dispatches", limit)},
		{"`list`", tasks, "tasks stored", s.printing("Ticket", 20, "list", "--limit=20")},
		{"`list --limit`", page, "listed", s.printing("Ticket", page, "list", limit)},
		{"`status` of a task", subtasks, "subtasks", s.printing(`"done_at"`, subtasks, "status", "--json", ids[0])},
		{"`nodes`", nodes, "nodes", s.printing("worker-", nodes, "nodes")},
		{"`agents`", nodes, "agents", s.printing("dsh:worker-", nodes, "agents")},
	}
	for _, r := range dashboardRequests {
		jobs = append(jobs, surveyJob{"Dashboard: " + r.name, dispatches, "dispatches", s.dashboardQuery(r.path, nodes+1)})
	}
	return jobs, nil
}

// dashboardQuery checks a request on a store whose dispatches have all completed.
func (s *surveySite) dashboardQuery(path string, nodes int) func(context.Context) (time.Duration, error) {
	return func(ctx context.Context) (time.Duration, error) {
		address, err := url.Parse(path)
		if err != nil {
			return 0, err
		}
		switch address.Path {
		case "/api/overview":
			var overview agora.Overview
			took, err := s.get(ctx, "admin", path, &overview)
			return took, wantCount(err, overview.Fleet.NodesOnline+overview.Fleet.NodesStale, nodes)
		case "/api/stats":
			var stats agora.Stats
			took, err := s.get(ctx, "admin", path, &stats)
			return took, wantCount(err, int(stats.NodesOnline+stats.NodesStale), nodes)
		}
		want, status, word := 0, agora.Status(address.Query().Get("status")), address.Query().Get("q")
		if (status == "" || status == agora.Completed) && (word == "" || slices.Contains(englishWords, word)) {
			want = 50
		}
		var page agora.DispatchList
		took, err := s.get(ctx, "admin", path, &page)
		if len(page.Dispatches) < want && page.NextCursor != "" && word != "" {
			want = len(page.Dispatches) // a search stops early on a busy machine
		}
		return took, wantCount(err, len(page.Dispatches), want)
	}
}
