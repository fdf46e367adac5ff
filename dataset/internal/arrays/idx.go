package arrays

import (
	"encoding/binary"
	"io"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
)

// An IDX file, the format of MNIST, starts with two zero bytes, one of these codes,
// and the number of dimensions.
var idxElements = map[byte]element{
	0x08: {'u', 1, binary.BigEndian},
	0x09: {'i', 1, binary.BigEndian},
	0x0B: {'i', 2, binary.BigEndian},
	0x0C: {'i', 4, binary.BigEndian},
	0x0D: {'f', 4, binary.BigEndian},
	0x0E: {'f', 8, binary.BigEndian},
}

// IsIDX reports whether the file starts as an IDX file does.
func IsIDX(s *grid.Source) bool {
	if !s.StartsWith("\x00\x00") {
		return false
	}
	magic, err := s.In.Peek(4)
	return err == nil && idxElements[magic[2]].Size > 0 && magic[3] <= maxDimensions
}

// OpenIDX gives a row for each index of the first dimension.
func OpenIDX(s *grid.Source) (*grid.Grid, error) {
	var magic [4]byte
	if _, err := io.ReadFull(s.In, magic[:]); err != nil {
		return nil, err
	}
	sizes := make([]uint32, magic[3])
	if err := binary.Read(s.In, binary.BigEndian, sizes); err != nil {
		return nil, err
	}
	dims := make([]int, len(sizes))
	for i, size := range sizes {
		dims[i] = int(min(size, grid.MaxRows+1))
	}
	return openArray(s, "IDX", idxElements[magic[2]], dims, false)
}
