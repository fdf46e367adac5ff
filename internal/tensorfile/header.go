package tensorfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
)

const (
	lengthSize    = 8                    // bytes that hold the header's length
	maxHeaderSize = 100_000_000          // the format's limit
	maxFieldsSize = maxHeaderSize - 1000 // leaves room for the checksums' entry
	alignment     = 8
	metadataName  = "__metadata__"
	checksumsName = "__crc32c__"

	// signature is how our headers begin, the format having no magic number.
	signature = `{"` + checksumsName + `":`
)

// An entry describes one tensor. Its offsets count from the end of the header.
type entry struct {
	Dtype   dtype    `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

// A header is the parsed head of a file.
type header struct {
	size     int64 // of length, JSON and padding
	metadata map[string]string
	entries  map[string]entry
}

func padded(size int64) int64 {
	return (size + alignment - 1) / alignment * alignment
}

// checksumsEntry describes the checksums that follow a header and data of these sizes.
// They are typed as bytes, which are aligned after any tensor.
func checksumsEntry(headerSize, dataSize int64) entry {
	count := chunkCount(headerSize + dataSize)
	return entry{"U8", []int{int(count), checksumSize}, [2]int64{dataSize, dataSize + count*checksumSize}}
}

// encodeHeader returns the bytes that precede these tensors.
func encodeHeader(metadata map[string]string, tensors []Tensor) ([]byte, error) {
	fields := map[string]any{metadataName: metadata}
	if metadata == nil {
		fields[metadataName] = struct{}{}
	}
	var dataSize int64
	for _, tensor := range tensors {
		size := tensor.size
		_, taken := fields[tensor.name]
		if taken || tensor.name == checksumsName {
			return nil, fmt.Errorf("the tensor name %q is taken", tensor.name)
		}
		if !tensor.dtype.fills(tensor.shape, size) {
			return nil, fmt.Errorf("the tensor %q has %d bytes, which do not fit the shape %v",
				tensor.name, size, tensor.shape)
		}
		fields[tensor.name] = entry{tensor.dtype, tensor.shape, [2]int64{dataSize, dataSize + size}}
		dataSize += size
	}
	rest, err := json.Marshal(fields) // sorts the keys
	if err != nil {
		return nil, err
	}
	if len(rest) > maxFieldsSize {
		return nil, fmt.Errorf("the model's names and options take %d bytes, and the limit is %d",
			len(rest), maxFieldsSize)
	}

	// The header counts the checksums, which cover the header. Both only grow, so this settles.
	for length := int64(0); ; {
		first, err := json.Marshal(checksumsEntry(lengthSize+length, dataSize))
		if err != nil {
			return nil, err
		}
		text := slices.Concat([]byte(signature), first, []byte(","), rest[1:])
		needed := padded(int64(len(text)))
		if needed != length {
			length = needed
			continue
		}
		padding := bytes.Repeat([]byte(" "), int(length)-len(text))
		return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(length)), text, padding), nil
	}
}

// readHeader parses the head of a file of size bytes. The stated length is checked
// against the JSON and never trusted.
func readHeader(r io.ReaderAt, size int64) (header, error) {
	length, err := readLength(r, size)
	if err != nil {
		return header{}, err
	}
	stated := lengthSize + int64(min(length, maxHeaderSize))
	decoder := json.NewDecoder(io.NewSectionReader(r, lengthSize, min(size, stated)-lengthSize))
	var fields map[string]json.RawMessage
	err = decoder.Decode(&fields)
	_, garbled := errors.AsType[*json.SyntaxError](err)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	unfinished := errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
	switch {
	case unfinished && size < stated:
		return header{}, formatError("the model file is cut short: it ends within its header, after %d bytes", size)
	case unfinished || garbled || mistyped:
		return header{}, damaged(0, min(size, stated), "its header cannot be read")
	case err != nil:
		return header{}, err
	case uint64(padded(decoder.InputOffset())) != length:
		return header{}, damaged(0, lengthSize+decoder.InputOffset(), "its header is not of the stated length")
	}

	h := header{size: stated, entries: map[string]entry{}}
	if h.decode(fields) != nil || !h.consistent() {
		return header{}, damaged(0, h.size, "its header does not describe a valid set of tensors")
	}
	return h, nil
}

// readLength returns the header's stated length, if the file begins like one of ours.
// A signature with one wrong byte passes, to be reported as damage.
func readLength(r io.ReaderAt, size int64) (uint64, error) {
	var start [lengthSize + len(signature)]byte
	if size < int64(len(start)) {
		return 0, formatError("not a model file: it has only %d bytes", size)
	}
	if err := readAt(r, start[:], 0); err != nil {
		return 0, err
	}
	wrong := 0
	for i, b := range start[lengthSize:] {
		if b != signature[i] {
			wrong++
		}
	}
	if wrong > 1 {
		return 0, formatError("not a model file: eigenpair did not write it, or another program has rewritten it")
	}
	return binary.LittleEndian.Uint64(start[:]), nil
}

func (h *header) decode(fields map[string]json.RawMessage) error {
	if err := json.Unmarshal(fields[metadataName], &h.metadata); err != nil {
		return err
	}
	delete(fields, metadataName)
	for name, field := range fields {
		var e entry
		if err := json.Unmarshal(field, &e); err != nil {
			return err
		}
		h.entries[name] = e
	}
	return nil
}

// consistent reports whether the tensors fit their shapes and follow each other without
// gap or overlap, up to the right number of checksums.
func (h *header) consistent() bool {
	const maxOffset = 1 << 60 // keeps sums of offsets from overflowing
	var end int64
	for _, e := range slices.SortedFunc(maps.Values(h.entries), func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.Offsets[0], b.Offsets[0]), cmp.Compare(a.Offsets[1], b.Offsets[1]))
	}) {
		if e.Offsets[0] != end || e.Offsets[1] > maxOffset || !e.Dtype.fills(e.Shape, e.Offsets[1]-end) {
			return false
		}
		end = e.Offsets[1]
	}
	checksums := h.entries[checksumsName].Offsets
	return checksums[1] == end && checksums == checksumsEntry(h.size, checksums[0]).Offsets
}

// span returns where a tensor begins and ends in the file.
func (h *header) span(name string) (begin, end int64) {
	offsets := h.entries[name].Offsets
	return h.size + offsets[0], h.size + offsets[1]
}
