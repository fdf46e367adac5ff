package parquet

import (
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
)

const (
	groupCells = 1 << 23 // about the size of a row group, which the writer holds in memory
	batchCells = 1 << 12
)

// orderedGroup keeps its fields in the given order; a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

// Write writes the vectors with a column for each number.
func Write(w io.Writer, v *eigenpair.Vectors) error {
	var root orderedGroup
	for _, name := range grid.ExportNames(v) {
		node := parquet.Leaf(parquet.FloatType)
		if name == grid.IDName || name == grid.LabelName {
			node = parquet.Compressed(parquet.String(), &parquet.Snappy)
		}
		if name == grid.AcceptedName {
			node = parquet.Leaf(parquet.BooleanType)
		}
		root.fields = append(root.fields, parquet.Group{name: node}.Fields()...)
	}
	out := parquet.NewWriter(w, parquet.NewSchema("vectors", root), parquet.DataPageVersion(1),
		parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain),
		parquet.MaxRowsPerRowGroup(int64(max(1, groupCells/v.K))))

	rows := make([]parquet.Row, max(1, batchCells/v.K))
	var ids []byte // of a batch, end to end
	for start := 0; start < len(v.IDs); start += len(rows) {
		rows = rows[:min(len(rows), len(v.IDs)-start)]
		ids = ids[:0]
		for i := range rows {
			id := v.IDs[start+i]
			ids = append(ids, id...)
			rows[i] = appendRow(slices.Grow(rows[i][:0], len(root.fields)), ids[len(ids)-len(id):], v, start+i)
		}
		if _, err := out.WriteRows(rows); err != nil {
			return err
		}
	}
	return out.Close()
}

func appendRow(row parquet.Row, id []byte, v *eigenpair.Vectors, i int) parquet.Row {
	add := func(value parquet.Value) { row = append(row, value.Level(0, 0, len(row))) }
	add(parquet.ByteArrayValue(id))
	for _, value := range v.Row(i) {
		add(parquet.FloatValue(value))
	}
	if v.Labels != nil {
		add(parquet.ByteArrayValue([]byte(v.Labels[i])))
	}
	if v.Confidences != nil {
		add(parquet.FloatValue(v.Confidences[i]))
	}
	if v.Accepted != nil {
		add(parquet.BooleanValue(v.Accepted[i]))
	}
	return row
}
