package main

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/pkg/action"
	"github.com/agora/agora/pkg/agora"
)

func (p *program) artifactsCommand() *cobra.Command {
	return cli.Parent(&cobra.Command{
		Use:   "artifacts",
		Short: "Store files by their SHA-256, and get them back",
		Example: `  agora artifacts put --file tests.json --kind validation --owner-kind task --owner-ref TASK
  agora artifacts content ID > tests.json`,
	}, p.artifactsPutCommand(), p.artifactsListCommand(), p.artifactsContentCommand(),
		recordCommand(p, "show ID", "Show an artifact's record", action.Artifact),
		recordCommand(p, "delete ID", "Delete an artifact", action.ArtifactDelete))
}

func (p *program) artifactsPutCommand() *cobra.Command {
	var params agora.ArtifactPutParams
	var file string
	cmd := &cobra.Command{
		Use:   "put --file FILE --kind KIND --owner-kind KIND --owner-ref REF",
		Short: "Store a file of up to 5,000,000 bytes",
		Args:  cobra.NoArgs,
		RunE: p.connected(func(cmd *cobra.Command, store connection, _ []string) error {
			content, err := readArtifactFile(file)
			if err != nil {
				return err
			}
			if file != "-" {
				params.Name = cmp.Or(params.Name, filepath.Base(file))
			}
			params.MediaType = cmp.Or(params.MediaType, mime.TypeByExtension(filepath.Ext(params.Name)), "application/octet-stream")
			params.ContentBase64 = base64.StdEncoding.EncodeToString(content)
			return perform(p, cmd, store, action.ArtifactPut, params)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&file, "file", "", "the `FILE` to store, or - for stdin")
	flags.StringVar(&params.Name, "name", "", "the `NAME` to download it as (default the file's)")
	flags.StringVar(&params.Kind, "kind", "", "what `KIND` of file it is; a merge proposal takes validation")
	flags.StringVar(&params.MediaType, "media-type", "", "its media `TYPE` (default by the name's extension)")
	ownerFlags(cmd, &params.OwnerKind, &params.OwnerRef)
	metadataFlag(cmd, &params.Metadata)
	return cmd
}

func ownerFlags(cmd *cobra.Command, kind *agora.OwnerKind, ref *string) {
	cmd.Flags().StringVar((*string)(kind), "owner-kind", "", "filed under this `KIND`: task, dispatch, coordination_run, memory, merge_proposal or other")
	cmd.Flags().StringVar(ref, "owner-ref", "", "filed under this `REF`, such as a task's id")
	completeFlag(cmd, "owner-kind", oneOf(agora.OwnerKinds()...))
}

// readArtifactFile stops reading once it is past the limit.
func readArtifactFile(path string) (content []byte, err error) {
	source, name := os.Stdin, "stdin"
	if path == "" {
		return nil, cli.Usagef("give the file to store with --file")
	} else if path != "-" {
		if source, err = os.Open(path); err != nil {
			return nil, err
		}
		defer source.Close()
		name = path
	}
	switch content, err = io.ReadAll(io.LimitReader(source, agora.MaxArtifactBytes+1)); {
	case err != nil:
		return nil, err
	case len(content) == 0:
		return nil, fmt.Errorf("%s is empty, so there is nothing to store", name)
	case len(content) > agora.MaxArtifactBytes:
		return nil, fmt.Errorf("%s has more than the %d bytes that an artifact can hold; compress it or split it", name, agora.MaxArtifactBytes)
	}
	return content, nil
}

func (p *program) artifactsListCommand() *cobra.Command {
	var in agora.ArtifactListParams
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List artifacts, newest first",
		Args:  cobra.NoArgs,
		RunE: p.connected(func(cmd *cobra.Command, store connection, _ []string) error {
			res, err := action.Artifacts.Run(cmd.Context(), action.Env{Store: store}, in)
			return showArray(p, res, res.Data.Artifacts, res.Data.NextCursor, err)
		}),
	}
	ownerFlags(cmd, &in.OwnerKind, &in.OwnerRef)
	pageFlags(cmd, &in.Limit, &in.Cursor)
	return cmd
}

func (p *program) artifactsContentCommand() *cobra.Command {
	var encode bool
	cmd := &cobra.Command{
		Use:   "content ID",
		Short: "Write an artifact's bytes to stdout, once their hash is checked",
		Long: `Write an artifact's bytes to stdout, once their hash is checked. A file or a pipe gets
them exactly. A terminal gets only text, without its control characters.`,
		Args:              cli.Exactly(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: p.connected(func(cmd *cobra.Command, store connection, args []string) error {
			content, err := store.ArtifactContent(cmd.Context(), agora.IDParams{ID: args[0]})
			if err != nil {
				return err
			}
			switch {
			case p.JSON || encode:
				encoded := base64.StdEncoding.EncodeToString(content.Bytes)
				return p.Print(map[string]any{"artifact": content.Artifact, "content_base64": encoded}, encoded)
			case !cli.IsTerminal(os.Stdout):
				_, err = os.Stdout.Write(content.Bytes)
				return err
			case !utf8.Valid(content.Bytes):
				return fmt.Errorf("the artifact is not text; save it with: %s > FILE", store.self.Line("artifacts", "content", args[0]))
			default:
				return p.Print(nil, strings.TrimSuffix(action.Sanitize(string(content.Bytes)), "\n"))
			}
		}),
	}
	cmd.Flags().BoolVar(&encode, "base64", false, "write them in base64")
	return cmd
}
