// Package yamlnode finds keys, and their lines, in a parsed cordis.patch.yml.
package yamlnode

import (
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Resolve follows an alias.
func Resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// Child returns the value of a mapping's key, or nil.
func Child(mapping *yaml.Node, key string) *yaml.Node {
	if Resolve(mapping).Kind != yaml.MappingNode {
		return nil
	}
	_, value := member(mapping, key)
	return value
}

// Text returns the text of a mapping's key, or "".
func Text(mapping *yaml.Node, key string) string {
	if value := Child(mapping, key); value != nil {
		return value.Value
	}
	return ""
}

// member returns the line and the value of a mapping's key or a list's index, or nil.
func member(n *yaml.Node, name string) (line int, value *yaml.Node) {
	n = Resolve(n)
	if i, err := strconv.Atoi(name); err == nil && n.Kind == yaml.SequenceNode && 0 <= i && i < len(n.Content) {
		return n.Content[i].Line, Resolve(n.Content[i])
	}
	for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		if n.Content[i].Value == name {
			return n.Content[i].Line, Resolve(n.Content[i+1])
		}
	}
	return 0, nil
}

// Line returns the line of the key at the end of path, or of the last on the way that n has.
func Line(n *yaml.Node, path ...string) int {
	line := n.Line
	for _, name := range path {
		at, value := member(n, name)
		if value == nil {
			break
		}
		line, n = at, value
	}
	return line
}

var leadingKey = regexp.MustCompile(`^(?:"([^"]*)"|([^\s:]*)(?:: additional properties '([^']*)')?)`)

// KeyOf returns the path, from its row, of the key that a refusal of a config
// starts with, as in `agents.0.id: ...` or `"prot" is not a known key`.
func KeyOf(refusal error) []string {
	m := leadingKey.FindStringSubmatch(refusal.Error())
	if m[1] != "" {
		return []string{"config", m[1]}
	}
	return append(strings.Split("config."+m[2], "."), m[3])
}
