package cli

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

const moduleRoot = "../../../.."

var extend = flag.Bool("extend", false, "add what is new to testdata/surface.txt")

// A surface lists what users may rely on, a line each.
type surface []string

func (s *surface) add(format string, args ...any) { *s = append(*s, fmt.Sprintf(format, args...)) }

func (s *surface) addCommands(node *kong.Node) {
	s.add("command %s", node.FullPath())
	for i, argument := range node.Positional {
		s.add("command %s: argument %d, required: %t", node.FullPath(), i+1, argument.Required)
	}
	for _, f := range node.Flags {
		s.add("command %s: --%s", node.FullPath(), f.Name)
		if f.Short != 0 {
			s.add("command %s: -%c is --%s", node.FullPath(), f.Short, f.Name)
		}
	}
	for _, child := range node.Children {
		s.addCommands(child)
	}
}

// signature leaves out the parameters' names, which callers do not see.
func signature(expr ast.Expr) string {
	if function, ok := expr.(*ast.FuncType); ok {
		return fmt.Sprintf("func(%s) (%s)", typeList(function.Params), typeList(function.Results))
	}
	return types.ExprString(expr)
}

func typeList(fields *ast.FieldList) string {
	if fields == nil {
		return ""
	}
	var list []string
	for _, field := range fields.List {
		for range max(1, len(field.Names)) {
			list = append(list, signature(field.Type))
		}
	}
	return strings.Join(list, ", ")
}

// jsonKey returns "" for a field that has none.
func jsonKey(field *ast.Field) string {
	if field.Tag == nil {
		return ""
	}
	key, _, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
	return strings.TrimPrefix(key, "-")
}

func (s *surface) addType(name string, definition ast.Expr) {
	var members *ast.FieldList
	switch definition := definition.(type) {
	case *ast.StructType:
		members = definition.Fields
	case *ast.InterfaceType:
		members = definition.Methods
	default:
		s.add("go %s %s", name, signature(definition))
		return
	}
	s.add("go %s", name)
	for _, member := range members.List {
		if member.Names == nil {
			s.add("go %s embeds %s", name, signature(member.Type))
		}
		for _, field := range member.Names {
			s.add("go %s.%s %s", name, field, signature(member.Type))
		}
		key := jsonKey(member)
		if key != "" {
			s.add("json %s: %s", name, key)
		}
	}
}

func (s *surface) addExports(file *ast.File) {
	ast.FileExports(file)
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Recv == nil {
				s.add("go %s.%s %s", file.Name, node.Name, signature(node.Type))
				return false
			}
			receiver := strings.TrimPrefix(signature(node.Recv.List[0].Type), "*")
			if token.IsExported(receiver) {
				s.add("go %s.%s.%s %s", file.Name, receiver, node.Name, signature(node.Type))
			}
			return false
		case *ast.TypeSpec:
			s.addType(file.Name.Name+"."+node.Name.Name, node.Type)
		case *ast.ValueSpec:
			if len(node.Values) == 1 && node.Type != nil {
				s.add("go %s.%s %s = %s", file.Name, node.Names[0], signature(node.Type), signature(node.Values[0]))
				break
			}
			for _, name := range node.Names {
				s.add("go %s.%s", file.Name, name)
			}
		}
		return true
	})
}

func currentSurface(t *testing.T) surface {
	t.Helper()
	var s surface
	s.addCommands(newParser(&commands{}).Model.Node)
	for _, folder := range []string{".", "dataset", "eigen", "report"} {
		s.addPackage(t, filepath.Join(moduleRoot, folder))
	}
	var replies surface // of which only the JSON is public
	replies.addPackage(t, "../reply")
	for _, line := range replies {
		if strings.HasPrefix(line, "json ") {
			s.add("%s", line)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(s)))
}

func (s *surface) addPackage(t *testing.T, folder string) {
	t.Helper()
	names, _ := filepath.Glob(filepath.Join(folder, "*.go"))
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		s.addExports(file)
	}
}

func TestPublicSurfaceIsPinned(t *testing.T) {
	const path = "testdata/surface.txt"
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	pinned := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	current := currentSurface(t)
	for _, line := range pinned {
		if !slices.Contains(current, line) {
			t.Fatalf("users rely on this, and it is gone or changed: %s", line)
		}
	}
	if *extend {
		if err := os.WriteFile(path, []byte(strings.Join(current, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range current {
		if !slices.Contains(pinned, line) {
			t.Errorf("this is new; if it is to be supported for good, run the test with -extend: %s", line)
		}
	}
}

func TestEveryFlagHasHelpAndEveryFileARole(t *testing.T) {
	for _, command := range newParser(&commands{}).Model.Children {
		for _, value := range valuesOf(command) {
			if value.Help == "" {
				t.Errorf("%s of %s has no help", value.Name, command.Name)
			}
			role := value.Tag.Get(fileTag)
			isWritten := role == folderRole || outputFormats[role] != nil
			isFile := value.Tag.Get("predictor") == "file"
			if isFile != (isWritten || role == inputRole) || value.Name == "output" && !isWritten {
				t.Errorf("%s of %s has the tag file:%q", value.Name, command.Name, role)
			}
		}
	}
}
