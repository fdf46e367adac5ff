package tensorfile

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"github.com/eigenpair/eigenpair/internal/atomicfile"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// Save writes a file whole or not at all. Ranks pass the same metadata, and each its own
// rows of the same tensors. The file is then what Write gives for all their rows in turn.
func Save(w *ranks.World, path string, metadata map[string]string, tensors []Tensor) error {
	if w == nil {
		return atomicfile.Write(path, func(out io.Writer) error { return Write(out, metadata, tensors) })
	}
	if err := checkByteOrder(); err != nil {
		return err
	}
	tensors = widestFirst(tensors)
	whole := slices.Clone(tensors)
	offsets := make([]int64, len(tensors))
	size := int64(0)
	for i, t := range tensors {
		bytes := ranks.Held(w, len(t.data))
		whole[i].shape = slices.Concat([]int{ranks.Total(w, t.shape[0])}, t.shape[1:])
		whole[i].size = int64(bytes.Total())
		offsets[i] = size + int64(bytes[w.Rank()])
		size += whole[i].size
	}
	head, err := encodeHeader(metadata, whole)
	if err != nil {
		return err
	}
	size += int64(len(head))

	sums := make(partialSums, chunkCount(size))
	for i, t := range tensors {
		offsets[i] += int64(len(head))
		sums.add(t.data, offsets[i], size)
	}
	if w.Leads() {
		sums.add(head, 0, size)
	}
	checksums := sums.combine(w, size)
	return atomicfile.WriteShared(w, path, size+int64(len(checksums)), func(out io.WriterAt) (err error) {
		put := func(data []byte, offset int64) {
			if err == nil {
				_, err = out.WriteAt(data, offset)
			}
		}
		for i, t := range tensors {
			put(t.data, offsets[i])
		}
		if w.Leads() {
			put(head, 0)
			put(checksums, size)
		}
		return err
	})
}

// partialSums are what some of a file's bytes add to each chunk's checksum. A CRC is
// affine over GF(2): it is that of as many zeros, plus a remainder for each part.
type partialSums []uint32

// remainder carries the linear part of a CRC over some data and then some zeros.
func remainder(sum uint32, data []byte, zeros int64) uint32 {
	var blank [4096]byte
	sum = crc32.Update(^sum, castagnoli, data)
	for ; zeros > 0; zeros -= int64(len(blank)) {
		sum = crc32.Update(sum, castagnoli, blank[:min(zeros, int64(len(blank)))])
	}
	return ^sum
}

// add takes the data at an offset of a file's first size bytes.
func (p partialSums) add(data []byte, offset, size int64) {
	for len(data) > 0 {
		chunk := offset / chunkSize
		room := min(size, (chunk+1)*chunkSize) - offset
		n := min(room, int64(len(data)))
		p[chunk] ^= remainder(0, data[:n], room-n)
		data, offset = data[n:], offset+n
	}
}

// combine returns the checksums, as the file holds them. A CRC is linear, so that of a chunk is the
// exclusive or of what each rank's bytes contribute to it.
func (p partialSums) combine(w *ranks.World, size int64) (checksums []byte) {
	all := ranks.AllGather(w, p)
	ofZeros := ^remainder(^uint32(0), nil, chunkSize)
	for chunk := range p {
		sum := ofZeros
		length := size - int64(chunk)*chunkSize
		if length < chunkSize {
			sum = ^remainder(^uint32(0), nil, length)
		}
		for r := range w.Size() {
			sum ^= all[r*len(p)+chunk]
		}
		checksums = binary.LittleEndian.AppendUint32(checksums, sum)
	}
	return checksums
}
