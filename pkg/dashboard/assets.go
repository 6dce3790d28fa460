package dashboard

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"
)

//go:embed assets
var embedded embed.FS

// stylesheet is all the .css files in one.
const stylesheet = "app.css"

// Assets returns the app's files by their paths, for a host that mounts it
// elsewhere: such a host imports app.js and loads app.css.
func Assets() map[string][]byte {
	files := map[string][]byte{}
	var shared, own []byte
	root, _ := fs.Sub(embedded, "assets") // embedded files cannot fail to be read
	_ = fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, _ error) error {
		content, _ := fs.ReadFile(root, name)
		switch {
		case entry.IsDir():
		case path.Ext(name) != ".css":
			files[name] = content
		case path.Dir(name) == "styles":
			shared = append(shared, content...)
		default:
			own = append(own, content...)
		}
		return nil
	})
	files[stylesheet] = slices.Concat(shared, own)
	return files
}

// bundle is the assets, ready to serve.
type bundle struct {
	// version changes with any file, so that a browser may keep them for good.
	version string
	files   map[string]asset
	modules []string
}

type asset struct {
	plain   []byte
	gzipped func() []byte
}

var loadBundle = sync.OnceValue(func() bundle {
	b := bundle{files: map[string]asset{}}
	files, sum := Assets(), sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		content := files[name]
		_, _ = fmt.Fprintf(sum, "%s %d %s", name, len(content), content)
		b.files[name] = asset{content, sync.OnceValue(func() []byte { return compress(content) })}
		if path.Ext(name) == ".js" {
			b.modules = append(b.modules, name)
		}
	}
	b.version = fmt.Sprintf("%x", sum.Sum(nil)[:6])
	return b
})

func compress(content []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(content) // a buffer takes all
	_ = w.Close()
	return out.Bytes()
}
