package dashboard_test

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/agora/agora/pkg/agora"
	"github.com/agora/agora/pkg/dashboard"
	"github.com/agora/agora/pkg/testkit/browser"
)

var (
	stringsImport = regexp.MustCompile(`(?m)^import (\w+) from '([^']+\.strings\.js)'`)
	placeholder   = regexp.MustCompile(`\{\w+\}`)
)

func placeholders(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(placeholder.FindAllString(text, -1))))
}

// A key that is computed is left to the type checker.
func TestEveryStringIsInBothLanguagesAndEveryKeyUsedExists(t *testing.T) {
	page, assets := startSite(t).visit("assets/icon.svg"), dashboard.Assets()
	tables := map[string]map[string][]string{}
	for name := range assets {
		if strings.HasSuffix(name, ".strings.js") {
			tables[name] = browser.Eval[map[string][]string](page.Page, fmt.Sprintf(`import(%q).then((module) => module.default.table)`, page.home+"assets/"+name))
		}
	}
	for name, table := range tables {
		for key, pair := range table {
			if len(pair) != 2 || slices.Contains(pair, "") || !slices.Equal(placeholders(pair[0]), placeholders(pair[1])) {
				t.Errorf("%s: %s = %q, want English and Chinese with the same placeholders", name, key, pair)
			}
		}
	}
	for reason, pair := range tables["dispatches/remedies.strings.js"] {
		if want := agora.FailureReason(reason).Failure().Remedy; pair[0] != want {
			t.Errorf("the remedy for %s is %q, so %q is never translated", reason, pair[0], want)
		}
	}
	uses := 0
	for name, source := range assets {
		for _, imported := range stringsImport.FindAllStringSubmatch(string(source), -1) {
			table := path.Join(path.Dir(name), imported[2])
			for _, use := range regexp.MustCompile(`[^\w.]`+imported[1]+`\('([^']+)'[,)]`).FindAllStringSubmatch(string(source), -1) {
				if uses++; tables[table][use[1]] == nil {
					t.Errorf("%s uses %q, which %s lacks", name, use[1], table)
				}
			}
		}
	}
	if uses < 100 {
		t.Errorf("found only %d uses of strings", uses)
	}
}
