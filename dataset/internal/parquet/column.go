package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/eigenpair/eigenpair/dataset/internal/arrays"
	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// Decimals beyond these bounds are not from any real writer, and would be slow to spell.
const maxDecimalBytes, maxDecimalScale = 32, 76

// A parquetColumn is a leaf of the schema.
type parquetColumn struct {
	name                     string
	meaning                  format.LogicalTypeValue // of the stored values; may be nil
	repetitions, definitions uint                    // the highest level of each kind
	fixedLength              int                     // of a value, for the type that has one
}

// A schemaWalk finds the leaves of a schema, which lists its tree depth first.
type schemaWalk struct {
	nodes  []format.SchemaElement // not yet visited
	leaves []parquetColumn
}

// walk visits the next node and those below it, and reports whether they are sound.
// The column holds what the node inherits.
func (s *schemaWalk) walk(column parquetColumn, depth int) bool {
	if len(s.nodes) == 0 || depth > maxSchemaDepth || len(column.name) > maxNameBytes {
		return false
	}
	node := &s.nodes[0]
	s.nodes = s.nodes[1:]
	if depth > 0 {
		column.repetitions += uint(grid.OneIf(node.RepetitionType.V == format.Repeated))
		column.definitions += uint(grid.OneIf(node.RepetitionType.V != format.Required))
		if depth == 1 || column.repetitions == 0 { // the inner levels of a list add nothing to its name
			column.name = strings.TrimPrefix(column.name+"."+ident.Clean(node.Name), ".")
		}
	}
	if node.NumChildren.V <= 0 {
		column.meaning, column.fixedLength = meaningOf(node), int(node.TypeLength.V)
		s.leaves = append(s.leaves, column)
		return depth > 0 && node.Type.Valid && column.fixedLength <= maxPageHeaderBytes
	}
	for range node.NumChildren.V {
		if !s.walk(column, depth+1) {
			return false
		}
	}
	return !node.Type.Valid
}

// meaningOf returns a leaf's logical type, which older writers give as a "converted" one.
func meaningOf(leaf *format.SchemaElement) format.LogicalTypeValue {
	switch leaf.ConvertedType.V {
	case deprecated.Decimal:
		return &format.DecimalType{Scale: leaf.Scale.V}
	case deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{IsSigned: false}
	}
	return leaf.LogicalType.Value
}

func (c *parquetColumn) number(v parquet.Value) (float64, bool) {
	switch v.Kind() {
	case parquet.Boolean:
		return float64(grid.OneIf(v.Boolean())), true
	case parquet.Float:
		return float64(v.Float()), true
	case parquet.Double:
		return v.Double(), true
	case parquet.FixedLenByteArray:
		if _, half := c.meaning.(*format.Float16Type); half && len(v.ByteArray()) == 2 {
			return arrays.Float16(binary.LittleEndian.Uint16(v.ByteArray())), true
		}
	case parquet.Int32, parquet.Int64:
		if _, scaled := c.meaning.(*format.DecimalType); !scaled && integer(v) >= 0 {
			return float64(integer(v)), true
		}
	}
	return math.NaN(), v.IsNull()
}

func (c *parquetColumn) text(v parquet.Value) string {
	if v.IsNull() {
		return ""
	}
	switch meaning := c.meaning.(type) {
	case *format.DecimalType:
		return decimalText(v, int(meaning.Scale))
	case *format.IntType:
		if !meaning.IsSigned && v.Kind() == parquet.Int32 {
			return strconv.FormatUint(uint64(v.Uint32()), 10)
		} else if !meaning.IsSigned {
			return strconv.FormatUint(v.Uint64(), 10)
		}
	case *format.UUIDType:
		if id := v.Bytes(); len(id) == 16 {
			return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
		}
	}
	switch v.Kind() {
	case parquet.Int32, parquet.Int64:
		return strconv.FormatInt(integer(v), 10)
	case parquet.Int96:
		return v.String()
	case parquet.Double:
		return grid.FormatNumber(v.Double(), 64)
	}
	if value, ok := c.number(v); ok {
		return grid.FormatNumber(value, 32)
	}
	return grid.BinaryText(v.ByteArray())
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

// decimalText spells an integer, or big-endian two's complement bytes, over 10^scale.
func decimalText(v parquet.Value, scale int) string {
	digits := big.NewInt(integer(v))
	if v.Kind() == parquet.ByteArray || v.Kind() == parquet.FixedLenByteArray {
		stored := v.ByteArray()
		if len(stored) > maxDecimalBytes {
			return grid.BinaryText(stored)
		}
		digits.SetBytes(stored)
		if len(stored) > 0 && stored[0] >= 0x80 {
			digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(stored))))
		}
	}
	scale = min(max(scale, 0), maxDecimalScale)
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return new(big.Rat).SetFrac(digits, unit).FloatString(scale)
}
