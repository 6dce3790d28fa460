package agora

import (
	"context"
	"fmt"
)

// MemoryService is the part of [Service] that keeps notes for later work. An
// entry that has expired, or that the caller may not read, is [ErrNotFound].
type MemoryService interface {
	MemoryAdd(context.Context, MemoryAddParams) (Memory, error)
	MemoryQuery(context.Context, MemoryQueryParams) (MemoryList, error)
	MemoryGet(context.Context, IDParams) (Memory, error)
	// MemoryDelete returns what it deleted. Only the author and admins may.
	MemoryDelete(context.Context, IDParams) (Memory, error)
}

// Limits on a memory entry.
const (
	MaxMemoryChars = 100_000
	MaxMemoryLinks = 100 // in each of artifact_ids and evidence_ids
)

// MemoryScope is what a memory entry is about.
type MemoryScope string

// The first three scopes each have one [Visibility]. The rest take any.
const (
	MemoryTask          MemoryScope = "task"
	MemoryAgentPrivate  MemoryScope = "agent_private"
	MemoryProjectShared MemoryScope = "project_shared"
	MemoryDecision      MemoryScope = "decision"
	MemoryEpisodic      MemoryScope = "episodic"
)

// MemoryScopes returns the values of [MemoryScope].
func MemoryScopes() []MemoryScope {
	return []MemoryScope{MemoryTask, MemoryAgentPrivate, MemoryProjectShared, MemoryDecision, MemoryEpisodic}
}

// Visibility says who can read a memory entry, besides its author, the admin and humans.
type Visibility string

// The values of [Visibility].
const (
	VisibilityPrivate Visibility = "private" // nobody
	VisibilityTask    Visibility = "task"    // whoever can see the task
	VisibilityProject Visibility = "project" // nobody, since anyone can name a project
	VisibilityShared  Visibility = "shared"  // every client
)

// Visibilities returns the values of [Visibility].
func Visibilities() []Visibility {
	return []Visibility{VisibilityPrivate, VisibilityTask, VisibilityProject, VisibilityShared}
}

// Visibilities returns those that an entry of the scope may have.
func (s MemoryScope) Visibilities() []Visibility {
	switch s {
	case MemoryTask:
		return []Visibility{VisibilityTask}
	case MemoryAgentPrivate:
		return []Visibility{VisibilityPrivate}
	case MemoryProjectShared:
		return []Visibility{VisibilityProject}
	default:
		return Visibilities()
	}
}

// SourceKind is the kind of place that a memory entry is said to come from.
type SourceKind string

// SourceHuman is a claim like any other; see [Memory.AuthorIsHuman].
const SourceHuman SourceKind = "human"

// SourceKinds returns the values of [SourceKind].
func SourceKinds() []SourceKind {
	return []SourceKind{SourceHuman, "agent", "task", "conversation", "artifact", "system"}
}

// MemorySource is where an entry's author says that it came from.
type MemorySource struct {
	Kind SourceKind `json:"kind"`
	Ref  Optional   `json:"ref"`
}

// MemoryKeys are the labels that entries are filed and found under.
type MemoryKeys struct {
	OwnerRef  Optional `json:"owner_ref"`
	ProjectID Optional `json:"project_id"`
	TaskID    Optional `json:"task_id"`
	AgentRef  Optional `json:"agent_ref"`
}

// For returns the name and value of the one label that finds an entry of this
// scope and visibility. A shared entry needs none.
func (k MemoryKeys) For(scope MemoryScope, visibility Visibility) (field string, value Optional) {
	switch {
	case scope == MemoryAgentPrivate:
		return "agent_ref", k.AgentRef
	case visibility == VisibilityPrivate:
		return "owner_ref", k.OwnerRef
	case visibility == VisibilityTask:
		return "task_id", k.TaskID
	case visibility == VisibilityProject:
		return "project_id", k.ProjectID
	default:
		return "", ""
	}
}

func (c *checker) memoryKeys(k MemoryKeys) {
	c.optionalID("owner_ref", string(k.OwnerRef))
	c.optionalID("project_id", string(k.ProjectID))
	c.optionalID("task_id", string(k.TaskID))
	c.optionalID("agent_ref", string(k.AgentRef))
}

