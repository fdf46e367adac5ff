package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRewriteReplacesOnlyTheTable(t *testing.T) {
	const triangles = "a\tb\nb\tc\nc\ta\nd\te\ne\tf\nf\td\n"
	folder := t.TempDir()
	for path, text := range map[string]string{
		"page.md":            "before\n" + opening + "stale\n" + closing + "after\n",
		"apart/pairs.tsv":    triangles,
		"apart/labels.tsv":   "a\tx\nb\tx\nc\tx\nd\ty\ne\ty\nf\ty\n",
		"mixed/pairs.tsv":    triangles,
		"mixed/labels.tsv":   "a\tx\nb\ty\nc\tz\nd\tx\ne\ty\n",
		"several/labels.tsv": "a\tx\na\ty\n",
	} {
		path = filepath.Join(folder, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	page := filepath.Join(folder, "page.md")
	if err := rewrite(t.Context(), page, folder); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(page)
	for words, want := range map[string]bool{
		"before\n":                   true,
		"after\n":                    true,
		"| apart | 64 (2) | 0.050 |": true,
		"| 16: 0.001; 64: 0.001; ":   true,
		"| none |":                   true,
		"for 1 of the 2 data sets":   true,
		"stale":                      false,
		"several":                    false,
	} {
		if err != nil || strings.Contains(string(text), words) != want {
			t.Errorf("want %q: %t, in this page (%v):\n%s", words, want, err, text)
		}
	}
}
