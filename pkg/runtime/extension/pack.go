package extension

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

// topFolder is the one that npm's packages have too, so one file can serve DSH and a node.
const topFolder = "package"

// ReadEntry returns the entry of an extension's folder.
func ReadEntry(folder fs.FS) (Entry, error) {
	f, err := folder.Open(EntryFile)
	if err != nil {
		return Entry{}, err
	}
	defer f.Close()
	return readEntry(f)
}

// Pack writes a folder as a package. The bytes depend only on the names and
// contents of its files, and on which are executable.
//
// It leaves out .git, .env files, and the packages and manifests of earlier runs
// at the top. It refuses links and private keys.
func Pack(w io.Writer, folder fs.FS) error {
	entry, err := ReadEntry(folder)
	if err != nil {
		return err
	}
	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	var total budget
	err = fs.WalkDir(folder, ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case leftOut(name) && d.IsDir():
			return fs.SkipDir
		case leftOut(name) || d.IsDir():
			return nil
		case !d.Type().IsRegular():
			return fmt.Errorf("%s is a link or a special file, which a package cannot hold; replace it with a copy", name)
		}
		// Windows has no executable bit, and the program needs one.
		isProgram := len(entry.Command) > 0 && entry.Command[0] == "./"+name
		return addFile(archive, folder, name, isProgram, &total)
	})
	if err != nil {
		return err
	}
	return errors.Join(archive.Close(), zipped.Close())
}

// PartialPrefix starts the name of a package that is being written, perhaps into the very folder that is packed.
const PartialPrefix = ".agora-pack-"

func leftOut(name string) bool {
	base := path.Base(name)
	isOutput := name == base && (strings.HasSuffix(name, ".tgz") || strings.HasSuffix(name, manifestSuffix))
	return isOutput || strings.HasPrefix(base, PartialPrefix) || slices.Contains([]string{".git", ".DS_Store", ".env"}, base) || strings.HasPrefix(base, ".env.")
}

var privateKeyStart = regexp.MustCompile(`\A-----BEGIN [A-Z ]*PRIVATE KEY-----`)

func addFile(archive *tar.Writer, folder fs.FS, name string, executable bool, total *budget) error {
	f, err := folder.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err == nil {
		err = total.spend(info.Size())
	}
	if err != nil {
		return err
	}
	content := bufio.NewReader(f)
	if start, _ := content.Peek(128); privateKeyStart.Match(bytes.TrimLeft(start, "\ufeff \r\n")) {
		return fmt.Errorf("%s is a private key, and packing would publish it; move it out of the folder", name)
	}
	header := &tar.Header{Name: path.Join(topFolder, name), Size: info.Size(), Mode: 0o644, ModTime: time.Unix(0, 0)}
	if executable || info.Mode()&0o100 != 0 {
		header.Mode = 0o755
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.Copy(archive, content)
	return err
}
