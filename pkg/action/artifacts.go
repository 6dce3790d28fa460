package action

import (
	"context"
	"fmt"
	"strconv"

	"github.com/agora/agora/pkg/agora"
)

// ArtifactPut stores a file.
var ArtifactPut = &Action[agora.ArtifactPutParams, agora.Artifact]{
	Name: "artifact_put", Description: "Store a file.",
	run: described(func(ctx context.Context, s Store, p agora.ArtifactPutParams) (agora.Artifact, error) {
		return s.ArtifactPut(ctx, p)
	}, artifactText),
}

// Artifact shows an artifact's record.
var Artifact = &Action[RecordRef, agora.Artifact]{
	Name: "artifact", Description: "Show an artifact's record.",
	run: described(func(ctx context.Context, s Store, in RecordRef) (agora.Artifact, error) {
		return s.ArtifactGet(ctx, in.params())
	}, artifactText),
}

// ArtifactDelete deletes an artifact.
var ArtifactDelete = &Action[RecordRef, agora.Artifact]{
	Name: "artifact_delete", Description: "Delete an artifact.",
	run: described(func(ctx context.Context, s Store, in RecordRef) (agora.Artifact, error) {
		return s.ArtifactDelete(ctx, in.params())
	}, func(a agora.Artifact) string {
		return fmt.Sprintf("Deleted artifact %s, %s.", cell(a.ID), cell(a.Name))
	}),
}

// ArtifactsInput is the input of [Artifacts].
type ArtifactsInput struct {
	OwnerKind agora.OwnerKind `json:"owner_kind,omitzero" jsonschema_description:"List only those filed under this kind of thing, such as task."`
	OwnerRef  string          `json:"owner_ref,omitzero" jsonschema_description:"List only those filed under this id."`
	RecordPage
}

// Artifacts lists one page of artifacts.
var Artifacts = &Action[ArtifactsInput, agora.ArtifactList]{
	Name: "artifacts", Description: "List artifacts, newest first.",
	run: func(ctx context.Context, env Env, in ArtifactsInput) (res Result[agora.ArtifactList], err error) {
		p := agora.ArtifactListParams{OwnerKind: in.OwnerKind, OwnerRef: in.OwnerRef}
		if p.Page, err = checkedPage(agora.Page(in.RecordPage)); err != nil {
			return res, err
		}
		page, err := env.Store.ArtifactList(ctx, p)
		if err != nil {
			return res, err
		} else if len(page.Artifacts) == 0 {
			return result(page, "", "No artifacts found. `agora artifacts put` stores one."), nil
		}
		rows := [][]string{{"ID", "NAME", "KIND", "BYTES", "OWNER", "AUTHOR", "CREATED"}}
		for _, a := range page.Artifacts {
			rows = append(rows, []string{
				a.ID, line(a.Name, maxPromptBytes), a.Kind, strconv.FormatInt(a.SizeBytes, 10), filedUnder(a), a.Author, age(a.CreatedAt),
			})
		}
		return result(page, Table(rows), morePages(page.NextCursor)), nil
	},
}

func filedUnder(a agora.Artifact) string { return string(a.OwnerKind) + " " + a.OwnerRef }

func artifactText(a agora.Artifact) string {
	return recordFields(
		[]string{"Artifact", a.ID},
		[]string{"Name", a.Name},
		[]string{"Kind", a.Kind},
		[]string{"Content", fmt.Sprintf("%d bytes of %s", a.SizeBytes, a.MediaType)},
		[]string{"SHA-256", a.SHA256},
		[]string{"Owner", filedUnder(a)},
		[]string{"Stored", age(a.CreatedAt) + " by " + a.Author},
		[]string{"Metadata", details(a.Metadata)},
	)
}
