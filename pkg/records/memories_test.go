package records_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/records"
	"github.com/agora/agora/pkg/service"
	"github.com/agora/agora/pkg/store"
	"github.com/agora/agora/pkg/testkit"
	"github.com/agora/agora/pkg/testkit/check"
)

func recall(t *testing.T, db *store.DB, who agora.Principal, keys agora.MemoryKeys) (entries []agora.Memory) {
	scopes := []string{"task", "agent_private", "project_shared", "decision", "episodic", "decision"}
	check.OK(t, db.Write(store.Cost{}, func(tx *store.Tx) (err error) {
		entries, err = records.Recall(tx, who, scopes, agora.MemoryKeys{TaskID: keys.TaskID, ProjectID: keys.ProjectID, AgentRef: keys.AgentRef}, 100)
		return err
	}))
	return entries
}

// Every caller writes every kind of entry under the same labels. Each entry's
// content is its author, its visibility and its scope.
func TestWhoReadsWhichMemory(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		ctx, db := t.Context(), beside(t, s)
		callers := map[string]agora.Service{"owner": s.Client("owner"), "stranger": s.Client("stranger"), "admin": s.Admin(), "member": s.Human(agora.RoleMember)}
		task := check.Must(callers["owner"].TaskCreate(ctx, agora.TaskCreateParams{Title: "t"}))
		keys := agora.MemoryKeys{OwnerRef: "human", ProjectID: "p", TaskID: agora.Optional(task.ID), AgentRef: "dsh:n:a"}
		var all []agora.Memory
		for name, caller := range callers {
			for _, scope := range agora.MemoryScopes() {
				for _, visibility := range scope.Visibilities() {
					p := note(name+" "+string(visibility)+" "+string(scope), scope, visibility, keys)
					if name == "stranger" {
						check.Fails(t, check.Err(caller.MemoryAdd(ctx, p)), agora.ErrNotFound, task.ID)
						if p.TaskID = ""; visibility == agora.VisibilityTask {
							continue
						}
					}
					m := check.Must(caller.MemoryAdd(ctx, p))
					same(t, "the author", []any{m.Author, m.AuthorIsHuman}, []any{check.Must(caller.Whoami(ctx, agora.None{})).Name, name == "member"})
					all = slices.Insert(all, 0, m)
				}
			}
		}
		// those returns the contents, newest first, that start with one of the prefixes.
		those := func(prefixes ...string) []string {
			return slices.DeleteFunc(contents(all), func(content string) bool {
				return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(content, prefix) })
			})
		}
		shared := []string{"owner shared", "stranger shared", "admin shared", "member shared"}
		operators := those("admin", "member", "owner task")
		for name, want := range map[string]struct{ reads, recalls []string }{
			"admin":    {those(""), operators},
			"member":   {those(""), operators},
			"owner":    {those(append(shared, "owner", "admin task", "member task")...), those("owner", "admin task", "member task", "admin shared", "member shared")},
			"stranger": {those(append(shared, "stranger")...), those("stranger", "admin shared", "member shared")},
		} {
			same(t, name+" finds", query(t, callers[name], agora.MemoryQueryParams{Scopes: agora.MemoryScopes(), MemoryKeys: keys}), want.reads)
			for _, m := range all {
				got, err := callers[name].MemoryGet(ctx, byID(m.ID))
				if slices.Contains(want.reads, m.Content) {
					same(t, name+" reads", got, m)
				} else if !errors.Is(err, agora.ErrNotFound) {
					t.Errorf("%s reads %q by its id: %v", name, m.Content, err)
				}
			}
			ofRun := keys
			if name == "stranger" {
				ofRun.TaskID = "" // which a stranger's run cannot have
			}
			// A run has no owner_ref to find these by.
			wanted := slices.DeleteFunc(slices.Clone(want.recalls), func(c string) bool {
				return strings.HasSuffix(c, "private decision") || strings.HasSuffix(c, "private episodic")
			})
			same(t, name+" recalls", contents(recall(t, db, check.Must(callers[name].Whoami(ctx, agora.None{})), ofRun)), wanted)
		}

		others := agora.MemoryKeys{OwnerRef: "other", ProjectID: "other", TaskID: "other", AgentRef: "other"}
		for _, keys := range []agora.MemoryKeys{{}, others} {
			same(t, "without its label", query(t, s.Admin(), agora.MemoryQueryParams{Scopes: agora.MemoryScopes(), MemoryKeys: keys}), those(shared...))
		}
		same(t, "a scope without its label", query(t, s.Admin(), agora.MemoryQueryParams{Scopes: []agora.MemoryScope{agora.MemoryTask}}), nil)
		check.Fails(t, check.Err(s.Node("n").MemoryGet(ctx, byID(all[0].ID))), agora.ErrForbidden)
	})
}

