package eigenpair_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/eigenpair/eigenpair"

// documentedOrder returns the packages in the table of docs/architecture.md, from the top.
func documentedOrder(t *testing.T) []string {
	t.Helper()
	page, err := os.ReadFile("docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "## Packages")
	var order []string
	for _, cell := range regexp.MustCompile("(?m)^\\| `(.*?)` \\|").FindAllStringSubmatch(section, -1) {
		order = append(order, strings.Split(cell[1], "`, `")...)
	}
	for _, folder := range order {
		if _, err := os.Stat(folder); err != nil {
			t.Errorf("docs/architecture.md lists a package that is gone: %v", err)
		}
	}
	return order
}

func TestImportsPointDownTheDocumentedOrder(t *testing.T) {
	order := documentedOrder(t)
	// A package inside a listed one shares its place.
	place := func(folder string) int {
		at := slices.IndexFunc(order, func(listed string) bool { return strings.HasPrefix(folder+"/", listed+"/") })
		if at < 0 {
			t.Fatalf("docs/architecture.md does not list %s", folder)
		}
		return at
	}
	onlyUser := map[string]string{
		"github.com/ebitengine/purego":     "internal/mpi",
		"github.com/parquet-go/parquet-go": "dataset/internal/parquet",
		"github.com/xuri/excelize/v2":      "dataset/internal/workbook",
	}

	err := filepath.WalkDir(".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		folder := path.Dir(filepath.ToSlash(name))
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			if inner, ours := strings.CutPrefix(imported, module); ours &&
				place(path.Clean("."+inner)) < place(folder) {
				t.Errorf("%s imports %s, which is above it", name, imported)
			}
			if user, restricted := onlyUser[imported]; restricted && folder != user {
				t.Errorf("%s imports %s, which only %s may", name, imported, user)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
