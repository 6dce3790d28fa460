package action

import (
	"context"
	"fmt"
	"strconv"

	"github.com/agora/agora/pkg/agora"
)

// ArtifactPut stores a file.
var ArtifactPut = &Action[agora.ArtifactPutParams, agora.Artifact]{run: described(Store.ArtifactPut, artifactText)}

// Artifact shows an artifact's record.
var Artifact = &Action[agora.IDParams, agora.Artifact]{run: described(Store.ArtifactGet, artifactText)}

// ArtifactDelete deletes an artifact.
var ArtifactDelete = &Action[agora.IDParams, agora.Artifact]{
	run: described(Store.ArtifactDelete, func(a agora.Artifact) string {
		return fmt.Sprintf("Deleted artifact %s, %s.", cell(a.ID), cell(a.Name))
	}),
}

// Artifacts lists one page of artifacts.
var Artifacts = &Action[agora.ArtifactListParams, agora.ArtifactList]{
	run: func(ctx context.Context, env Env, p agora.ArtifactListParams) (res Result[agora.ArtifactList], err error) {
		if p.Page, err = checkedPage(p.Page); err != nil {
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