// query reads all pages.
func query(t *testing.T, s agora.Service, p agora.MemoryQueryParams) (all []string) {
	for p.Limit = 7; ; {
		page := check.Must(s.MemoryQuery(t.Context(), p))
		all = append(all, contents(page.Entries)...)
		if p.Cursor = string(page.NextCursor); p.Cursor == "" {
			return all
		}
	}
}

func TestMemoryComesAndGoes(t *testing.T) {
	testkit.EachStore(t, func(t *testing.T, s *testkit.Store) {
		ctx, db, owner, stranger := t.Context(), beside(t, s), s.Client("owner"), s.Client("stranger")
		decisions := agora.MemoryQueryParams{Scopes: []agora.MemoryScope{agora.MemoryDecision}}
		p := decision("已验证\x00 ")
		p.ArtifactIDs = []string{check.Must(owner.ArtifactPut(ctx, file([]byte("proof")))).ID}
		p.EvidenceIDs, p.Metadata, p.Source.Ref = []string{"m:e"}, agora.Object(`{"n":1.0}`), "minutes"
		check.Fails(t, check.Err(stranger.MemoryAdd(ctx, p)), agora.ErrNotFound, "no artifact")
		lasting := check.Must(owner.MemoryAdd(ctx, p))
		same(t, "the entry", check.Must(owner.MemoryGet(ctx, byID(lasting.ID))).MemoryNote, p.MemoryNote)

		p.Content, p.TTLSeconds = "brief", new(3600)
		brief := check.Must(owner.MemoryAdd(ctx, p))
		same(t, "its life", brief.ExpiresAt.Sub(brief.CreatedAt), time.Hour)
		s.Advance(50 * time.Minute)
		same(t, "before it expires", query(t, owner, decisions), []string{"brief", lasting.Content})

		// A service whose clock is ahead, and which nothing sweeps.
		later := check.Must(store.Open(ctx, s.Settings.DB, &store.Options{Beside: true, Skew: func() time.Duration { return time.Hour }}))
		defer later.Close()
		unswept := service.For(hub.New(later, hub.Options{}).As(agora.Admin()))
		same(t, "once it has expired", query(t, unswept, decisions), []string{lasting.Content})
		same(t, "recalled once it has expired", len(recall(t, later, check.Must(owner.Whoami(ctx, agora.None{})), agora.MemoryKeys{})), 1)
		check.Fails(t, check.Err(unswept.MemoryGet(ctx, byID(brief.ID))), agora.ErrNotFound)
		same(t, "entries before the sweep", count(t, db, "memories"), 2)
		s.Advance(10 * time.Minute)
		same(t, "entries after the sweep", count(t, db, "memories"), 1)

		check.Fails(t, check.Err(stranger.MemoryDelete(ctx, byID(lasting.ID))), agora.ErrForbidden)
		check.Must(owner.MemoryDelete(ctx, byID(lasting.ID)))
		same(t, "after a delete", query(t, owner, decisions), nil)
	})
}

func TestBadMemoryIsRefusedByField(t *testing.T) {
	keys := agora.MemoryKeys{ProjectID: "p"}
	forever := decision("c")
	forever.TTLSeconds = new(0)
	for want, p := range map[string]interface{ Validate() error }{
		"visibility must be project":  note("c", agora.MemoryProjectShared, agora.VisibilityShared, keys),
		"task_id is required":         note("c", agora.MemoryDecision, agora.VisibilityTask, keys),
		"agent_ref is required":       note("c", agora.MemoryAgentPrivate, agora.VisibilityPrivate, keys),
		"project_id is required":      note("c", agora.MemoryProjectShared, agora.VisibilityProject, agora.MemoryKeys{}),
		"scope must be one of":        note("c", "global", agora.VisibilityShared, keys),
		"content is longer":           decision(strings.Repeat("x", agora.MaxMemoryChars+1)),
		"ttl_seconds must be from 1":  forever,
		"scopes must list":            agora.MemoryQueryParams{},
		"scopes.1 must be one of":     agora.MemoryQueryParams{Scopes: []agora.MemoryScope{"task", "all"}},
		"limit must be from 1 to 200": agora.MemoryQueryParams{Scopes: agora.MemoryScopes(), Limit: 201},
	} {
		check.Fails(t, p.Validate(), agora.ErrInvalid, want)
	}
}
