package tensorfile

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"io"

	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

const (
	chunkSize    = 4 << 20 // bytes under one checksum
	checksumSize = 4
	pieceSize    = 256 << 10 // bytes moved at a time, so that they are summed while in cache
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func chunkCount(size int64) int64 {
	return (size + chunkSize - 1) / chunkSize
}

// A summingWriter passes bytes on and keeps the checksum of each chunk of them.
type summingWriter struct {
	w       io.Writer
	written int64
	sums    []uint32
}

func (s *summingWriter) write(data []byte) error {
	for len(data) > 0 {
		if s.written%chunkSize == 0 {
			s.sums = append(s.sums, 0)
		}
		piece := data[:min(len(data), pieceSize-int(s.written%pieceSize))]
		sum := &s.sums[len(s.sums)-1]
		*sum = crc32.Update(*sum, castagnoli, piece)
		if _, err := s.w.Write(piece); err != nil {
			return err
		}
		s.written += int64(len(piece))
		data = data[len(piece):]
	}
	return nil
}

// finish writes the checksums.
func (s *summingWriter) finish() error {
	return binary.Write(s.w, binary.LittleEndian, s.sums)
}

// verify checks a rank's shard of the first size bytes against the checksums that follow
// them, and reports the first chunk that fails. It takes one piece of memory for each thread.
func verify(w *ranks.World, r io.ReaderAt, size int64) error {
	first, end := ranks.Even(w, int(chunkCount(size))).Own(w)
	chunks := end - first
	buffers := make([][]byte, parallel.Workers(chunks))
	faults := make([]error, chunks)
	for worker := range buffers {
		buffers[worker] = make([]byte, min(size, pieceSize))
	}
	parallel.Each(chunks, func(worker, chunk int) {
		faults[chunk] = verifyChunk(r, size, int64(first+chunk), buffers[worker])
	})
	return cmp.Or(faults...)
}

func verifyChunk(r io.ReaderAt, size, chunk int64, buffer []byte) error {
	begin := chunk * chunkSize
	end := min(size, (chunk+1)*chunkSize)
	var sum uint32
	for offset := begin; offset < end; offset += pieceSize {
		piece := buffer[:min(pieceSize, end-offset)]
		if err := readAt(r, piece, offset); err != nil {
			return err
		}
		sum = crc32.Update(sum, castagnoli, piece)
	}
	if err := readAt(r, buffer[:checksumSize], size+chunk*checksumSize); err != nil {
		return err
	}
	if binary.LittleEndian.Uint32(buffer) != sum {
		return damaged(begin, end, "they do not match their checksum")
	}
	return nil
}