// MemoryNote is what the author of an entry says.
type MemoryNote struct {
	Scope      MemoryScope  `json:"scope"`
	Content    string       `json:"content"`
	Visibility Visibility   `json:"visibility"`
	Source     MemorySource `json:"source"`
	MemoryKeys
	ArtifactIDs []string `json:"artifact_ids"`
	EvidenceIDs []string `json:"evidence_ids"`
	Metadata    Object   `json:"metadata"`
}

// Memory is one entry. It never changes.
type Memory struct {
	ID string `json:"id"`
	MemoryNote
	// Author is the [Principal.Name] of whoever stored the entry, and AuthorIsHuman
	// says that they were signed in. The store sets both; Source and OwnerRef are claims.
	Author        string `json:"author"`
	AuthorIsHuman bool   `json:"author_is_human"`
	ExpiresAt     Time   `json:"expires_at"`
	CreatedAt     Time   `json:"created_at"`
}

// MemoryAddParams stores an entry. The task and the artifacts that it names must
// be ones that the caller can see.
type MemoryAddParams struct {
	MemoryNote
	TTLSeconds *int `json:"ttl_seconds,omitzero"` // default for good
}

// Validate reports the first bad field.
func (p MemoryAddParams) Validate() error {
	var c checker
	oneOf(&c, "scope", p.Scope, MemoryScopes()...)
	c.text("content", p.Content, MaxMemoryChars)
	c.id("owner_ref", string(p.OwnerRef))
	if allowed := p.Scope.Visibilities(); len(allowed) == 1 {
		c.that(p.Visibility == allowed[0], "visibility", "must be %s in the scope %s", allowed[0], p.Scope)
	}
	oneOf(&c, "visibility", p.Visibility, Visibilities()...)
	if field, value := p.For(p.Scope, p.Visibility); field != "" {
		c.that(value != "", field, "is required for the scope %s with the visibility %s", p.Scope, p.Visibility)
	}
	c.memoryKeys(p.MemoryKeys)
	oneOf(&c, "source.kind", p.Source.Kind, SourceKinds()...)
	c.length("source.ref", string(p.Source.Ref), MaxReasonChars)
	c.memoryLinks("artifact_ids", p.ArtifactIDs)
	c.memoryLinks("evidence_ids", p.EvidenceIDs)
	if p.TTLSeconds != nil {
		c.between("ttl_seconds", *p.TTLSeconds, 1, MaxSpanSeconds)
	}
	c.object("metadata", p.Metadata, MaxMetadataBytes)
	return c.err
}

func (c *checker) memoryLinks(field string, ids []string) {
	c.atMost(field, len(ids), MaxMemoryLinks)
	for i := 0; i < len(ids) && c.err == nil; i++ {
		c.id(fmt.Sprintf("%s.%d", field, i), ids[i])
	}
}

// MemoryQueryParams finds the entries of some scopes that the caller may read:
// the shared ones, and those whose label is given; see [MemoryKeys.For]. They
// come newest first, 50 to a page and at most 200.
type MemoryQueryParams struct {
	Scopes []MemoryScope `json:"scopes"`
	MemoryKeys
	Limit  int    `json:"limit,omitzero"`
	Cursor string `json:"cursor,omitzero"`
}

// MaxMemoryPage bounds [MemoryQueryParams.Limit].
const MaxMemoryPage = 200

// Validate reports the first bad field.
func (p MemoryQueryParams) Validate() error {
	var c checker
	c.that(len(p.Scopes) > 0, "scopes", "must list one or more of: task, agent_private, project_shared, decision, episodic")
	for i := 0; i < len(p.Scopes) && c.err == nil; i++ {
		oneOf(&c, fmt.Sprintf("scopes.%d", i), p.Scopes[i], MemoryScopes()...)
	}
	c.memoryKeys(p.MemoryKeys)
	c.zeroOrBetween("limit", p.Limit, 1, MaxMemoryPage)
	return c.err
}

// MemoryList is one page of memory entries.
type MemoryList struct {
	Entries    []Memory `json:"entries"`
	NextCursor Optional `json:"next_cursor"`
}
