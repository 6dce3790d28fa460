package main

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// recordJobs times memory and artifacts.
func recordJobs(ctx context.Context, s *surveySite) ([]surveyJob, error) {
	const projects = 2
	stored, page, size := 400*s.scale, 20*s.scale, 500_000*s.scale
	if err := s.serve(ctx); err != nil {
		return nil, err
	}
	texts := s.texts(stored, 500)
	if err := inParallel(ctx, stored, func(ctx context.Context, i int) error {
		_, err := s.admin.MemoryAdd(ctx, agora.MemoryAddParams{MemoryNote: agora.MemoryNote{
			Scope: agora.MemoryProjectShared, Visibility: agora.VisibilityProject, Content: "Note: " + texts[i], Source: agora.MemorySource{Kind: agora.SourceHuman},
			MemoryKeys: agora.MemoryKeys{OwnerRef: "team", ProjectID: agora.Optional(fmt.Sprint("shop-", i%projects))},
		}})
		if err != nil {
			return err
		}
		_, err = s.admin.ArtifactPut(ctx, agora.ArtifactPutParams{
			ArtifactLabel: agora.ArtifactLabel{Name: "report.md", Kind: "report", MediaType: "text/markdown", OwnerKind: agora.OwnerOther, OwnerRef: "team"},
			ContentBase64: base64.StdEncoding.EncodeToString([]byte(texts[i])),
		})
		return err
	}); err != nil {
		return nil, err
	}

	query := []string{"memory", "query", "--scope=project_shared", "--scope=decision", "--project-id=shop-0"}
	limit := fmt.Sprint("--limit=", page)
	file := s.text(size)[:size]
	var id, content string
	put := func(ctx context.Context) (time.Duration, error) {
		content = fmt.Sprintf("%016x", s.Uint64()) + file[16:] // equal bytes would be stored once
		out, took, err := s.command(ctx, content, "artifacts", "put", "--json", "--file=-", "--name=build.log", "--kind=log", "--owner-kind=other", "--owner-ref=team")
		if err != nil {
			return 0, err
		}
		var artifact agora.Artifact
		err = agora.DecodeJSON([]byte(out), &artifact)
		id = artifact.ID
		return took, wantText(err, artifact.SHA256, fmt.Sprintf("%x", sha256.Sum256([]byte(content))))
	}
	return []surveyJob{
		{"`memory query`", stored, "stored", s.printing("Note: ", 20, query...)},
		{"`memory query --limit`", page, "listed", s.printing("Note: ", page, append(query, limit)...)},
		{"`artifacts list`", stored, "stored", s.printing("report.md", 20, "artifacts", "list")},
		{"`artifacts put`", size, "bytes", put},
		{"`artifacts content`", size, "bytes", func(ctx context.Context) (time.Duration, error) {
			out, took, err := s.command(ctx, "", "artifacts", "content", id)
			return took, wantText(err, out, content)
		}},
	}, nil
}
