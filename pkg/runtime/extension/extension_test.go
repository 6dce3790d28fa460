package extension

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/agora/agora/pkg/testkit/check"
)

const entryText = `{"protocol":"dsh-agora.extension/v1","id":"e","version":"1.0.0","kind":"policy","capabilities":[]}`

func folder(files ...string) fstest.MapFS {
	all := fstest.MapFS{EntryFile: {Data: []byte(entryText)}}
	for pair := range slices.Chunk(files, 2) {
		all[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	return all
}

func packed(t testing.TB, from fs.FS) []byte {
	t.Helper()
	var out bytes.Buffer
	check.OK(t, Pack(&out, from))
	return out.Bytes()
}

// archive returns a tar file of these headers, with no content.
func archive(headers ...tar.Header) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, h := range headers {
		if err := w.WriteHeader(&h); err != nil {
			panic(err)
		}
	}
	w.Close()
	return out.Bytes()
}

func zip(data []byte) io.Reader {
	var out bytes.Buffer
	w := check.Must(gzip.NewWriterLevel(&out, gzip.NoCompression))
	check.Must(w.Write(data))
	w.Close()
	return &out
}

func TestPackIsReproducibleAndLeavesSecretsOut(t *testing.T) {
	long := "lib/" + strings.Repeat("长", 60) + ".js"
	plain := folder(long, "code", "pem.js", `"-----BEGIN PRIVATE KEY-----"`)
	cluttered := folder(long, "code", "pem.js", `"-----BEGIN PRIVATE KEY-----"`, ".git/config", "x", "lib/.env", "x", ".env.local", "x", "e-1.0.0.tgz", string(packed(t, plain)), "e-1.0.0.manifest.json", "x", PartialPrefix+"1", "x")
	cluttered[long].ModTime, cluttered[long].Mode = time.Now(), 0o600
	if !bytes.Equal(packed(t, plain), packed(t, cluttered)) {
		t.Error("the same files gave other bytes")
	}
	p, err := Unpack(bytes.NewReader(packed(t, cluttered)), t.TempDir())
	check.OK(t, err)
	defer p.Close()
	if text, err := os.ReadFile(filepath.Join(p.files(), long)); string(text) != "code" || p.ID != "e" {
		t.Errorf("unpacked %q, %v", text, err)
	}

	linked := folder()
	linked["link"] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte(EntryFile)}
	for want, from := range map[string]fs.FS{
		"account.json holds": folder("account.json", `{"key":"-----BEGIN PRIVATE KEY-----\n`+strings.Repeat("A", 64)+`"}`),
		"64 folders deep":    folder(strings.Repeat("d/", maxDepth+1)+"x", "x"),
		"private key":        folder("keys/acme", "-----BEGIN ENCRYPTED PRIVATE KEY-----\n"+strings.Repeat("A", 64)), "is a link": linked, "comand is not": folder(EntryFile, `{"comand":[]}`),
	} {
		if err := Pack(io.Discard, from); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Pack = %v, want %q", err, want)
		}
	}
}

