package arrays

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
)

// IsNpz reports whether the file is a zip archive that starts with a .npy file.
func IsNpz(s *grid.Source) bool { return strings.HasSuffix(s.FirstZipMember(), ".npy") }

// An npz holds arrays by name.
type npz struct {
	source  *grid.Source
	members map[string]*zip.File
}

// OpenNpz reads the only array of an archive, or the one that the option names, or one of SciPy's sparse matrices.
func OpenNpz(s *grid.Source) (*grid.Grid, error) {
	content, err := s.RandomAccess()
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return nil, fmt.Errorf("the .npz archive is cut short or damaged: %w", err)
	}
	z := npz{s, map[string]*zip.File{}}
	for _, member := range archive.File {
		z.members[strings.TrimSuffix(member.Name, ".npy")] = member
	}
	names := slices.Sorted(maps.Keys(z.members))
	name := s.Array
	switch {
	case name != "":
	case z.members["format"] != nil && z.members["shape"] != nil && z.members["data"] != nil:
		return z.openSparse()
	case len(names) == 0:
		return nil, grid.ErrNoRows
	case len(names) == 1:
		name = names[0]
	default:
		return nil, fmt.Errorf("it holds several arrays, %s; pick one with `Array: %s` or `Array: %s`",
			grid.QuoteSome(names), grid.Quote(names[0]), grid.Quote(names[1]))
	}
	if z.members[name] == nil {
		return nil, fmt.Errorf("`Array`: there is no array %s among %s", grid.Quote(name), grid.QuoteSome(names))
	}
	member, err := z.members[name].Open()
	if err != nil {
		return nil, err
	}
	s.Replace(member, int64(z.members[name].UncompressedSize64))
	h, err := parseNpyHeader(s.In)
	if err != nil {
		return nil, err
	}
	return openArray(s, grid.Quote(name)+", a NumPy", h.element, h.dims, h.columnMajor)
}

// A flat is a whole array, in the order in which it is stored.
type flat struct {
	npyHeader
	data []byte
}

func (f flat) len() int          { return len(f.data) / f.Size }
func (f flat) cell(i int) []byte { return f.data[i*f.Size:][:f.Size] }

// index returns a cell that must be a whole number from 0 to below end, or -1.
func (f flat) index(i, end int) int {
	if i >= f.len() || f.Kind != 'i' && f.Kind != 'u' {
		return -1
	}
	n := f.number(f.cell(i))
	if n < 0 || n >= float64(end) {
		return -1
	}
	return int(n)
}

func (z npz) load(names ...string) ([]flat, error) {
	arrays := make([]flat, len(names))
	for i, name := range names {
		if z.members[name] == nil {
			return nil, fmt.Errorf("the sparse matrix lacks its array %q", name)
		}
		member, err := z.members[name].Open()
		if err != nil {
			return nil, err
		}
		if arrays[i].npyHeader, err = parseNpyHeader(member); err != nil {
			return nil, err
		}
		if arrays[i].data, err = z.source.ReadAll(member); err != nil {
			return nil, err
		}
	}
	return arrays, nil
}

var errSparse = errors.New("the arrays of the sparse matrix do not agree with each other or with its shape")

// openSparse reads what scipy.sparse.save_npz writes.
func (z npz) openSparse() (*grid.Grid, error) {
	arrays, err := z.load("format", "shape", "data")
	if err != nil {
		return nil, err
	}
	shape, data := arrays[1], arrays[2]
	m := &sparse{source: z.source, rows: shape.index(0, grid.MaxRows+1), columns: shape.index(1, grid.MaxRows+1)}
	if arrays[0].len() != 1 || shape.len() != 2 || m.rows < 0 || m.columns < 0 || data.isText() {
		return nil, errSparse
	}
	layout := arrays[0].text(arrays[0].cell(0))
	var place func(i int) (row, column int)
	switch layout {
	case "csr":
		place, err = z.compressedPlaces(m.rows, m.columns, data.len())
	case "csc":
		place, err = z.compressedPlaces(m.columns, m.rows, data.len())
	case "coo":
		place, err = z.listedPlaces(m.rows, m.columns)
	default:
		err = fmt.Errorf("a sparse matrix in the format %s is not read; save its tocsr()", grid.Quote(layout))
	}
	if err != nil {
		return nil, err
	}
	given := 0
	m.format = "SciPy sparse matrix"
	m.next = func() (entry, error) {
		if given == data.len() {
			return entry{}, io.EOF
		}
		row, column := place(given)
		if row < 0 || column < 0 {
			return entry{}, errSparse
		}
		if layout == "csc" {
			row, column = column, row
		}
		given++
		return entry{int32(row), int32(column), data.number(data.cell(given - 1))}, z.source.Replay(given, data.len())
	}
	return m.open()
}

// compressedPlaces returns the function that gives the row and the column of each entry in turn, or -1.
// The entries of row r are those from indptr[r] up to indptr[r+1].
func (z npz) compressedPlaces(rows, columns, entries int) (func(i int) (row, column int), error) {
	arrays, err := z.load("indptr", "indices")
	if err != nil {
		return nil, err
	}
	starts, indices := arrays[0], arrays[1]
	if starts.len() != rows+1 || starts.index(0, 1) != 0 || starts.index(rows, entries+1) != entries {
		return nil, errSparse
	}
	for row := range rows {
		if starts.index(row, entries+1) > starts.index(row+1, entries+1) {
			return nil, errSparse
		}
	}
	row := 0
	return func(i int) (int, int) {
		for starts.index(row+1, entries+1) <= i {
			row++
		}
		return row, indices.index(i, columns)
	}, nil
}

// listedPlaces is compressedPlaces for a matrix that lists the row and the column of each entry.
func (z npz) listedPlaces(rows, columns int) (func(i int) (row, column int), error) {
	if z.members["coords"] == nil {
		arrays, err := z.load("row", "col")
		return func(i int) (int, int) { return arrays[0].index(i, rows), arrays[1].index(i, columns) }, err
	}
	arrays, err := z.load("coords")
	if err != nil {
		return nil, err
	}
	both := arrays[0]
	if len(both.dims) != 2 || both.dims[0] != 2 || both.columnMajor {
		return nil, errSparse
	}
	return func(i int) (int, int) { return both.index(i, rows), both.index(both.len()/2+i, columns) }, nil
}
