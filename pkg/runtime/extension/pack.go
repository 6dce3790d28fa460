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

	"github.com/agora/agora/manifest"
	"github.com/agora/agora/pkg/textfile"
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
// It leaves out .git, .npmrc, .env files, and the packages and manifests of earlier runs
// at the top. It refuses links, private keys, and a command that cannot start.
func Pack(w io.Writer, folder fs.FS) error {
	entry, err := ReadEntry(folder)
	if err != nil {
		return err
	}
	if err := entry.Check(); err != nil {
		return fmt.Errorf("%w: %w", ErrBadEntry, err)
	} else if !manifest.ValidVersion(entry.Version) {
		return fmt.Errorf("%w: version %s", ErrBadEntry, manifest.VersionRule)
	} else if err := checkCommand(entry.Command, folder); err != nil {
		return err
	}
	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	var total budget
	err = fs.WalkDir(folder, ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case leftOut(folder, name) && d.IsDir():
			return fs.SkipDir
		case leftOut(folder, name) || d.IsDir():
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

// checkCommand refuses a command that could start on no node. It judges only the
// program or its script, since a later path may be one that the command makes.
func checkCommand(command []string, folder fs.FS) error {
	i := slices.IndexFunc(command, func(word string) bool { return strings.HasPrefix(word, "./") })
	if i != 0 && i != 1 {
		return nil
	}
	name := path.Clean(command[i])
	if _, err := fs.Stat(folder, name); err != nil || leftOut(folder, name) {
		if found, _ := fs.Glob(folder, name+".*"); err != nil && len(found) > 0 {
			return nil // Node adds .js, and Windows .exe
		}
		return fmt.Errorf("%w: command names %s, which is not in the package", ErrBadEntry, command[i])
	}
	f, err := folder.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	first, _ := bufio.NewReader(f).ReadSlice('\n') // a folder or a program has no first line
	isScript := (i == 0 && bytes.HasPrefix(first, []byte("#!"))) || command[0] == "sh" || command[0] == "bash"
	if isScript && bytes.HasSuffix(first, []byte("\r\n")) {
		return fmt.Errorf("%s has Windows line ends, with which a script cannot run; save it with LF", name)
	}
	return nil
}

// PartialPrefix starts the name of a package that is being written, perhaps into the very folder that is packed.
const PartialPrefix = ".agora-pack-"

func leftOut(folder fs.FS, name string) bool {
	base := path.Base(name)
	isOutput := name == base && (strings.HasSuffix(name, manifestSuffix) || (strings.HasSuffix(name, ".tgz") && IsPackage(folder, name)))
	return isOutput || strings.HasPrefix(base, PartialPrefix) || strings.HasPrefix(base, ".env.") ||
		slices.Contains([]string{".git", ".DS_Store", ".env", ".npmrc"}, base)
}

// IsPackage reports whether a file is an extension's package.
func IsPackage(folder fs.FS, name string) bool {
	f, err := folder.Open(name)
	if err != nil {
		return false
	}
	defer f.Close()
	_, err = PackageEntry(f)
	return err == nil
}

// keyFileBytes is more than any key file has.
const keyFileBytes = 64 << 10

// privateKey needs a body, so that code which only names the marker can be packed.
// In JSON its line breaks are escaped.
var privateKey = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----(\s|\\[rn])+(Proc-Type:|[A-Za-z0-9+/]{32})`)

func addFile(archive *tar.Writer, folder fs.FS, name string, executable bool, total *budget) error {
	f, err := folder.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err == nil {
		err = total.spend(name, info.Size())
	}
	if err != nil {
		return err
	}
	content := bufio.NewReaderSize(f, int(min(info.Size(), keyFileBytes)))
	start, _ := content.Peek(content.Size()) // a fault shows again in the copy
	if text, _ := textfile.ReadAll(bytes.NewReader(start), 4*keyFileBytes); privateKey.Match(text) {
		return fmt.Errorf("%s holds a private key, and packing would publish it; move it out of the folder", name)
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
