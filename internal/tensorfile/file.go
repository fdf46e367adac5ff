package tensorfile

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"os"
	"slices"

	"github.com/eigenpair/eigenpair/internal/budget"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// Write streams one file to w, without copying the tensors. Names and metadata are
// UTF-8. The same arguments give the same bytes.
func Write(w io.Writer, metadata map[string]string, tensors []Tensor) error {
	if err := checkByteOrder(); err != nil {
		return err
	}
	tensors = widestFirst(tensors)
	head, err := encodeHeader(metadata, tensors)
	if err != nil {
		return err
	}
	out := summingWriter{w: w}
	if err := out.write(head); err != nil {
		return err
	}
	for _, tensor := range tensors {
		if err := out.write(tensor.data); err != nil {
			return err
		}
	}
	return out.finish()
}

func widestFirst(tensors []Tensor) []Tensor {
	return slices.SortedStableFunc(slices.Values(tensors), func(a, b Tensor) int {
		return cmp.Compare(widths[b.dtype], widths[a.dtype])
	})
}

// A File gives the tensors of a verified file, to any number of goroutines.
type File struct {
	Metadata map[string]string

	r      io.ReaderAt
	header header
}

// Open checks the header and every checksum of a file of size bytes. It keeps r, which
// must stay open while tensors are read. A fault in the content is a *FormatError.
func Open(r io.ReaderAt, size int64) (*File, error) { return OpenShard(nil, r, size) }

// OpenShard is Open, but checks only this rank's shard of the checksums. The file is sound
// if all ranks find it so.
func OpenShard(w *ranks.World, r io.ReaderAt, size int64) (*File, error) {
	if err := checkByteOrder(); err != nil {
		return nil, err
	}
	h, err := readHeader(r, size)
	if err != nil {
		return nil, err
	}
	covered, end := h.span(checksumsName)
	if size < end {
		return nil, formatError("the model file is cut short: it has %d of its %d bytes", size, end)
	}
	if size > end {
		return nil, damaged(end, size, "they follow what should be its end")
	}
	if err := verify(w, r, covered); err != nil {
		return nil, err
	}
	return &File{h.metadata, r, h}, nil
}

// OpenPath is OpenShard for a file on the disk, or a pipe. Unless it fails, the caller closes the file.
func OpenPath(w *ranks.World, path string) (f *File, closeFile func() error, err error) {
	handle, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	status, err := handle.Stat()
	switch {
	case err != nil:
	case status.Mode().IsRegular():
		f, err = OpenShard(w, handle, status.Size())
	case status.Mode()&os.ModeNamedPipe == 0:
		err = formatError("not a model file")
	case w != nil:
		err = formatError("the ranks of a job need a model file that all can open, not a pipe")
	default:
		f, err = openPipe(handle)
	}
	if err != nil {
		return nil, nil, errors.Join(err, handle.Close())
	}
	return f, handle.Close, nil
}

// openPipe reads a whole file into memory, since its tensors are wanted in any order.
func openPipe(pipe io.Reader) (*File, error) {
	var content bytes.Buffer
	for step := int64(startBytes); ; step = int64(content.Len()) {
		_, err := io.CopyN(&content, pipe, step)
		if errors.Is(err, io.EOF) || err == nil && !isStart(content.Bytes()) {
			return Open(bytes.NewReader(content.Bytes()), int64(content.Len()))
		}
		if err == nil { // the next step doubles it, and copies it
			err = budget.Check("reading a model from a pipe", 3*float64(content.Len()))
		}
		if err != nil {
			return nil, err
		}
	}
}

// startBytes is the length of the header's size and its opening brace.
const startBytes = 9

func isStart(content []byte) bool { return string(content[4:startBytes]) == "\x00\x00\x00\x00{" }

// Has reports whether the file holds a tensor of this name.
func (f *File) Has(name string) bool {
	_, ok := f.header.entries[name]
	return ok
}

// Shape returns that of a tensor. A missing one, or one of another type, is a *FormatError.
func Shape[T Element](f *File, name string) ([]int, error) {
	e, ok := f.header.entries[name]
	begin, end := f.header.span(name)
	switch {
	case !ok:
		return nil, formatError("the model file has no tensor %q", name)
	case e.Dtype != dtypeOf[T]():
		return nil, formatError("the model file's tensor %q is of type %s, not %s", name, e.Dtype, dtypeOf[T]())
	case end-begin > math.MaxInt:
		return nil, formatError("the model file's tensor %q is too large for a 32-bit program", name)
	}
	return slices.Clone(e.Shape), nil
}

// Read loads one tensor into new memory, with the errors of Shape.
func Read[T Element](f *File, name string) (data []T, shape []int, err error) {
	if shape, err = Shape[T](f, name); err != nil {
		return nil, nil, err
	}
	begin, end := f.header.span(name)
	data = make([]T, (end-begin)/widths[dtypeOf[T]()])
	if err := readAt(f.r, bytesOf(data), begin); err != nil {
		return nil, nil, err
	}
	return data, shape, nil
}

// ReadPart fills part with a tensor's elements from the first on.
func ReadPart[T Element](f *File, name string, part []T, first int) error {
	if _, err := Shape[T](f, name); err != nil {
		return err
	}
	begin, end := f.header.span(name)
	width := widths[dtypeOf[T]()]
	if first < 0 || int64(first) > (end-begin)/width-int64(len(part)) {
		return formatError("the model file's tensor %q is too short", name)
	}
	return readAt(f.r, bytesOf(part), begin+int64(first)*width)
}

// readAt fills p with bytes that the file's size promised.
func readAt(r io.ReaderAt, p []byte, offset int64) error {
	n, err := r.ReadAt(p, offset)
	switch {
	case n == len(p):
		return nil
	case errors.Is(err, io.EOF):
		return formatError("the model file was cut short while it was being read")
	}
	return err
}

// Begins reports whether path is a regular file that starts as a safetensors file does:
// with a length under 2³² and an opening brace. No text file starts so.
func Begins(path string) bool {
	if status, err := os.Stat(path); err != nil || !status.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	var start [startBytes]byte
	_, err = io.ReadFull(file, start[:])
	return errors.Join(err, file.Close()) == nil && isStart(start[:])
}

// Peek reports whether this package wrote a file, and returns its metadata unless the header is damaged. It verifies
// no checksum, so it is quick at any size.
func Peek(file *os.File) (metadata map[string]string, ours bool) {
	status, err := file.Stat()
	if err != nil {
		return nil, false
	}
	if _, err := readLength(file, status.Size()); err != nil {
		return nil, false
	}
	h, _ := readHeader(file, status.Size())
	return h.metadata, true
}
