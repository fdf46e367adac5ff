package cli

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair/internal/atomicfile"
	"github.com/eigenpair/eigenpair/internal/sheet"
	"github.com/eigenpair/eigenpair/internal/terminal"
)

// The columns of the tables that commands write.
var (
	predictionColumns = []string{"id", "label", "confidence"}
	queueColumns      = []string{"id", "label", "confidence", "score", "labelled"}
	clusterColumns    = []string{"id", "cluster", "conductance"}
	mapColumns        = []string{"id", "x", "y"}
	neighborColumns   = []string{"id", "rank", "neighbor", "score"}
	questionColumns   = []string{"question", "first", "second", "answer"}

	recommendationColumns = []string{"id", "rank", "item", "score"}
	pairScoreColumns      = []string{"first", "second", "score"}

	acceptedColumns      = slices.Concat(predictionColumns, []string{"accepted"})
	acceptedQueueColumns = slices.Concat(queueColumns, []string{"accepted"})
	suspectColumns       = []string{"id", "label", "suggested", "score"}

	// resultTables can be made again, so one may replace another.
	resultTables = [][]string{
		predictionColumns, queueColumns, clusterColumns, neighborColumns, questionColumns,
		withCaption(neighborColumns), withCaption(recommendationColumns),
		recommendationColumns, pairScoreColumns, mapColumns,
		acceptedColumns, acceptedQueueColumns, suspectColumns,
	}
	numberColumns = []string{"confidence", "score", "cluster", "conductance", "rank", "x", "y"}
	vectorsHeader = regexp.MustCompile(`^id([,\t]f\d+)+([,\t]label[,\t]confidence([,\t]accepted)?)?\n$`)
)

// writeTable writes CSV, or TSV if the name ends so.
func (c *console) writeTable(path string, columns []string, rows func(w *sheet.Writer)) error {
	separator := byte(',')
	if extension(path) == ".tsv" {
		separator = '\t'
	}
	fill := func(out io.Writer) error {
		w := sheet.NewWriter(out, separator)
		w.Verbatim = c.caller != nil
		w.Row(columns...)
		rows(w)
		return w.Flush()
	}
	if path == standardStream {
		return terminal.Write(c.table, fill)
	}
	return atomicfile.Write(path, fill)
}

// cell spells a score for a table.
func cell[T ~float32 | ~float64](value T) string {
	return strconv.FormatFloat(float64(value), 'g', -1, 32)
}

func differsFromResults(file *os.File) string { return differsFromTables(file, resultTables) }

func differsFromIDs(file *os.File) string {
	return differsFromTables(file, [][]string{{"id"}, predictionColumns, acceptedColumns})
}

// differsFromTables says why a file is neither vectors nor one of these tables just as it was written, or returns "".
func differsFromTables(file *os.File, tables [][]string) string {
	const longestHeader = 1 << 20
	in := bufio.NewReaderSize(file, longestHeader)
	header, _ := in.ReadSlice('\n') // one that is cut short matches none
	if vectorsHeader.Match(header) {
		return ""
	}
	for _, columns := range tables {
		for _, separator := range ",\t" {
			if string(header) == strings.Join(columns, string(separator))+"\n" {
				return findEdit(in, columns, separator)
			}
		}
	}
	return "is not a table of results as eigenpair wrote it"
}

// findEdit describes the first sign that a person has worked on the rows, or returns "".
func findEdit(in io.Reader, columns []string, separator rune) string {
	rows := csv.NewReader(in)
	rows.Comma = separator
	rows.FieldsPerRecord = len(columns)
	rows.ReuseRecord = true
	for number := 2; ; number++ {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return ""
		}
		if err == nil && isAnswered(row, columns) {
			return "holds answers"
		}
		if err != nil || !hasItsNumbers(row, columns) {
			return fmt.Sprintf("has been edited in row %d", number)
		}
	}
}

// isAnswered reports whether a row is a question that a person answered. A pair of an id with itself comes answered.
func isAnswered(row, columns []string) bool {
	return slices.Equal(columns, questionColumns) && row[3] != "" && (row[1] != row[2] || row[3] != "same")
}

func hasItsNumbers(row, columns []string) bool {
	for i, name := range columns {
		if !slices.Contains(numberColumns, name) {
			continue
		}
		if _, err := strconv.ParseFloat(row[i], 64); err != nil {
			return false
		}
	}
	return true
}
