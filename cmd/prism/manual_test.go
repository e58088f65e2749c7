package main

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

const repositoryRoot = "../.."

// page is what the tests use of a Markdown file. docs/contributing.md says what they hold it to.
type page struct {
	// path starts at the root of the repository.
	path    string
	anchors []string
	links   []string
	spans   []string
	blocks  []codeBlock
}

type codeBlock struct {
	language string
	// marks are the words after the language.
	marks []string
	code  string
}

// readManual returns the README, and then every other page.
func readManual(t *testing.T) []page {
	paths, err := filepath.Glob(repositoryRoot + "/docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	pages := []page{readPage(t, "README.md"), readPage(t, "CHANGELOG.md")}
	for _, path := range paths {
		pages = append(pages, readPage(t, "docs/"+filepath.Base(path)))
	}
	return pages
}

func readPage(t *testing.T, path string) page {
	source, err := os.ReadFile(filepath.Join(repositoryRoot, path))
	require.NoError(t, err)
	p := page{path: path}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	require.NoError(t, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			p.add(node, source)
		}
		return ast.WalkContinue, nil
	}))
	return p
}

func (p *page) add(node ast.Node, source []byte) {
	switch n := node.(type) {
	case *ast.Heading:
		p.anchors = append(p.anchors, anchorOf(string(n.Lines().Value(source))))
	case *ast.Link:
		p.links = append(p.links, string(n.Destination))
	case *ast.Image:
		p.links = append(p.links, string(n.Destination))
	case *ast.CodeSpan:
		var span []byte
		for part := n.FirstChild(); part != nil; part = part.NextSibling() {
			span = append(span, part.(*ast.Text).Value(source)...)
		}
		p.spans = append(p.spans, strings.ReplaceAll(string(span), "\n", " "))
	case *ast.FencedCodeBlock:
		if n.Info != nil {
			words := strings.Fields(string(n.Info.Value(source)))
			p.blocks = append(p.blocks, codeBlock{language: words[0], marks: words[1:], code: string(n.Lines().Value(source))})
		}
	}
}

// anchorOf follows GitHub, which goldmark's own heading IDs do not.
func anchorOf(heading string) string {
	kept := regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(strings.ToLower(heading), "")
	return strings.ReplaceAll(kept, " ", "-")
}

func TestManualLinks(t *testing.T) {
	pages := readManual(t)
	for _, p := range pages {
		t.Run(p.path, func(t *testing.T) {
			if p.path != "README.md" {
				require.True(t, slices.Contains(pages[0].links, p.path), "add the page to the table in README.md")
			}
			for _, link := range p.links {
				target, err := url.Parse(link)
				require.NoError(t, err)
				if target.IsAbs() {
					continue
				}
				path := p.path
				if target.Path != "" {
					path = filepath.Join(filepath.Dir(p.path), target.Path)
				}
				requireInRepository(t, path)
				if target.Fragment != "" {
					require.Contains(t, readPage(t, path).anchors, target.Fragment, link)
				}
			}
		})
	}
}

// requireInRepository also takes a pattern.
func requireInRepository(t *testing.T, path string) {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(repositoryRoot, path))
	require.NoError(t, err)
	require.NotEmpty(t, found, "%s does not exist", path)
}
