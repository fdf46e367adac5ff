package dataset

import (
	"encoding/binary"
	"io"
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

func isIDX(s *source) bool {
	magic, err := s.in.Peek(4)
	return err == nil && s.startsWith("\x00\x00") && idxElements[magic[2]].size > 0 && magic[3] <= maxDimensions
}

func openIDX(s *source) (*grid, error) {
	var magic [4]byte
	if _, err := io.ReadFull(s.in, magic[:]); err != nil {
		return nil, err
	}
	sizes := make([]uint32, magic[3])
	if err := binary.Read(s.in, binary.BigEndian, sizes); err != nil {
		return nil, err
	}
	dims := make([]int, len(sizes))
	for i, size := range sizes {
		dims[i] = int(min(size, maxRows+1))
	}
	return openArray(s, "IDX", idxElements[magic[2]], dims, false)
}
