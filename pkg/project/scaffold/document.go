package scaffold

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/moby/sys/atomicwriter"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/textfile"
)

// document is a JSON file that gains keys, and keeps its order, spacing, line
// ends, encoding and mode.
type document struct {
	text  string
	added []string

	path            string
	mode            os.FileMode
	encoding        encoding.Encoding
	newline, indent string
}

var (
	firstIndent = regexp.MustCompile(`\n([ \t]+)"`)
	encodings   = map[string]encoding.Encoding{
		"\xef\xbb\xbf": unicode.UTF8BOM,
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	}
)

func openDocument(path string, create bool) (*document, error) {
	d := &document{text: "{}\n", path: path, mode: 0o644, encoding: encoding.Nop, newline: "\n", indent: "  "}
	if create {
		return d, nil
	}
	var err error
	if d.path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	info, err := os.Stat(d.path)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(d.path)
	if err != nil {
		return nil, err
	}
	for mark, marked := range encodings {
		if bytes.HasPrefix(data, []byte(mark)) {
			d.encoding = marked
		}
	}
	text, err := textfile.ReadAll(bytes.NewReader(data), textfile.MaxBytes)
	d.text, d.mode = string(text), info.Mode().Perm()
	if strings.Contains(d.text, "\r\n") {
		d.newline = "\r\n"
	}
	if indent := firstIndent.FindStringSubmatch(d.text); indent != nil {
		d.indent = indent[1]
	}
	return d, err
}

// add writes a key at the top or in a section, unless it has a value.
func (d *document) add(key string, value any) {
	encoded, _ := agora.EncodeJSON(value) // strings and numbers always encode
	spaced := jsontext.Value(encoded)
	_ = spaced.Format(jsontext.SpaceAfterComma(true))
	if section, _, nested := strings.Cut(key, "."); nested {
		d.insert(section, "{}")
	}
	if d.insert(key, string(spaced)) {
		d.added = append(d.added, key)
	}
}

func (d *document) addList(key string, list []string) {
	if len(list) > 0 {
		d.add(key, list)
	}
}

func (d *document) insert(key, value string) bool {
	object, depth := gjson.Parse(d.text), 1
	if section, name, nested := strings.Cut(key, "."); nested {
		object, key, depth = member(object, section), name, 2
	}
	if old := member(object, key); old.Type != gjson.Null {
		return false
	} else if old.Exists() {
		d.text = d.text[:old.Index] + value + d.text[old.Index+len(old.Raw):]
		return true
	}
	brace := object.Index + strings.LastIndexByte(object.Raw, '}')
	before := strings.TrimRight(d.text[:brace], " \t\r\n")
	space := cmp.Or(d.text[len(before):brace], d.newline+strings.Repeat(d.indent, depth-1))
	if !strings.HasSuffix(before, "{") {
		before += ","
	}
	d.text = before + d.newline + strings.Repeat(d.indent, depth) + `"` + key + `": ` + value + space + d.text[brace:]
	return true
}

// member returns the last of an object's members with a name, which is the one that counts.
func member(object gjson.Result, name string) (last gjson.Result) {
	object.ForEach(func(key, value gjson.Result) bool {
		if key.Str == name {
			last = value
		}
		return true
	})
	return last
}

func (d *document) save() error {
	if len(d.added) == 0 {
		return nil
	}
	data, err := d.encoding.NewEncoder().Bytes([]byte(d.text))
	if err != nil {
		return err
	}
	return atomicwriter.WriteFile(d.path, data, d.mode)
}
