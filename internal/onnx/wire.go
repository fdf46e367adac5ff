package onnx

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// The field numbers in this file are those of onnx.proto, named in the comments.

const irVersion, opset = 7, 13

// TensorProto.DataType
const (
	typeFloat = 1
	typeInt64 = 7
	typeBool  = 9
)

// A message is an encoded protocol buffer. Each method appends a field.
type message []byte

func (m message) number(field protowire.Number, value int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

func (m message) numbers(field protowire.Number, values []int) message {
	for _, value := range values {
		m = m.number(field, value)
	}
	return m
}

func (m message) bytes(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) text(field protowire.Number, value string) message {
	return m.bytes(field, []byte(value))
}

// An attribute is an AttributeProto: name 1, f 2, i 3, ints 8, type 20.
type attribute = message

func floatAttribute(name string, value float32) attribute {
	m := protowire.AppendTag(message{}.text(1, name), 2, protowire.Fixed32Type)
	return message(protowire.AppendFixed32(m, math.Float32bits(value))).number(20, 1)
}

func intAttribute(name string, value int) attribute {
	return message{}.text(1, name).number(3, value).number(20, 2)
}

func intsAttribute(name string, values ...int) attribute {
	return message{}.text(1, name).numbers(8, values).number(20, 7)
}

// A graph is a GraphProto in the making: node 1, name 2, initializer 5, input 11, output 12.
// Its methods return the name of the value that they add.
type graph struct {
	fields message
	values int
}

func (g *graph) newName(kind string) string {
	g.values++
	return fmt.Sprintf("%s_%d", kind, g.values)
}

// node adds a NodeProto: input 1, output 2, op_type 4, attribute 5.
func (g *graph) node(output, op string, inputs []string, attributes ...attribute) string {
	var m message
	for _, input := range inputs {
		m = m.text(1, input)
	}
	m = m.text(2, output).text(4, op)
	for _, a := range attributes {
		m = m.bytes(5, a)
	}
	g.fields = g.fields.bytes(1, m)
	return output
}

func (g *graph) apply(op string, inputs ...string) string { return g.applyWith(op, inputs) }

func (g *graph) applyWith(op string, inputs []string, attributes ...attribute) string {
	return g.node(g.newName(op), op, inputs, attributes...)
}

// constant adds a TensorProto: dims 1, data_type 2, name 8, raw_data 9. Without a shape it is a vector.
func constant[T float32 | int64 | bool](g *graph, values []T, shape ...int) string {
	dataType := typeFloat
	switch any(values).(type) {
	case []int64:
		dataType = typeInt64
	case []bool:
		dataType = typeBool
	}
	if len(shape) == 0 {
		shape = []int{len(values)}
	}
	raw, _ := binary.Append(nil, binary.LittleEndian, values) // fails only for other types
	name := g.newName("constant")
	g.fields = g.fields.bytes(5, message{}.numbers(1, shape).number(2, dataType).text(8, name).bytes(9, raw))
	return name
}

// batchOf returns the ValueInfoProto (name 1, type 2) of any number of float32 samples.
func batchOf(name string, sample ...int) message {
	shape := message{}.bytes(1, message{}.text(2, "N")) // TensorShapeProto: dim 1, of dim_value 1 or dim_param 2
	for _, extent := range sample {
		shape = shape.bytes(1, message{}.number(1, extent))
	}
	tensor := message{}.number(1, typeFloat).bytes(2, shape) // TypeProto.Tensor: elem_type 1, shape 2
	return message{}.text(1, name).bytes(2, message{}.bytes(1, tensor))
}

// model returns the ModelProto: ir_version 1, producer_name 2, graph 7, opset_import 8, and
// metadata_props 14, of key 1 and value 2.
func (g *graph) model(input, output message, metadata map[string]string) message {
	fields := g.fields.text(2, "encoder").bytes(11, input).bytes(12, output)
	m := message{}.number(1, irVersion).text(2, "eigenpair").bytes(7, fields).bytes(8, message{}.number(2, opset))
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		m = m.bytes(14, message{}.text(1, key).text(2, metadata[key]))
	}
	return m
}
