package extension

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// The limits of a package, unpacked.
const (
	MaxBytes = 1 << 30
	MaxFiles = 100_000
	maxDepth = 64
	// maxArchiveBytes has room for what archiving adds.
	maxArchiveBytes = 2 * MaxBytes
)

var errTooLarge = fmt.Errorf("the package is larger than %d MiB", maxArchiveBytes>>20)

// budget counts what a package holds against the limits.
type budget struct{ bytes, files int64 }

func (b *budget) spend(name string, size int64) error {
	switch b.files++; {
	case size > MaxBytes-b.bytes:
		return fmt.Errorf("the package holds more than %d MiB", MaxBytes>>20)
	case b.files > MaxFiles:
		return fmt.Errorf("the package holds more than %d files and folders", MaxFiles)
	case strings.Count(name, "/") > maxDepth:
		return fmt.Errorf("%.200q is more than %d folders deep", name, maxDepth)
	}
	b.bytes += size
	return nil
}

// errNotAPackage says that a file is not a .tgz with an entry file.
var errNotAPackage = errors.New("it is not a .tgz with " + path.Join(topFolder, EntryFile) + " in it; `agora-manifest pack` makes one")

// eachFile calls visit for each file of a package, with its name under the top folder.
func eachFile(pkg io.Reader, visit func(name string, header *tar.Header, content io.Reader) error) error {
	unzipped, err := gzip.NewReader(pkg)
	if err != nil {
		return errNotAPackage
	}
	var total budget
	limited := &io.LimitedReader{R: unzipped, N: maxArchiveBytes} // the budget does not see headers
	for archive := tar.NewReader(limited); ; {
		header, err := archive.Next()
		switch {
		case limited.N == 0:
			return errTooLarge
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("read the package: %w", err)
		}
		name, inside := strings.CutPrefix(path.Clean(header.Name), topFolder+"/")
		if err := total.spend(name, header.Size); err != nil {
			return err
		}
		switch {
		case header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeXGlobalHeader:
		case !inside || !filepath.IsLocal(name):
			return fmt.Errorf("%.200q is not a path inside the folder %s/", header.Name, topFolder)
		case header.Typeflag != tar.TypeReg:
			return fmt.Errorf("%.200q is a link or a special file, which a package cannot hold", header.Name)
		default:
			if err := visit(name, header, archive); err != nil {
				return err
			}
		}
	}
}

// PackageEntry returns the entry of a package without unpacking it.
func PackageEntry(pkg io.Reader) (entry Entry, err error) {
	err = eachFile(pkg, func(name string, _ *tar.Header, content io.Reader) (err error) {
		if name != EntryFile {
			return nil
		}
		if entry, err = readEntry(content); err != nil {
			return err
		}
		return fs.SkipAll
	})
	switch {
	case errors.Is(err, fs.SkipAll):
		return entry, nil
	case err == nil:
		return entry, errNotAPackage
	}
	return entry, err
}

// unpack writes a package's files into an empty folder, and nowhere else.
func unpack(pkg io.Reader, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return eachFile(pkg, func(name string, header *tar.Header, content io.Reader) error {
		if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
			return err
		}
		// A name that comes twice could show one file to a reader and run another.
		f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600|fs.FileMode(header.Mode&0o100))
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%.200q is in the package twice", header.Name)
		} else if err != nil {
			return err
		}
		_, err = io.Copy(f, content)
		return errors.Join(err, f.Close())
	})
}
