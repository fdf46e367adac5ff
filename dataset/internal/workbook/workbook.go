// Package workbook reads a sheet of an Excel workbook, as the text that saving it as CSV would give.
package workbook

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/text"
	"github.com/eigenpair/eigenpair/internal/budget"
)

// firstMember matches the names that programs put first in a workbook.
var firstMember = regexp.MustCompile(`^(\[Content_Types\]\.xml|_rels/|docProps/|xl/)`)

// Is reports whether the file is a zip archive that starts as a workbook does.
func Is(s *grid.Source) bool { return firstMember.MatchString(s.FirstZipMember()) }

// Open reads the only sheet that has data, or the one that the option names.
func Open(s *grid.Source) (*grid.Grid, error) {
	if s.Separator != "" || s.Encoding != "" {
		return nil, errors.New("`Separator` and `Encoding` do not apply to a workbook")
	}
	name, rows, err := readSheet(s)
	if err != nil {
		return nil, err
	}
	content, err := asText(s, rows)
	if err != nil {
		return nil, err
	}
	s.Replace(bytes.NewReader(content), int64(len(content)))
	s.Separator = ","
	g, err := text.Open(s)
	s.Separator = ""
	if err != nil {
		return nil, err
	}
	if g.Decimal == grid.DecimalComma { // by which the stored 1.251 would be a thousand times too large
		return nil, errors.New("decimal commas are not read from a workbook; convert its text cells to numbers")
	}
	g.Format = "sheet " + grid.Quote(name) + " of a workbook" + strings.TrimPrefix(g.Format, "comma-separated")
	return g, nil
}

// readSheet returns the cells as they are stored, so that no digit is lost to a number's format.
func readSheet(s *grid.Source) (name string, rows [][]string, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the library panics on some damaged files
			err = fmt.Errorf("the workbook is damaged: %q", fmt.Sprint(cause))
		}
	}()
	content, err := s.ReadAll(s.In)
	if err != nil {
		return "", nil, err
	}
	const copies = 4 // of the unpacked bytes, while they are parsed
	most := int64(min(budget.Limit()/copies, 1<<40))
	options := excelize.Options{RawCellValue: true, UnzipSizeLimit: most, UnzipXMLSizeLimit: most}
	book, err := excelize.OpenReader(bytes.NewReader(content), options)
	if err != nil {
		return "", nil, fmt.Errorf("cannot be read as a workbook: %w", err)
	}
	defer func() { _ = book.Close() }()
	if name, err = chooseSheet(s, book); err != nil {
		return "", nil, err
	}
	rows, err = book.GetRows(name, options)
	return name, rows, err
}

// readMe matches the name of a sheet that only describes the others.
var readMe = regexp.MustCompile(`^(?i)(read[ _-]?me|about|instructions)$`)

func chooseSheet(s *grid.Source, book *excelize.File) (string, error) {
	names := book.GetSheetList()
	if s.Sheet != "" {
		at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, s.Sheet) })
		if at < 0 {
			return "", fmt.Errorf("`Sheet`: there is no sheet %s among %s", grid.Quote(s.Sheet), grid.QuoteSome(names))
		}
		return names[at], nil
	}
	if len(names) > 1 {
		names = slices.DeleteFunc(names, func(name string) bool { return isEmpty(book, name) })
	}
	if others := slices.DeleteFunc(slices.Clone(names), readMe.MatchString); len(others) == 1 {
		return others[0], nil
	}
	switch len(names) {
	case 0:
		return "", errors.New("this is an Office file with no sheet of cells")
	case 1:
		return names[0], nil
	}
	return "", fmt.Errorf("it holds several sheets, %s; pick one with `Sheet: %s` or `Sheet: %s`",
		grid.QuoteSome(names), grid.Quote(names[0]), grid.Quote(names[1]))
}

// isEmpty reports whether a sheet is known to have no cells.
func isEmpty(book *excelize.File, name string) bool {
	rows, err := book.Rows(name)
	if err != nil {
		return false
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if cells, err := rows.Columns(excelize.Options{RawCellValue: true}); err != nil || len(cells) > 0 {
			return false
		}
	}
	return rows.Error() == nil
}

// asText writes rows of one length, without the empty columns on their left.
func asText(s *grid.Source, rows [][]string) ([]byte, error) {
	left, right := excelize.MaxColumns, 0
	for _, cells := range rows {
		first := slices.IndexFunc(cells, func(cell string) bool { return cell != "" })
		if first >= 0 {
			left = min(left, first)
			right = max(right, len(cells))
		}
	}
	if right == 0 {
		return nil, grid.ErrNoRows
	}
	var content bytes.Buffer
	w := csv.NewWriter(&content)
	padded := make([]string, right)
	for _, cells := range rows {
		clear(padded)
		copy(padded, cells)
		size := right
		for _, cell := range cells {
			size += len(cell)
		}
		if err := errors.Join(s.Hold(2*size), w.Write(padded[left:])); err != nil {
			return nil, err
		}
	}
	w.Flush()
	return content.Bytes(), w.Error()
}
