package manual

import (
	"fmt"
	"net/url"
	"os"
	slashed "path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark/ast"
)

var notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

// anchors returns the names that GitHub gives the page's headings.
func (p Page) anchors() (anchors []string) {
	seen := map[string]int{}
	for _, heading := range all[*ast.Heading](p.tree) {
		name := strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(p.text(heading)), ""), " ", "-")
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s-%d", name, seen[name]-1)
		}
		anchors = append(anchors, name)
	}
	return anchors
}

// links returns the page's relative links and images, with paths from the root.
func (p Page) links(t *testing.T) (links []*url.URL) {
	var targets []string
	for _, link := range all[*ast.Link](p.tree) {
		targets = append(targets, string(link.Destination))
	}
	for _, image := range all[*ast.Image](p.tree) {
		targets = append(targets, string(image.Destination))
	}
	for _, target := range targets {
		link, err := url.Parse(target)
		switch {
		case err != nil:
			t.Errorf("%s: %v", p.Name, err)
		case link.IsAbs():
		case link.Path == "":
			links = append(links, &url.URL{Path: p.Name, Fragment: link.Fragment})
		default:
			links = append(links, &url.URL{Path: slashed.Join(slashed.Dir(p.Name), link.Path), Fragment: link.Fragment})
		}
	}
	return links
}

func TestLinksResolve(t *testing.T) {
	for _, page := range Pages(t) {
		for _, link := range page.links(t) {
			if _, err := os.Stat(path(t, link.Path)); err != nil {
				t.Errorf("%s links to %s, which does not exist", page.Name, link.Path)
			} else if link.Fragment != "" && !slices.Contains(Read(t, link.Path).anchors(), link.Fragment) {
				t.Errorf("%s links to %s, which has no heading #%s", page.Name, link.Path, link.Fragment)
			}
		}
	}
}

func TestEveryPageIsListed(t *testing.T) {
	links := slices.Concat(Read(t, "README.md").links(t), Read(t, "docs/govern.md").links(t))
	for _, page := range Pages(t) {
		if page.Name != "README.md" && !slices.ContainsFunc(links, func(link *url.URL) bool { return link.Path == page.Name }) {
			t.Errorf("neither README.md nor docs/govern.md links to %s", page.Name)
		}
	}
}

// The English README is run by a test, which then covers the Chinese one.
func TestChineseReadmeHasTheSameCommands(t *testing.T) {
	english, chinese := Read(t, "README.md"), Read(t, "README.zh.md")
	for _, language := range []string{"sh", "json"} {
		for _, block := range chinese.Blocks(language) {
			if !slices.Contains(english.Blocks(language), block) {
				t.Errorf("README.md lacks this block of README.zh.md:\n%s", block)
			}
		}
	}
}
