package scope

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode"
)

const maxLinks = 40

// Check judges a write to path, which is absolute or relative to root, by where it
// would land on the disk. Case counts if it does on that disk.
func (s Scope) Check(root, path string) Verdict {
	d, err := openDisk(root)
	if err != nil {
		return Verdict{Path: path, Reason: err.Error()}
	}
	name, err := d.resolve(path, true)
	// A tool that replaces or removes a link writes the link, and not its target.
	link, linkErr := d.resolve(path, false)
	if err := cmp.Or(err, linkErr); err != nil {
		return Verdict{Path: path, Reason: err.Error()}
	}
	if link != name {
		if verdict := s.judge(link, d.exactCase); !verdict.Allowed {
			return verdict
		}
	}
	verdict := s.judge(name, d.exactCase)
	if verdict.Allowed && d.holdsSettings(name) {
		verdict = denyReserved(name)
	}
	if written, err := Relative(root, path); err == nil && written != name {
		verdict.Reason = fmt.Sprintf("%q leads to %q, and %s", path, name, verdict.Reason)
	}
	return verdict
}

// Outside returns those of names that s does not allow. They are clean and
// relative to root, as git lists them, so each is taken literally and no link is
// followed. Case counts if it does on root's disk.
func (s Scope) Outside(root string, names []string) []string {
	exactCase := caseCounts(root)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return filepath.IsLocal(name) && s.judge(name, exactCase).Allowed
	})
}

// Resolve returns where a write to path would land, relative to root and with
// forward slashes. It follows links, also dangling ones, and the path need not
// exist. The error wraps [ErrOutside] if the place is not under root.
func Resolve(root, path string) (string, error) {
	d, err := openDisk(root)
	if err != nil {
		return "", err
	}
	return d.resolve(path, true)
}

// disk is a project's folder.
type disk struct {
	root      string // absolute, with no link in it
	exactCase bool
}

func openDisk(root string) (disk, error) {
	root, err := filepath.Abs(root)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return disk{}, fmt.Errorf("find the project: %w", err)
	}
	return disk{root, caseCounts(root)}, nil
}

func (d disk) resolve(path string, followLast bool) (string, error) {
	if err := checkPath(path); err != nil {
		return "", err
	}
	clean := filepath.Clean(path)
	if !filepath.IsAbs(path) && !filepath.IsLocal(clean) {
		return "", fmt.Errorf("%q is %w", path, ErrOutside)
	}
	place, err := follow(d.root, clean, followLast)
	if err != nil {
		return "", fmt.Errorf("resolve %q: %w", path, err)
	}
	// Some tools cancel ".." in the text, and others leave it to the system.
	if strings.Contains(path, "..") {
		if other, err := follow(d.root, path, followLast); err != nil || other != place {
			return "", fmt.Errorf(`%q has ".." after a link, so it could mean two places; name the file directly`, path)
		}
	}
	name, inside := cutRoot(filepath.ToSlash(place), filepath.ToSlash(d.root), d.exactCase)
	switch {
	case inside:
		return name, nil
	case place == clean:
		return "", fmt.Errorf("%q is %w", path, ErrOutside)
	default:
		return "", fmt.Errorf("%q leads to %q, which is %w", path, place, ErrOutside)
	}
}

// holdsSettings reports whether a link makes name part of .dsh/gac.
func (d disk) holdsSettings(name string) bool {
	return slices.ContainsFunc([]string{".dsh/gac", ".dsh/gac/project.json"}, func(settings string) bool {
		place, err := d.resolve(settings, true)
		return err == nil && pattern{body: fold(place), below: true}.matches(&subject{name: fold(name)})
	})
}

// follow walks path from the folder at as the system would, and past what does not exist.
func follow(at, path string, followLast bool) (string, error) {
	for rest, links := path, 0; ; links++ {
		if volume := filepath.VolumeName(rest); volume != "" {
			at, rest = volume+string(filepath.Separator), rest[len(volume):]
		} else if rest != "" && os.IsPathSeparator(rest[0]) {
			at = filepath.VolumeName(at) + string(filepath.Separator)
		}
		link, after, err := firstLink(at, filepath.ToSlash(rest))
		if err != nil || after == nil || len(after) == 0 && !followLast {
			return link, err
		}
		if links == maxLinks {
			return "", errors.New("too many links, or a loop of them")
		}
		target, err := os.Readlink(link)
		if err != nil {
			return "", err
		}
		at, rest = filepath.Dir(link), strings.Join(append([]string{target}, after...), "/")
	}
}

// firstLink returns the first link on the way and the segments after it, or else
// the end of the way and nil.
func firstLink(at, path string) (place string, after []string, err error) {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		at = filepath.Join(at, segment)
		info, err := os.Lstat(at)
		switch {
		case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
			if !slices.Contains(segments[i:], "..") {
				return filepath.Join(at, filepath.Join(segments[i+1:]...)), nil, nil
			}
		case err != nil:
			return "", nil, err
		case isLink(at, info):
			return at, segments[i+1:], nil
		}
	}
	return at, nil, nil
}

func isLink(path string, info fs.FileInfo) bool {
	if info.Mode()&fs.ModeIrregular != 0 { // as a junction is on Windows
		_, err := os.Readlink(path)
		return err == nil
	}
	return info.Mode()&fs.ModeSymlink != 0
}

// caseCounts reports whether root's disk tells names apart by case. In doubt it does.
func caseCounts(root string) bool {
	for _, name := range []string{".dsh", ".git", filepath.Join("..", filepath.Base(root))} {
		other := strings.Map(unicode.SimpleFold, name)
		if info, err := os.Lstat(filepath.Join(root, name)); err == nil && other != name {
			otherInfo, err := os.Lstat(filepath.Join(root, other))
			return err != nil || !os.SameFile(info, otherInfo)
		}
	}
	return true
}
