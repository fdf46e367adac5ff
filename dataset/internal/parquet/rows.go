// Package parquet reads Parquet files and folders of them, and writes vectors.
package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
)

const (
	parquetMagic = "PAR1"
	// maxPipedParquetBytes bounds a file that must be held in memory, as its index is at its end.
	maxPipedParquetBytes = 512 << 20
	parquetBatchCells    = 1 << 16
)

// IsFile looks at a fifth byte too, which starts a page or the footer, since PAR1 is also a gene.
func IsFile(s *grid.Source) bool { return s.StartsWith(parquetMagic + "\x15") }

// A parquetPart is one file of a Parquet data set.
type parquetPart struct {
	path    string
	content io.ReaderAt // nil if path is still to be opened
	size    int64
}

// OpenFile reads one file.
func OpenFile(s *grid.Source) (*grid.Grid, error) {
	if s.File != nil {
		return openParquetParts(s, []parquetPart{{s.Name, s.File, s.Size}})
	}
	content, err := io.ReadAll(io.LimitReader(s.In, maxPipedParquetBytes+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxPipedParquetBytes {
		return nil, fmt.Errorf("a gzipped or piped Parquet file is limited to %d MiB; save it as a plain file", maxPipedParquetBytes>>20)
	}
	return openParquetParts(s, []parquetPart{{s.Name, bytes.NewReader(content), int64(len(content))}})
}

// folderParts returns the files of a folder that are parts of a data set, in order of their names.
func folderParts(s *grid.Source) []grid.File {
	return slices.DeleteFunc(s.Folder.With(".parquet"), func(file grid.File) bool {
		return strings.Contains("/"+file.ID, "/_") // such as Spark's _temporary
	})
}

// IsFolder reports whether the source is a folder of Parquet files.
func IsFolder(s *grid.Source) bool { return len(folderParts(s)) > 0 }

// OpenFolder reads the parts one after another.
func OpenFolder(s *grid.Source) (*grid.Grid, error) {
	var parts []parquetPart
	for _, file := range folderParts(s) {
		info, err := os.Stat(file.Path)
		if err != nil {
			return nil, err
		}
		parts = append(parts, parquetPart{path: file.Path, size: info.Size()})
	}
	return openParquetParts(s, parts)
}

func openParquetParts(s *grid.Source, parts []parquetPart) (*grid.Grid, error) {
	p := &parquetRows{source: s, all: parts, parts: parts}
	s.OnClose(p.closePart)
	s.Size = 0
	for _, part := range parts {
		s.Size += part.size
	}
	if err := p.refill(); errors.Is(err, io.EOF) {
		return nil, grid.ErrNoRows
	} else if err != nil {
		return nil, err
	}

	g := &grid.Grid{Source: s, Cursor: p, Format: "Parquet"}
	if len(parts) > 1 {
		g.Format += " in " + grid.Plural(len(parts), "part")
	}
	g.SetNames(p.names(p.batch[0]))
	for _, p.row = range p.batch[:min(len(p.batch), grid.SampleRows)] {
		cells := make([]string, len(p.row))
		for i := range cells {
			cells[i] = p.Text(i)
		}
		g.Sample = append(g.Sample, cells)
	}
	return g, nil
}

// parquetRows is a cursor over the rows of Parquet files. The elements of a list are
// cells of their own.
type parquetRows struct {
	source     *grid.Source
	columns    []parquetColumn
	all, parts []parquetPart       // parts is from the open one on
	skips      func(rows int) bool // if not nil, says whether to pass over the next row group
	before     int64               // bytes in the parts before

	file       *os.File // the open part, if it was opened here
	rows       parquet.Rows
	groups     []parquet.RowGroup // still to be read in the open part
	done, want int64              // rows in the open part

	buffer, batch []parquet.Row
	row           parquet.Row
}

func (p *parquetRows) Next() error {
	if len(p.batch) == 0 {
		if err := p.refill(); err != nil {
			return err
		}
	}
	p.row, p.batch = p.batch[0], p.batch[1:]
	return nil
}

// refill reads the next batch of rows. All use of the Parquet library passes through
// here, since it panics on some damaged files.
func (p *parquetRows) refill() (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = p.parts[0].damaged(fault)
		}
	}()
	for len(p.batch) == 0 {
		if len(p.parts) == 0 {
			return io.EOF
		}
		if err := p.step(); err != nil {
			return p.parts[0].damaged(err)
		}
		if err := p.source.Ctx.Err(); err != nil {
			return err
		}
	}
	return p.source.Advance(p.before + int64(float64(p.parts[0].size)*float64(p.done)/float64(p.want)))
}

