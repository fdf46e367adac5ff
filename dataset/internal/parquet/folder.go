package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/ident"
)

var extensions = []string{".parquet", ".parq", ".pq", ".pqt"}

// tableLogs has the log by which each kind of table knows which of its files still count.
var tableLogs = []struct{ kind, pattern string }{
	{"a Delta Lake", "_delta_log"},
	{"an Iceberg", "metadata/*.metadata.json"},
	{"a Hudi", ".hoodie"},
}

// IsFolder reports whether the source is a folder of Parquet files. Hive gives them no extension.
func IsFolder(s *grid.Source) bool {
	bare := s.Folder.With("")
	bare = slices.DeleteFunc(bare, isBookkeeping)
	return len(bare) > 0 && startsAsParquet(bare[0]) ||
		slices.ContainsFunc(s.Folder.With(extensions...), func(file grid.File) bool { return !isBookkeeping(file) })
}

// isBookkeeping reports whether a file is such as Spark's _SUCCESS, or within its _temporary.
func isBookkeeping(file grid.File) bool {
	return slices.ContainsFunc(strings.Split(file.ID, "/"), func(name string) bool {
		return strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
	})
}

func startsAsParquet(file grid.File) bool {
	content, err := os.Open(file.Path)
	if err != nil {
		return false
	}
	defer func() { _ = content.Close() }()
	start := make([]byte, len(fileStart))
	_, err = io.ReadFull(content, start)
	return err == nil && string(start) == fileStart
}

// OpenFolder reads the parts one after another, in order of their names, or of the counter in those.
func OpenFolder(s *grid.Source) (*grid.Grid, error) {
	if err := refuseTable(s.Name); err != nil {
		return nil, err
	}
	var parts []part
	var others grid.Tally
	for _, file := range s.Folder.Files {
		if isBookkeeping(file) {
			continue
		}
		if !slices.Contains(extensions, file.Extension()) && !startsAsParquet(file) {
			others.Add(grid.Quote(file.ID))
			continue
		}
		info, err := os.Stat(file.Path)
		if err != nil {
			return nil, err
		}
		p := part{path: file.Path, size: info.Size(), keys: keysOf(file.ID)}
		if len(parts) > 0 && !slices.EqualFunc(p.keys, parts[0].keys, func(a, b key) bool { return a.name == b.name }) {
			return nil, p.blame(errors.New("the keys in the names of its folders differ from those of the first part"))
		}
		parts = append(parts, p)
	}
	others.Report(s, "passed over files that are not Parquet")
	s.Unordered = orderByCounter(parts)
	return openParts(s, parts)
}

// orderByCounter puts part10 after part9, as they were written. Dask reads them back so, but Arrow and DuckDB go by
// name. Where the two orders differ, it returns the refusal of rows that have no ids.
func orderByCounter(parts []part) error {
	var paths []string
	for _, p := range parts {
		paths = append(paths, p.path)
	}
	names := ident.Miscounted(paths)
	if names == nil || filepath.Dir(names[0]) != filepath.Dir(names[1]) {
		return nil
	}
	slices.SortStableFunc(parts, func(a, b part) int {
		byName := strings.Compare(ident.WithoutDigits(a.path), ident.WithoutDigits(b.path))
		return cmp.Or(byName, len(a.path)-len(b.path))
	})
	return fmt.Errorf("the rows have no ids, and no one order: %s comes before %s by name, and after it by number; "+
		"name a column of ids with `ID`, or pad the parts' numbers with zeros",
		grid.Quote(filepath.Base(names[0])), grid.Quote(filepath.Base(names[1])))
}

// refuseTable refuses a table that keeps the files of deleted rows, or a folder of its data.
func refuseTable(folder string) error {
	folder, err := filepath.Abs(folder)
	for ; err == nil; folder = filepath.Dir(folder) {
		for _, log := range tableLogs {
			if found, _ := fs.Glob(os.DirFS(folder), log.pattern); len(found) > 0 {
				return fmt.Errorf("%s shows that this is %s table, whose files also hold deleted rows; "+
					"read it with its own library, and save the rows as Parquet", grid.Quote(found[0]), log.kind)
			}
		}
		if filepath.Base(folder) != "data" && !strings.Contains(filepath.Base(folder), "=") {
			break
		}
	}
	return err
}

// A key is the name of a folder such as year=2024, which stands for a column.
type key struct{ name, value string }

// keysOf returns the keys in the path of a part.
func keysOf(id string) (keys []key) {
	unescape := func(text string) string {
		if plain, err := url.PathUnescape(text); err == nil {
			return grid.BinaryText([]byte(plain))
		}
		return ident.Clean(text)
	}
	for folder := range strings.SplitSeq(path.Dir(id), "/") {
		name, value, isKey := strings.Cut(folder, "=")
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		}
		if isKey {
			keys = append(keys, key{unescape(name), unescape(value)})
		}
	}
	return keys
}
