package parquet

import (
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// Schemas beyond these bounds are from no real writer.
const (
	maxSchemaDepth  = 32
	maxNameBytes    = 1 << 10 // of a column, with the groups that it is in
	maxFixedBytes   = 1 << 20
	maxDecimalBytes = 32
	maxDecimalScale = 76
)

var physicalTypes = map[format.Type]parquet.Type{
	format.Boolean: parquet.BooleanType, format.Int32: parquet.Int32Type, format.Int64: parquet.Int64Type,
	format.Int96: parquet.Int96Type, format.Float: parquet.FloatType, format.Double: parquet.DoubleType,
	format.ByteArray: parquet.ByteArrayType,
}

// A leaf of the schema is a column of stored values.
type leaf struct {
	name     string
	physical parquet.Type
	meaning  format.LogicalTypeValue // may be nil

	repetitions, definitions byte // the highest level of each kind
	element                  byte // the lowest definition level of a list's element, null or not
}

// leavesOf returns the leaves of a schema, which lists its tree depth first.
func leavesOf(schema []format.SchemaElement) ([]leaf, error) {
	w := schemaWalk{nodes: schema}
	if !w.walk(leaf{}, 0, false) || len(w.nodes) > 0 {
		return nil, errors.New("the schema is damaged")
	}
	return w.leaves, nil
}

type schemaWalk struct {
	nodes  []format.SchemaElement // not yet visited
	leaves []leaf
}

// walk visits the next node and those below it, and reports whether they are sound. The leaf holds what
// the node inherits. Within a list, only a node with siblings adds to the name: "items", but "items.sku".
func (w *schemaWalk) walk(l leaf, depth int, hasSiblings bool) bool {
	if len(w.nodes) == 0 || depth > maxSchemaDepth || len(l.name) > maxNameBytes {
		return false
	}
	node := &w.nodes[0]
	w.nodes = w.nodes[1:]
	if depth > 0 {
		repeated := node.RepetitionType.V == format.Repeated
		if depth == 1 || hasSiblings || !repeated && l.repetitions == 0 {
			l.name = strings.TrimPrefix(l.name+"."+ident.Clean(node.Name), ".")
		}
		if node.RepetitionType.V != format.Required {
			l.definitions++
		}
		if repeated {
			l.repetitions++
			l.element = l.definitions
		}
	}
	if node.NumChildren.V <= 0 {
		l.meaning = meaningOf(node)
		l.physical = physicalTypeOf(node)
		w.leaves = append(w.leaves, l)
		return depth > 0 && node.Type.Valid && l.physical != nil
	}
	for range node.NumChildren.V {
		if !w.walk(l, depth+1, node.NumChildren.V > 1) {
			return false
		}
	}
	return !node.Type.Valid
}

// physicalTypeOf returns how a leaf's values are stored, or nil.
func physicalTypeOf(node *format.SchemaElement) parquet.Type {
	length := int(node.TypeLength.V)
	if node.Type.V == format.FixedLenByteArray && 0 < length && length <= maxFixedBytes {
		return parquet.FixedLenByteArrayType(length)
	}
	return physicalTypes[node.Type.V]
}

// meaningOf returns a leaf's logical type, which older writers give as a "converted" one.
func meaningOf(node *format.SchemaElement) format.LogicalTypeValue {
	switch node.ConvertedType.V {
	case deprecated.Decimal:
		return &format.DecimalType{Scale: node.Scale.V}
	case deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{IsSigned: false}
	}
	return node.LogicalType.Value
}

func (l *leaf) number(v parquet.Value) (float64, bool) {
	switch v.Kind() {
	case parquet.Boolean:
		return float64(grid.OneIf(v.Boolean())), true
	case parquet.Float:
		return float64(v.Float()), true
	case parquet.Double:
		return v.Double(), true
	case parquet.FixedLenByteArray:
		if _, half := l.meaning.(*format.Float16Type); half && len(v.ByteArray()) == 2 {
			return float64(float16.Frombits(binary.LittleEndian.Uint16(v.ByteArray())).Float32()), true
		}
	case parquet.Int32, parquet.Int64:
		if _, scaled := l.meaning.(*format.DecimalType); !scaled && integer(v) >= 0 {
			return float64(integer(v)), true
		}
	}
	return math.NaN(), false
}

func (l *leaf) text(v parquet.Value) string {
	switch meaning := l.meaning.(type) {
	case *format.DecimalType:
		return decimalText(v, int(meaning.Scale))
	case *format.IntType:
		if !meaning.IsSigned && v.Kind() == parquet.Int32 {
			return strconv.FormatUint(uint64(v.Uint32()), 10)
		}
		if !meaning.IsSigned {
			return strconv.FormatUint(v.Uint64(), 10)
		}
	case *format.UUIDType:
		if id, err := uuid.FromBytes(v.Bytes()); err == nil {
			return id.String()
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
	if value, ok := l.number(v); ok {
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

// bytesOf returns those of a value that is stored as bytes, or nil.
func bytesOf(v parquet.Value) []byte {
	if v.Kind() == parquet.ByteArray || v.Kind() == parquet.FixedLenByteArray {
		return v.ByteArray()
	}
	return nil
}

// decimalText spells an integer, or big-endian two's complement bytes, over 10^scale.
func decimalText(v parquet.Value, scale int) string {
	digits := big.NewInt(integer(v))
	stored := bytesOf(v)
	if len(stored) > maxDecimalBytes {
		return grid.BinaryText(stored)
	}
	if len(stored) > 0 {
		digits.SetBytes(stored)
	}
	if len(stored) > 0 && stored[0] >= 0x80 {
		digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(stored))))
	}
	scale = min(max(scale, 0), maxDecimalScale)
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return new(big.Rat).SetFrac(digits, unit).FloatString(scale)
}
