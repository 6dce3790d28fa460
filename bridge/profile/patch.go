package profile

import (
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/agora/agora/bridge/internal/yamlnode"
	"github.com/agora/agora/pkg/textfile"
)

// patchName is the file with the user's own rows, in a profile and in DSH's home.
const patchName = "cordis.patch.yml"

const noRows = "[]"

// patch is a parsed cordis.patch.yml.
type patch struct {
	file
	// list is nil if the file has only comments, or nothing.
	list *yaml.Node
}

func readPatch(path string) (*patch, error) {
	f, err := readFile(path, noRows+"\n")
	if err != nil {
		return nil, err
	}
	return parsePatch(f)
}

// parsePatch refuses what DSH would, but for an empty file and tags that it does not know.
func parsePatch(f file) (*patch, error) {
	// DSH too reads a stray byte, such as one in a Latin-1 comment, as one U+FFFD.
	text := string([]rune(f.text))
	if line := textfile.NotUTF8(text); line > 0 {
		return nil, f.errorf(line, "it %s", textfile.SaveAsUTF8)
	}
	documents := yaml.NewDecoder(strings.NewReader(text))
	var first, second yaml.Node
	err := documents.Decode(&first)
	if err == nil {
		if err = documents.Decode(&second); err == nil {
			return nil, f.errorf(second.Line, "a second YAML document starts here, and DSH reads only one; remove the ---")
		}
	}
	if fault, ok := errors.AsType[*yaml.LoadError](err); ok {
		if strings.HasSuffix(fault.Message, "cannot start any token") {
			fault.Message += "; indent with spaces, not tabs, and quote a value that starts with @, % or `"
		}
		if start := fault.ContextMark.Line; start != 0 && start != fault.Mark.Line {
			return nil, f.errorf(fault.Mark.Line, "%s (%s that starts on line %d)", fault.Message, fault.ContextMsg, start)
		}
		return nil, f.errorf(fault.Mark.Line, "%s", fault.Message)
	} else if !errors.Is(err, io.EOF) {
		return nil, f.errorf(0, "%v", err)
	}

	p := &patch{file: f}
	if len(first.Content) == 0 || isBlank(first.Content[0]) {
		return p, nil
	}
	if p.list = first.Content[0]; p.list.Kind != yaml.SequenceNode {
		return nil, f.errorf(p.list.Line, `the file must be a list of rows, each starting with "- "`)
	}
	for _, row := range p.list.Content {
		if yamlnode.Resolve(row).Kind != yaml.MappingNode {
			return nil, f.errorf(row.Line, `a row must have keys, as in "- id: NAME"`)
		}
	}
	if key := repeatedKey(p.list); key != nil {
		return nil, f.errorf(key.Line, "the key %q is given twice", key.Value)
	}
	return p, nil
}

func (p *patch) rows() []*yaml.Node {
	if p.list == nil {
		return nil
	}
	return p.list.Content
}

func isBlank(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Value == "" && n.Style == 0
}

func repeatedKey(n *yaml.Node) *yaml.Node {
	seen := map[string]bool{}
	for i, part := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 && part.Kind == yaml.ScalarNode {
			if seen[part.Value] {
				return part
			}
			seen[part.Value] = true
		}
		if key := repeatedKey(part); key != nil {
			return key
		}
	}
	return nil
}
