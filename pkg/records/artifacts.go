package records

import (
	"context"
	"math"

	"github.com/google/uuid"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/hub"
	"github.com/agora/agora/pkg/rows"
	"github.com/agora/agora/pkg/store"
)

var (
	// Bytes that differ from what is stored under their hash repair it.
	upsertContent = store.SQL(`INSERT INTO artifact_contents (sha256, content) VALUES (?, ?)
		ON CONFLICT (sha256) DO UPDATE SET content = excluded.content WHERE artifact_contents.content <> excluded.content`)
	insertArtifact      = store.SQL(`INSERT INTO artifacts (id, author, owner_kind, owner_ref, sha256, body) VALUES (?, ?, ?, ?, ?, ?)`)
	deleteArtifact      = store.SQL(`DELETE FROM artifacts WHERE id = ?`)
	deleteUnusedContent = store.SQL(`DELETE FROM artifact_contents WHERE sha256 = ? AND NOT EXISTS (SELECT 1 FROM artifacts WHERE sha256 = ?)`)
)

// lockContent keeps one server from deleting bytes that another is making a record of.
func lockContent(tx *store.Tx, hash string) { tx.Lock("content:" + hash) }

// ArtifactPut stores a file.
func (s *Service) ArtifactPut(_ context.Context, p agora.ArtifactPutParams) (agora.Artifact, error) {
	if err := s.caller.Allow(agora.ScopeClient, ""); err != nil {
		return agora.Artifact{}, err
	}
	content, err := p.Content()
	if err != nil {
		return agora.Artifact{}, err
	}
	a := newArtifact(s.caller.Name(), p.ArtifactLabel, content, s.db.Now()) // hashing would hold up a commit
	return rows.Written(a, s.db.Write(store.Cost{Bytes: len(content) + len(a.Metadata)}, func(tx *store.Tx) error {
		saveArtifact(tx, a, content)
		return nil
	}))
}

// AddArtifact stores a file that another feature has made, as part of that feature's write.
func AddArtifact(tx *store.Tx, author string, label agora.ArtifactLabel, content []byte) agora.Artifact {
	a := newArtifact(author, label, content, tx.Now())
	saveArtifact(tx, a, content)
	return a
}

func newArtifact(author string, label agora.ArtifactLabel, content []byte, now agora.Time) agora.Artifact {
	hash := agora.ContentHash(content)
	return agora.Artifact{
		ID: uuid.NewString(), ArtifactLabel: label, Author: author,
		SHA256: hash, SizeBytes: int64(len(content)), ContentURI: "sha256:" + hash, CreatedAt: now,
	}
}

func saveArtifact(tx *store.Tx, a agora.Artifact, content []byte) {
	lockContent(tx, a.SHA256)
	tx.Exec(upsertContent, a.SHA256, content)
	tx.Exec(insertArtifact, a.ID, a.Author, string(a.OwnerKind), a.OwnerRef, a.SHA256, rows.Body(a))
}

// ArtifactGet returns an artifact's record.
func (s *Service) ArtifactGet(ctx context.Context, p agora.IDParams) (agora.Artifact, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.Artifact{}, err
	}
	return readArtifact(s.db.Reader(ctx), s.caller.Principal(), p.ID)
}

// ArtifactContent returns an artifact's bytes, once it has hashed them.
func (s *Service) ArtifactContent(ctx context.Context, p agora.IDParams) (agora.ArtifactContent, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.ArtifactContent{}, err
	}
	return readContent(s.db.Reader(ctx), s.caller.Principal(), p.ID)
}

// ArtifactDelete deletes a record, and its bytes unless another record has them.
func (s *Service) ArtifactDelete(ctx context.Context, p agora.IDParams) (agora.Artifact, error) {
	a, err := s.ArtifactGet(ctx, p)
	if err == nil {
		err = s.caller.CheckOwner(a.ID, a.Author)
	}
	if err != nil {
		return agora.Artifact{}, err
	}
	return rows.Written(a, s.db.Write(store.Cost{Bytes: int(a.SizeBytes)}, func(tx *store.Tx) error {
		lockContent(tx, a.SHA256)
		tx.Exec(deleteArtifact, a.ID)
		tx.Exec(deleteUnusedContent, a.SHA256, a.SHA256)
		s.caller.Audit(tx, "artifact.delete", a.ID, map[string]any{"author": a.Author, "sha256": a.SHA256})
		return nil
	}))
}

// ArtifactList returns a page of the caller's artifacts.
func (s *Service) ArtifactList(ctx context.Context, p agora.ArtifactListParams) (agora.ArtifactList, error) {
	if err := s.caller.Admit(agora.ScopeClient, p); err != nil {
		return agora.ArtifactList{}, err
	}
	before, err := hub.NumericCursor(p.Page, math.MaxInt64)
	if err != nil {
		return agora.ArtifactList{}, err
	}
	page := hub.Pager[agora.Artifact]{Limit: p.Size(100, 200)}
	query, args := artifactListSQL(s.caller.Principal(), p)
	err = s.db.Reader(ctx).Query(store.SQL(query), rows.Onto(&page, nil), append(args, before, page.Limit+1)...)
	return agora.ArtifactList{Artifacts: page.Items, NextCursor: page.Next}, err
}

// artifactListSQL returns a query for one index. Its last two parameters, which
// are not in args, are the cursor and the limit.
func artifactListSQL(who agora.Principal, p agora.ArtifactListParams) (query string, args []any) {
	const from = `SELECT seq, body FROM artifacts WHERE `
	var column, value string
	switch {
	case p.OwnerRef != "":
		column, value = `owner_ref`, p.OwnerRef
	case p.OwnerKind != "":
		column, value = `owner_kind`, string(p.OwnerKind)
	case who.SeesAll():
		return from + `seq < ? ORDER BY seq DESC LIMIT ?`, nil
	}
	if column == "" {
		column, value = `author`, who.Name
	} else if !who.SeesAll() {
		column, value = `author || ' ' || `+column, who.Name+" "+value
	}
	query, args = from+column+` = ?`, []any{value}
	if p.OwnerRef != "" && p.OwnerKind != "" {
		query, args = query+` AND owner_kind || '' = ?`, append(args, string(p.OwnerKind))
	}
	return query + ` AND seq + 0 < ? ORDER BY seq + 0 DESC LIMIT ?`, args
}