func (part parquetPart) damaged(cause any) error {
	printable := strconv.Quote(fmt.Sprint(cause)) // it may hold text from the file
	return &eigenpair.InputError{File: part.path, Reason: "cannot be read as Parquet: " + printable[1:len(printable)-1]}
}

// step reads rows, or moves on to the next row group or part.
func (p *parquetRows) step() error {
	switch {
	case p.rows != nil:
		n, err := p.rows.ReadRows(p.buffer)
		p.batch, p.done = p.buffer[:n], p.done+int64(n)
		if p.done > p.want || slices.ContainsFunc(p.batch, p.hasGap) {
			return errRowCount
		}
		if n == 0 {
			p.closeGroup()
		}
		return grid.UnlessEOF(err)
	case len(p.groups) > 0:
		if rows := p.groups[0].NumRows(); p.skips != nil && p.skips(int(rows)) {
			p.done += rows
		} else if rows > 0 {
			p.rows = p.groups[0].Rows()
		}
		p.groups = p.groups[1:]
	case p.groups == nil:
		return p.openPart(p.parts[0])
	case p.done < p.want:
		return errRowCount
	default:
		p.closePart()
		p.before, p.parts = p.before+p.parts[0].size, p.parts[1:]
	}
	return nil
}

var errRowCount = errors.New("its columns and its footer disagree on the rows")

// hasGap reports whether a column ran out before row, which the library lets pass.
func (p *parquetRows) hasGap(row parquet.Row) bool {
	last := -1
	for _, value := range row {
		column := value.Column()
		if column < 0 || column != last && column != last+1 {
			return true
		}
		last = column
	}
	return last != len(p.columns)-1
}

func (p *parquetRows) openPart(part parquetPart) (err error) {
	if part.content == nil {
		if p.file, err = os.Open(part.path); err != nil {
			return err
		}
		part.content = p.file
	}
	columns, err := checkParquet(p.source.Ctx, io.NewSectionReader(part.content, 0, part.size))
	if err != nil {
		return err
	}
	file, err := parquet.OpenFile(part.content, part.size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	if p.columns != nil && !slices.EqualFunc(columns, p.columns, func(a, b parquetColumn) bool { return a.name == b.name }) {
		return errors.New("its columns differ from those of the first part")
	}
	p.columns, p.done, p.want = columns, 0, file.NumRows()
	p.groups = append([]parquet.RowGroup{}, file.RowGroups()...)
	p.buffer = make([]parquet.Row, min(max(16, parquetBatchCells/len(columns)), 1024))
	return nil
}

func (p *parquetRows) closeGroup() {
	if p.rows != nil {
		_ = p.rows.Close() // it was only read
		p.rows = nil
	}
}

func (p *parquetRows) closePart() {
	p.closeGroup()
	if p.file != nil {
		_ = p.file.Close()
	}
	p.file, p.groups = nil, nil
}

// names returns the names of the cells of a row: "id", "embedding[0]", "embedding[1]".
func (p *parquetRows) names(row parquet.Row) []string {
	names := make([]string, len(row))
	counts := make([]int, len(p.columns))
	for i, value := range row {
		column := value.Column()
		names[i] = p.columns[column].name
		if p.columns[column].repetitions > 0 {
			names[i] += fmt.Sprintf("[%d]", counts[column])
			counts[column]++
		}
	}
	return names
}

func (p *parquetRows) Len() int  { return len(p.row) }
func (p *parquetRows) Line() int { return 0 }

func (p *parquetRows) Text(column int) string {
	value := p.row[column]
	return p.columns[value.Column()].text(value)
}

func (p *parquetRows) Number(column int) (float64, bool) {
	value := p.row[column]
	return p.columns[value.Column()].number(value)
}
