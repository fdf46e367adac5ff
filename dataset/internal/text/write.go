package text

import (
	"io"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/sheet"
)

// WriteSheet writes vectors as CSV or TSV.
func WriteSheet(w io.Writer, v *eigenpair.Vectors, separator byte) error {
	if _, err := io.WriteString(w, strings.Join(grid.ExportNames(v), string(separator))+"\n"); err != nil {
		return err
	}
	return WriteLines(w, v, func(line []byte, i int) []byte {
		line = AppendNumbers(sheet.AppendCell(line, v.IDs[i], separator), separator, v.Row(i))
		if v.Labels != nil {
			line = sheet.AppendCell(append(line, separator), v.Labels[i], separator)
		}
		if v.Confidences != nil {
			line = AppendNumbers(line, separator, v.Confidences[i:i+1])
		}
		if v.Accepted != nil {
			line = strconv.AppendBool(append(line, separator), v.Accepted[i])
		}
		return line
	})
}

// AppendNumbers appends each value after a separator.
func AppendNumbers(line []byte, separator byte, values []float32) []byte {
	for _, value := range values {
		line = strconv.AppendFloat(append(line, separator), float64(value), 'g', -1, 32)
	}
	return line
}

// WriteLines writes a line for each vector, formatting pieces of the file in parallel.
func WriteLines(w io.Writer, v *eigenpair.Vectors, appendLine func(line []byte, i int) []byte) error {
	const pieceNumbers, piecesAtOnce = 1 << 14, 64
	pieceRows := max(1, pieceNumbers/(v.K+1))
	var pieces [piecesAtOnce][]byte
	for start := 0; start < len(v.IDs); start += piecesAtOnce * pieceRows {
		rows := min(len(v.IDs)-start, piecesAtOnce*pieceRows)
		parallel.For(rows, pieceRows, func(lo, hi int) {
			piece := pieces[lo/pieceRows][:0]
			for i := lo; i < hi; i++ {
				piece = append(appendLine(piece, start+i), '\n')
			}
			pieces[lo/pieceRows] = piece
		})
		for _, piece := range pieces[:parallel.Chunks(rows, pieceRows)] {
			if _, err := w.Write(piece); err != nil {
				return err
			}
		}
	}
	return nil
}
