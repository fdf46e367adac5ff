package cli

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair/internal/fault"
)

// libraryFiles lists the library's source, without tests and their helpers.
func libraryFiles(t *testing.T) []string {
	t.Helper()
	names, _ := filepath.Glob(filepath.Join(moduleRoot, "*.go")) // the pattern is valid
	for _, folder := range []string{"dataset", "eigen", "internal"} {
		err := filepath.WalkDir(filepath.Join(moduleRoot, folder), func(name string, _ fs.DirEntry, err error) error {
			if filepath.Ext(name) == ".go" {
				names = append(names, name)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return strings.HasSuffix(name, "_test.go") || strings.HasSuffix(filepath.Dir(name), "test")
	})
}

// libraryStrings returns the library's string literals, by where they stand.
func libraryStrings(t *testing.T) map[token.Position]string {
	t.Helper()
	texts := map[token.Position]string{}
	positions := token.NewFileSet()
	for _, name := range libraryFiles(t) {
		file, err := parser.ParseFile(positions, name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			literal, ok := node.(*ast.BasicLit)
			if ok && literal.Kind == token.STRING {
				texts[positions.Position(literal.Pos())], _ = strconv.Unquote(literal.Value) // it has been parsed
			}
		}
	}
	return texts
}

func TestTheLibraryNamesOptionsAndEachIsAFlag(t *testing.T) {
	isFlag := map[string]bool{}
	parser := newParser(&commands{})
	for _, node := range append(parser.Model.Children, parser.Model.Node) {
		for _, flag := range node.Flags {
			isFlag["--"+flag.Name] = true
			isFlag["-"+string(flag.Short)] = true
		}
	}
	spelledFlag := regexp.MustCompile(`(^|[^\w-])(--[a-z]|-[ko]\b)`)
	options := 0
	for position, text := range libraryStrings(t) {
		if spelledFlag.MatchString(text) {
			t.Errorf("%s spells a flag: %q", position, text)
		}
		fault.Respell(text, func(name, value string) string {
			options++
			flag, _, _ := strings.Cut(flagFor(name, value), " ")
			if !isFlag[flag] {
				t.Errorf("%s names the option %s, but there is no flag %s", position, name, flag)
			}
			return ""
		})
	}
	if options == 0 {
		t.Error("no message names an option, so the search is broken")
	}
}
