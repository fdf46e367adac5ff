// Package parquet reads Parquet files and folders of them, and writes vectors.
package parquet

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/records"
	"github.com/eigenpair/eigenpair/internal/fault"
)

const (
	magic = "PAR1"
	// fileStart has a fifth byte, which starts a page or the footer, since PAR1 is also a gene.
	fileStart = magic + "\x15"
	// maxCellBytes bounds a cell other than a message. A dictionary can repeat it in every row at no cost.
	maxCellBytes = 1 << 20
	progressRows = 1 << 10
)

// A part is one file of a data set.
type part struct {
	path    string
	content *io.SectionReader // nil if path is still to be opened
	size    int64
	keys    []key
}

// open returns the part's content, and the function that closes it.
func (p part) open() (content *io.SectionReader, closeFile func(), err error) {
	if p.content != nil {
		return p.content, func() {}, nil
	}
	file, err := os.Open(p.path)
	if err != nil {
		return nil, func() {}, err
	}
	return io.NewSectionReader(file, 0, p.size), func() { _ = file.Close() }, nil
}

// blame returns bad input in this part.
func (p part) blame(err error) error {
	if errors.Is(err, fault.ErrLimit) {
		return &eigenpair.InputError{File: p.path, Reason: err.Error(), Err: err}
	}
	printable := strconv.Quote(err.Error()) // the library may repeat text from the file
	return &eigenpair.InputError{File: p.path, Reason: "cannot be read as Parquet: " + printable[1:len(printable)-1]}
}

// IsFile reports whether the file starts as a Parquet file does.
func IsFile(s *grid.Source) bool { return s.StartsWith(fileStart) }

// OpenFile reads one file.
func OpenFile(s *grid.Source) (*grid.Grid, error) {
	content, err := s.RandomAccess()
	if err != nil {
		return nil, err
	}
	return openParts(s, []part{{path: s.Name, content: content, size: content.Size()}})
}

func openParts(s *grid.Source, parts []part) (*grid.Grid, error) {
	r := &rows{source: s, all: parts, parts: parts, closeFile: func() {}}
	s.OnClose(func() { r.closeFile() })
	s.Size = 0
	for _, p := range parts {
		s.Size += p.size
	}
	if err := r.Next(); err != nil { // which finds the fields
		if errors.Is(err, io.EOF) {
			err = grid.ErrNoRows
		}
		return nil, err
	}
	r.ahead = true
	format := "Parquet"
	if len(parts) > 1 {
		format += " in " + grid.Plural(len(parts), "part")
	}
	g, err := records.Open(s, format, r.fields, r)
	if err != nil {
		return nil, err
	}
	g.Cursor = divider{g.Cursor, r}
	return g, nil
}

// rows reads the records of some parts. Their fields are the leaves of the schema, then a pandas
// index that is only described, then the keys in the names of folders.
type rows struct {
	source     *grid.Source
	fields     []records.Field
	all, parts []part              // parts is from the open one on
	skips      func(rows int) bool // if not nil, says whether to pass over the next row group
	before     int64               // bytes in the parts before
	ahead      bool                // the current row is still to be given
	sampled    bool                // cells are now read for use, and not to judge their columns
	fault      error               // found in a cell of the current row

	// The open part.
	content   *io.SectionReader // nil if there is none
	closeFile func()
	footer    *footer // with the row groups that are still to be read
	leaves    []leaf
	counter   *rangeIndex
	keys      []string
	row       int64 // from 1

	// The open row group.
	chunks []chunk
	left   int64
}

func (r *rows) Next() (err error) {
	if r.ahead || r.fault != nil {
		r.ahead = false
		return r.fault
	}
	defer func() {
		if cause := recover(); cause != nil { // the library's decoders panic on some damaged pages
			err = r.parts[0].blame(fmt.Errorf("%w: %v", errPage, cause))
		}
	}()
	for r.left == 0 {
		if len(r.parts) == 0 {
			return io.EOF
		}
		if err := r.nextGroup(); err != nil {
			return r.parts[0].blame(err)
		}
	}
	r.left--
	r.row++
	for i := range r.chunks {
		if err := r.chunks[i].nextRow(); err != nil {
			return r.parts[0].blame(err)
		}
	}
	if r.left%progressRows != 0 {
		return nil
	}
	return r.source.Advance(r.before + int64(float64(r.parts[0].size)*float64(r.row)/float64(r.footer.Rows)))
}

func (r *rows) Rewind() error {
	r.closePart()
	r.parts = r.all
	r.before = 0
	r.ahead = false
	r.sampled = true
	return nil
}

