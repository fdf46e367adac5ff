// Package tensorfile reads and writes safetensors files that carry their own checksums.
//
// A file is, in order:
//
//	8 bytes    the length of the header, little-endian like all that follows
//	header     JSON, padded with spaces to a multiple of 8 bytes
//	tensors    without gaps, the widest elements first, so that all are aligned
//	checksums  the tensor "__crc32c__": 4 bytes of CRC-32C for each 4 MiB before it
//
// Tensors pass between memory and file as they are, which needs a little-endian processor.
package tensorfile

import (
	"encoding/binary"
	"errors"
	"math"
	"unsafe"
)

// Element lists the types that a tensor can hold.
type Element interface {
	uint8 | int32 | int64 | float32 | float64
}

// A dtype is the format's name for a type of element.
type dtype string

// widths gives the bytes in one element.
var widths = map[dtype]int64{"U8": 1, "I32": 4, "I64": 8, "F32": 4, "F64": 8}

func dtypeOf[T Element]() dtype {
	switch any(T(0)).(type) {
	case uint8:
		return "U8"
	case int32:
		return "I32"
	case int64:
		return "I64"
	case float32:
		return "F32"
	default:
		return "F64"
	}
}

// A Tensor is a named row-major array to be written.
type Tensor struct {
	name  string
	dtype dtype
	shape []int
	data  []byte
	size  int64 // in the file, which is more than data if other ranks have rows too
}

// Of returns a tensor that shares data's memory. Without a shape it is a vector.
func Of[T Element](name string, data []T, shape ...int) Tensor {
	if len(shape) == 0 {
		shape = []int{len(data)}
	}
	return Tensor{name, dtypeOf[T](), shape, bytesOf(data), int64(len(bytesOf(data)))}
}

func bytesOf[T Element](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*int(unsafe.Sizeof(T(0))))
}

// fills reports whether a tensor of this type and shape takes exactly size bytes.
func (d dtype) fills(shape []int, size int64) bool {
	product, known := widths[d]
	for _, extent := range shape {
		if extent < 0 || extent > 0 && product > math.MaxInt64/int64(extent) {
			return false
		}
		product *= int64(extent)
	}
	return known && product == size
}

func checkByteOrder() error {
	if binary.NativeEndian.Uint16([]byte{1, 0}) != 1 {
		return errors.New("model files need a little-endian processor")
	}
	return nil
}