func TestUnpackingStaysInItsFolderAndItsLimits(t *testing.T) {
	outside := t.TempDir()
	for want, headers := range map[string][]tar.Header{
		`"package/../../x" is not a path inside`: {{Name: "package/../../x"}},
		`" is not a path inside`:                 {{Name: filepath.Join(outside, "x")}},
		`"package/s" is a link`:                  {{Name: "package/s", Typeflag: tar.TypeSymlink, Linkname: outside}, {Name: "package/s/x"}},
		`"package/h" is a link`:                  {{Name: "package/h", Typeflag: tar.TypeLink, Linkname: "package/x"}},
		"twice":                                  {{Name: "package/x"}, {Name: "package/./x"}},
		"more than 1024 MiB":                     {{Name: "package/x", Size: MaxBytes + 1}},
		"more than 100000 files":                 slices.Repeat([]tar.Header{{Name: "package/d/", Typeflag: tar.TypeDir}}, MaxFiles+1),
		"64 folders deep":                        {{Name: "package/" + strings.Repeat("d/", maxDepth+1) + "x"}},
		"agora-manifest pack":                    {{Name: "package/x"}},
	} {
		_, err := Unpack(zip(archive(headers...)), filepath.Join(outside, "parent"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Unpack = %v, want %q", err, want)
		}
		if left, _ := filepath.Glob(filepath.Join(outside, "*", "*")); len(left) > 0 {
			t.Errorf("%s left %v", want, left)
		}
	}
	if all, _ := os.ReadDir(outside); len(all) != 1 {
		t.Errorf("outside the parent there is %v", all)
	}
}

func TestWhatIsUnpackedIsWhatWasVerified(t *testing.T) {
	path := filepath.Join(t.TempDir(), "e.tgz")
	write := func(content string) {
		check.OK(t, os.WriteFile(path, packed(t, folder("x", content)), 0o600))
	}
	write("verified")
	source, err := os.Open(path)
	check.OK(t, err)
	defer source.Close()
	p, err := unpackVerified(source, t.TempDir(), func(pkg io.Reader) error {
		_, err := io.Copy(io.Discard, pkg)
		write("swapped")
		return err
	})
	check.OK(t, err)
	defer p.Close()
	if text, _ := os.ReadFile(filepath.Join(p.files(), "x")); string(text) != "verified" {
		t.Errorf("unpacked %q", text)
	}
}

func TestOnlyAbandonedFoldersAreClearedAway(t *testing.T) {
	parent := t.TempDir()
	unpackOne := func() *Package {
		p, err := Unpack(bytes.NewReader(packed(t, folder())), parent)
		check.OK(t, err)
		t.Cleanup(p.Close)
		return p
	}
	live, dead := unpackOne(), unpackOne()
	dead.lock.Close() // as the death of its process would
	unpackOne()
	_, liveErr := os.Stat(live.files())
	if _, deadErr := os.Stat(dead.files()); liveErr != nil || deadErr == nil {
		t.Errorf("the live folder: %v; the abandoned one: %v", liveErr, deadErr)
	}
}

// Whatever an archive holds, only plain files come of it, and only in its folder.
// The name is apart from the rest since few changes to a header get past its checksum.
// FuzzUnpack takes a few short values and not an archive's bytes: the fuzzer shrinks
// each new input byte by byte, and a changed header only fails its checksum.
func FuzzUnpack(f *testing.F) {
	const file = byte(tar.TypeReg)
	for _, name := range []string{"package/x", "package/../x", "/x", "package/lib", `package/..\x`, "package/" + EntryFile} {
		f.Add(name, file, "package/lib/a", file, uint16(0))
	}
	f.Add("package/lib", byte(tar.TypeSymlink), "package/lib/a", file, uint16(0))
	f.Add("package/", byte(tar.TypeDir), "package/./"+EntryFile, file, uint16(1500))
	f.Fuzz(func(t *testing.T, first string, firstKind byte, last string, lastKind byte, cut uint16) {
		var pkg bytes.Buffer
		w := tar.NewWriter(&pkg)
		for i, h := range []tar.Header{{Name: first, Typeflag: firstKind}, {Name: "package/" + EntryFile}, {Name: last, Typeflag: lastKind}} {
			content := strings.Replace(entryText, "1.0.0", "1.0."+strconv.Itoa(i), 1)
			h.Linkname, h.Mode, h.Size = "..", 0o7777, int64(len(content))
			if w.WriteHeader(&h) == nil {
				_, _ = io.WriteString(w, content) // some kinds take none
			}
		}
		w.Close()
		pkg.Truncate(max(pkg.Len()-int(cut), 0))
		outside := t.TempDir()
		inside := filepath.Join(outside, "inside")
		check.OK(t, os.Mkdir(inside, 0o700))
		err := unpack(zip(pkg.Bytes()), inside)
		check.OK(t, filepath.Walk(outside, func(file string, info fs.FileInfo, err error) error {
			if err == nil && file != outside && (!strings.HasPrefix(file, inside) || info.Mode()&^(fs.ModeDir|fs.ModePerm) != 0) {
				t.Errorf("%s has the mode %s", file, info.Mode())
			}
			return nil // a name may be too long to look up from here
		}))
		if err != nil {
			return
		}
		shown, _ := PackageEntry(zip(pkg.Bytes()))
		if run, _ := ReadEntry(os.DirFS(inside)); !reflect.DeepEqual(shown, run) {
			t.Errorf("a reader is shown the entry %+v, and a node runs %+v", shown, run)
		}
	})
}