// nextGroup takes one step towards the next row group: it opens or closes a part, or starts or skips a group.
func (r *rows) nextGroup() error {
	for i := range r.chunks {
		if err := r.chunks[i].checkEnd(); err != nil {
			return err
		}
	}
	r.chunks = nil
	switch {
	case r.content == nil:
		return r.openPart(r.parts[0])
	case len(r.footer.RowGroups) == 0:
		r.closePart()
		r.before += r.parts[0].size
		r.parts = r.parts[1:]
		return nil
	}
	group := r.footer.RowGroups[0]
	r.footer.RowGroups = r.footer.RowGroups[1:]
	if group.Rows == 0 || r.skips != nil && r.skips(int(group.Rows)) {
		r.row += group.Rows
		return nil
	}
	if len(group.Columns) != len(r.leaves) {
		return errors.New("a row group does not match the schema")
	}
	memory := new(float64)
	for i, column := range group.Columns {
		stored := io.NewSectionReader(r.content, column.Chunk.start(), column.Chunk.Bytes)
		r.chunks = append(r.chunks, chunk{leaf: &r.leaves[i], stored: stored, codec: column.Chunk.Codec,
			memory: memory})
	}
	r.left = group.Rows
	return nil
}

func (r *rows) openPart(p part) (err error) {
	if r.content, r.closeFile, err = p.open(); err != nil {
		return err
	}
	if r.footer, err = readFooter(r.content); err != nil {
		return err
	}
	if r.leaves, err = leavesOf(r.footer.Schema); err != nil {
		return err
	}
	r.row = 0
	if r.footer.Rows == 0 {
		return nil
	}
	fields := r.findFields(p)
	if r.fields == nil {
		r.fields = fields
	}
	if !slices.EqualFunc(fields, r.fields, func(a, b records.Field) bool { return a.Name == b.Name }) {
		return errors.New("its columns differ from those of the first part")
	}
	return nil
}

// findFields returns the fields of the open part, and sets the values of those that are not stored.
func (r *rows) findFields(p part) (fields []records.Field) {
	index := indexOf(r.footer)
	for _, l := range r.leaves {
		field := records.Field{Name: l.name, List: l.repetitions > 0}
		if slices.Contains(index.columns, l.name) {
			field.Origin = records.Index
		}
		fields = append(fields, field)
	}
	isNew := func(name string) bool {
		return !slices.ContainsFunc(fields, func(f records.Field) bool { return f.Name == name })
	}
	r.counter = nil
	if index.counter.namesRows(len(r.all)) && isNew(index.counter.name()) {
		r.counter = index.counter
		fields = append(fields, records.Field{Name: r.counter.name(), Origin: records.Index})
	}
	r.keys = nil
	for _, k := range p.keys {
		if isNew(k.name) { // some writers store the key as well
			fields = append(fields, records.Field{Name: k.name, Origin: records.FolderKey})
			r.keys = append(r.keys, k.value)
		}
	}
	return fields
}

func (r *rows) closePart() {
	r.closeFile()
	r.closeFile = func() {}
	r.content = nil
	r.chunks = nil
	r.left = 0
}

func (r *rows) Line() int { return 0 }

func (r *rows) Count(field int) int {
	if field >= len(r.chunks) {
		return 1
	}
	return len(r.chunks[field].row)
}

func (r *rows) Number(field, at int) (float64, bool) {
	if field >= len(r.chunks) {
		return 0, false
	}
	c := &r.chunks[field]
	v := c.row[at]
	if v.in == nil {
		return math.NaN(), true
	}
	return c.number(v.in.Index(v.index))
}

func (r *rows) Text(field, at int) string {
	switch {
	case field == len(r.chunks) && r.counter != nil:
		return strconv.FormatInt(r.counter.Start+(r.row-1)*r.counter.Step, 10)
	case field >= len(r.chunks):
		return r.keys[field-(len(r.fields)-len(r.keys))]
	}
	c := &r.chunks[field]
	v := c.row[at]
	if v.in == nil {
		return ""
	}
	if v.in.texts != nil && v.in.texts[v.index] != "" {
		return v.in.texts[v.index]
	}
	stored := v.in.Index(v.index)
	if !r.fits(c.name, len(bytesOf(stored))) {
		return "…"
	}
	text := c.text(stored)
	if v.in.texts != nil {
		v.in.texts[v.index] = text
	}
	return text
}

// fits reports whether a cell is within the limit. If not, Next fails, since a cell cannot.
func (r *rows) fits(column string, size int) bool {
	limit := maxCellBytes
	if r.source.Purpose == grid.ForText {
		limit = grid.MaxLineBytes
	}
	if size > limit && r.sampled {
		r.fault = r.parts[0].blame(fault.Limitf("row %d: the cell in column %s is longer than the limit of %d MiB",
			r.row, grid.Quote(column), limit>>20))
	}
	return size <= limit
}
