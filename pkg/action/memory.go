package action

import (
	"context"
	"strings"
	"time"

	"github.com/agora/agora/pkg/agora"
)

// MemoryAdd stores a memory entry.
var MemoryAdd = &Action[agora.MemoryAddParams, agora.Memory]{run: described(Store.MemoryAdd, memoryText)}

// Memory shows a memory entry.
var Memory = &Action[agora.IDParams, agora.Memory]{run: described(Store.MemoryGet, memoryText)}

// MemoryDelete deletes a memory entry.
var MemoryDelete = &Action[agora.IDParams, agora.Memory]{
	run: described(Store.MemoryDelete, func(m agora.Memory) string { return "Deleted memory entry " + cell(m.ID) + "." }),
}

// MemoriesInput is the input of [Memories].
type MemoriesInput struct {
	Scopes []string
	agora.MemoryKeys
	agora.Page
}

// Memories lists one page of memory entries.
var Memories = &Action[MemoriesInput, agora.MemoryList]{
	run: func(ctx context.Context, env Env, in MemoriesInput) (res Result[agora.MemoryList], err error) {
		wanted, err := checkedPage(in.Page)
		if err != nil {
			return res, err
		}
		p := agora.MemoryQueryParams{MemoryKeys: in.MemoryKeys, Limit: wanted.Limit, Cursor: wanted.Cursor}
		for _, scope := range in.Scopes {
			p.Scopes = append(p.Scopes, agora.MemoryScope(scope))
		}
		page, err := env.Store.MemoryQuery(ctx, p)
		if err != nil {
			return res, err
		} else if len(page.Entries) == 0 {
			return result(page, "", "No entries found. One that is not shared is found only by its --task-id, --project-id, --agent or --owner."), nil
		}
		rows := [][]string{{"ID", "SCOPE", "VISIBILITY", "AUTHOR", "CREATED", "CONTENT"}}
		for _, m := range page.Entries {
			rows = append(rows, []string{m.ID, string(m.Scope), string(m.Visibility), writtenBy(m), age(m.CreatedAt), line(m.Content, 2*maxPromptBytes)})
		}
		return result(page, Table(rows), morePages(page.NextCursor)), nil
	},
}

func writtenBy(m agora.Memory) string {
	if m.AuthorIsHuman {
		return m.Author + " (signed in)"
	}
	return m.Author + " (token)"
}

func memoryText(m agora.Memory) string {
	expires := ""
	if m.ExpiresAt != 0 {
		expires = m.ExpiresAt.Std().Local().Format(time.DateTime)
	}
	return recordFields(
		[]string{"Memory", m.ID},
		[]string{"Scope", string(m.Scope)},
		[]string{"Visibility", string(m.Visibility)},
		[]string{"Written", age(m.CreatedAt) + " by " + writtenBy(m)},
		[]string{"Claimed source", string(m.Source.Kind) + " " + string(m.Source.Ref)},
		[]string{"Claimed owner", string(m.OwnerRef)},
		[]string{"Project", string(m.ProjectID)},
		[]string{"Task", string(m.TaskID)},
		[]string{"Agent", string(m.AgentRef)},
		[]string{"Artifacts", strings.Join(m.ArtifactIDs, ", ")},
		[]string{"Evidence", strings.Join(m.EvidenceIDs, ", ")},
		[]string{"Expires", expires},
		[]string{"Metadata", details(m.Metadata)},
	) + "\n\n" + strings.TrimRight(Sanitize(m.Content), "\n")
}
