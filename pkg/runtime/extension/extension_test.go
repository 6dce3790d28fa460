package extension

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

const entryText = `{"protocol":"dsh-agora.extension/v1","id":"e","version":"1.0.0","kind":"policy","capabilities":[]}`

func folder(files ...string) fstest.MapFS {
	all := fstest.MapFS{EntryFile: {Data: []byte(entryText)}}
	for pair := range slices.Chunk(files, 2) {
		all[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	return all
}

func packed(t *testing.T, from fs.FS) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := Pack(&out, from); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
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
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if text, err := os.ReadFile(filepath.Join(p.files(), long)); string(text) != "code" || p.ID != "e" {
		t.Errorf("unpacked %q, %v", text, err)
	}

	linked := folder()
	linked["link"] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte(EntryFile)}
	for want, from := range map[string]fs.FS{
		"private key": folder("keys/acme", "-----BEGIN ENCRYPTED PRIVATE KEY-----\n"+strings.Repeat("A", 64)), "is a link": linked, "comand is not": folder(EntryFile, `{"comand":[]}`),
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
		"agora-manifest pack":                    {{Name: "package/x"}},
	} {
		var pkg bytes.Buffer
		zipped, _ := gzip.NewWriterLevel(&pkg, gzip.BestSpeed)
		archive := tar.NewWriter(zipped)
		for _, h := range headers {
			if err := archive.WriteHeader(&h); err != nil {
				t.Fatal(err)
			}
		}
		archive.Close()
		zipped.Close()
		_, err := Unpack(&pkg, filepath.Join(outside, "parent"))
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
		if err := os.WriteFile(path, packed(t, folder("x", content)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("verified")
	source, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	p, err := unpackVerified(source, t.TempDir(), func(pkg io.Reader) error {
		_, err := io.Copy(io.Discard, pkg)
		write("swapped")
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if text, _ := os.ReadFile(filepath.Join(p.files(), "x")); string(text) != "verified" {
		t.Errorf("unpacked %q", text)
	}
}

func TestOnlyAbandonedFoldersAreClearedAway(t *testing.T) {
	parent := t.TempDir()
	unpackOne := func() *Package {
		p, err := Unpack(bytes.NewReader(packed(t, folder())), parent)
		if err != nil {
			t.Fatal(err)
		}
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
