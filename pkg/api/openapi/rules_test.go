package openapi

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/api/route"
	"github.com/agora/agora/pkg/testkit/check"
)

func TestEveryConstantIsInAnEnum(t *testing.T) {
	listed := map[string][]any{
		"Status":         rules["Member.status"].enum,
		"WaitReason":     rules["Dispatch.waiting"].enum,
		"DeliveryStatus": rules["DeliveryCompleteParams.status"].accepts,
	}
	for typ, values := range enums {
		listed[typ.Name()] = slices.Concat(listed[typ.Name()], values)
	}
	seen := map[string]bool{}
	files, _ := filepath.Glob("../../agora/*.go")
	for _, path := range files {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		check.OK(t, err)
		for node := range ast.Preorder(file) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok || spec.Type == nil || len(spec.Values) != 1 {
				continue
			}
			if literal, ok := spec.Values[0].(*ast.BasicLit); ok && literal.Kind == token.STRING {
				typ := fmt.Sprint(spec.Type)
				if typ == "Feature" || typ == "FailureReason" {
					continue // a newer worker may send others
				}
				seen[typ] = true
				if !strings.Contains(fmt.Sprintf("%q", listed[typ]), literal.Value) {
					t.Errorf("the enum of %s lacks %s", typ, literal.Value)
				}
			}
		}
	}
	if len(seen) != len(listed) {
		t.Errorf("constants were found only for %v", seen)
	}
}

func TestEveryRuleHasItsField(t *testing.T) {
	fields := map[string]bool{}
	var walk func(reflect.Type)
	walk = func(typ reflect.Type) {
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice:
			walk(typ.Elem())
		case reflect.Struct:
			for field := range typ.Fields() {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				fields[typ.Name()+"."+name], fields[typ.Name()+"."+field.Tag.Get("query")] = true, true
				walk(field.Type)
			}
		}
	}
	for _, spec := range route.All() {
		walk(spec.In)
		walk(spec.Out)
	}
	for key := range rules {
		if !fields[key] {
			t.Errorf("there is no field %s", key)
		}
	}
}
