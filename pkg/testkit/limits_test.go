package testkit

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/testkit/check"
)

// constants returns the expression of each package-level constant, by folder.name.
// It reads the source, since many limits are not exported.
func constants(t *testing.T, root fs.FS) map[string]string {
	found := map[string]string{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || name != "." && entry.Name()[0] == '.'):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		code, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, code, parser.SkipObjectResolution)
		for _, decl := range file.Decls {
			if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.CONST {
				for _, spec := range group.Specs {
					for i, value := range spec.(*ast.ValueSpec).Values {
						found[path.Dir(name)+"."+spec.(*ast.ValueSpec).Names[i].Name] = types.ExprString(value)
					}
				}
			}
		}
		return err
	})
	check.OK(t, err)
	return found
}

func TestTheTableOfLimitsMatchesTheCode(t *testing.T) {
	root := os.DirFS("../..")
	page, err := fs.ReadFile(root, "docs/limits.md")
	check.OK(t, err)
	units := map[string]int{"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "s": 1, "d": 86_400}
	inSeconds := strings.NewReplacer("time.Second", "1", "time.Minute", "60", "time.Hour", "3600")
	code := constants(t, root)
	listed := map[string]bool{}
	for _, cell := range regexp.MustCompile(`(\d[\d,]*)(?: (\w+))?<!--(\S+?)-->`).FindAllStringSubmatch(string(page), -1) {
		figure, _ := strconv.Atoi(strings.ReplaceAll(cell[1], ",", ""))
		name := cell[3]
		listed[name] = true
		got, err := types.Eval(token.NewFileSet(), nil, token.NoPos, inSeconds.Replace(code[name]))
		if err != nil || got.Value.String() != strconv.Itoa(figure*units[cell[2]]) {
			t.Errorf("docs/limits.md has %s, but the constant is %q (%v)", cell[0], code[name], err)
		}
	}
	for name := range code {
		if strings.Contains(name, ".Max") && !listed[name] {
			t.Errorf("docs/limits.md has no row for %s", name)
		}
	}
}
