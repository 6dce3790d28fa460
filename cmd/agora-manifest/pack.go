package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/agora/agora/cmd/internal/cli"
	"github.com/agora/agora/manifest"
	"github.com/agora/agora/pkg/runtime/extension"
)

func (p *program) packCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "pack FOLDER",
		Short: "Pack an extension's folder into a reproducible .tgz",
		Long: `Pack an extension's folder into a .tgz. The same files give the same bytes.
It leaves out .git, .npmrc and .env files, and refuses links and private keys.`,
		Example: "  agora-manifest pack hello",
		Args:    cli.Exactly(1),
		RunE:    func(_ *cobra.Command, args []string) error { return p.pack(args[0], out) },
	}
	cmd.Flags().StringVar(&out, "out", "", "write the package to `FILE` (default ID-VERSION.tgz)")
	return cmd
}

// packTemporary packs a folder into a file in dir, which the caller must close and remove.
func packTemporary(folder, dir string) (*os.File, error) {
	if _, err := os.Stat(filepath.Join(folder, extension.EntryFile)); err != nil {
		return nil, fmt.Errorf("%w; `agora-manifest init NEW_FOLDER` writes an extension to start from", err)
	}
	f, err := os.CreateTemp(dir, extension.PartialPrefix+"*")
	if err != nil {
		return nil, err
	}
	err = extension.Pack(f, os.DirFS(folder))
	if _, unreadable := errors.AsType[*fs.PathError](err); err != nil && !unreadable {
		err = rejection{err}
	}
	if err == nil {
		_, err = f.Seek(0, io.SeekStart)
	}
	if err != nil {
		discard(f)
		return nil, err
	}
	return f, nil
}

func discard(f *os.File) {
	f.Close()
	_ = os.Remove(f.Name()) // it is gone already if it was renamed
}

func (p *program) pack(folder, out string) error {
	f, err := packTemporary(folder, filepath.Dir(out))
	if err != nil {
		return err
	}
	defer discard(f)
	entry, err := extension.ReadEntry(os.DirFS(folder))
	if err != nil {
		return err
	}
	out = cmp.Or(out, idFrom(entry.ID+"-"+entry.Version)+".tgz")
	if _, err := os.Lstat(out); err == nil && !extension.IsPackage(os.DirFS(filepath.Dir(out)), filepath.Base(out)) {
		return fmt.Errorf("%s exists and is not a package, so it is left as it is; choose another name with --out", out)
	}
	digest, err := manifest.Digest(f)
	if err := errors.Join(err, f.Chmod(0o644), f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), out); err != nil {
		return err
	}
	next := "Write its manifest with: " + suggest("init", "--publisher", "NAME", out)
	if _, err := os.Stat(extension.ManifestPath(out)); err == nil {
		next = "Sign it with: " + suggest("sign", "--key", "KEY", "--package", out, extension.ManifestPath(out))
	}
	return p.print(map[string]string{"path": out, "sha256": digest}, fmt.Sprintf("Wrote %s, with SHA-256 %s\n%s", out, digest, next))
}
