package tensorfile

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

var sampleMetadata = map[string]string{"version": "1", "note": "naïve <\"text\">\n"}

func encode(t testing.TB, metadata map[string]string, tensors ...Tensor) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := Write(&file, metadata, tensors); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// sample has every type, in an order that would leave them unaligned.
func sample(t testing.TB) []byte {
	return encode(t, sampleMetadata,
		Of("ids", []uint8("abc")),
		Of("vectors", []float32{1, 2, 3, 4, 5, -0.5}, 2, 3),
		Of("columns", []int32{-7}),
		Of("empty", []float32(nil), 0, 4),
		Of("offsets", []int64{0, 1 << 53}),
		Of("Values", []float64{math.Pi}))
}

func open(file []byte) (*File, error) {
	return Open(bytes.NewReader(file), int64(len(file)))
}

func mustOpen(t *testing.T, file []byte) *File {
	t.Helper()
	f, err := open(file)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func wantTensor[T Element](t *testing.T, f *File, name string, want []T, wantShape ...int) {
	t.Helper()
	data, shape, err := Read[T](f, name)
	if err != nil || !f.Has(name) || !slices.Equal(data, want) || !slices.Equal(shape, wantShape) {
		t.Errorf("%s: read other data, of shape %v (error %v)", name, shape, err)
	}
	begin, _ := f.header.span(name)
	if begin%widths[dtypeOf[T]()] != 0 {
		t.Errorf("%s begins at %d, which is not aligned", name, begin)
	}
}

func wantFormatError(t *testing.T, err error, words string) {
	t.Helper()
	if _, ok := errors.AsType[*FormatError](err); !ok || !strings.Contains(err.Error(), words) {
		t.Fatalf("got error %v, want a FormatError with %q", err, words)
	}
}

func TestRoundTrip(t *testing.T) {
	f := mustOpen(t, sample(t))
	if !maps.Equal(f.Metadata, sampleMetadata) {
		t.Errorf("got metadata %v", f.Metadata)
	}
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			wantTensor(t, f, "ids", []uint8("abc"), 3)
			wantTensor(t, f, "vectors", []float32{1, 2, 3, 4, 5, -0.5}, 2, 3)
			wantTensor(t, f, "columns", []int32{-7}, 1)
			wantTensor(t, f, "empty", []float32{}, 0, 4)
			wantTensor(t, f, "offsets", []int64{0, 1 << 53}, 2)
			wantTensor(t, f, "Values", []float64{math.Pi}, 1)
		})
	}
	readers.Wait()
	if !bytes.Equal(sample(t), sample(t)) {
		t.Error("two writes differ")
	}
	if mustOpen(t, encode(t, nil)).Has("ids") {
		t.Error("an empty file has a tensor")
	}
}

func TestReadOfWhatIsNotThere(t *testing.T) {
	f := mustOpen(t, sample(t))
	_, _, err := Read[float32](f, "graph")
	wantFormatError(t, err, `no tensor "graph"`)
	_, _, err = Read[int32](f, "vectors")
	wantFormatError(t, err, "F32, not I32")
}

func TestWriteRefusesBadTensors(t *testing.T) {
	one := []int32{1}
	for name, tensors := range map[string][]Tensor{
		"repeated name":   {Of("a", one), Of("a", one)},
		"metadata's name": {Of(metadataName, one)},
		"checksums' name": {Of(checksumsName, one)},
		"wrong shape":     {Of("a", one, 2)},
		"negative shape":  {Of("a", one, -1, -1)},
	} {
		if Write(io.Discard, nil, tensors) == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

// brokenDisk fails every access that reaches beyond its sound bytes.
type brokenDisk struct {
	sound []byte
}

var errDisk = errors.New("disk failure")

func (d *brokenDisk) ReadAt(p []byte, offset int64) (int, error) {
	n := copy(p, d.sound[min(int(offset), len(d.sound)):])
	if n < len(p) {
		return n, errDisk
	}
	return len(p), nil
}

func (d *brokenDisk) Write(p []byte) (int, error) {
	n, err := d.ReadAt(slices.Clone(p), 0)
	d.sound = d.sound[n:]
	return n, err
}

func TestDiskErrorsPassThrough(t *testing.T) {
	tensor := Of("a", []int64{1, 2, 3})
	file := encode(t, nil, tensor)
	for size := range file {
		if _, err := Open(&brokenDisk{file[:size]}, int64(len(file))); !errors.Is(err, errDisk) {
			t.Fatalf("reading %d sound bytes: got error %v", size, err)
		}
		if err := Write(&brokenDisk{file[:size]}, nil, []Tensor{tensor}); !errors.Is(err, errDisk) {
			t.Fatalf("writing %d sound bytes: got error %v", size, err)
		}
	}
}

const pythonCheck = `
import math, sys
from safetensors import safe_open

def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF

with safe_open(sys.argv[1], "numpy") as f:
    assert f.metadata() == {"version": "1", "note": 'na\xefve <"text">\n'}
    assert bytes(f.get_tensor("ids")) == b"abc"
    assert f.get_tensor("vectors").tolist() == [[1, 2, 3], [4, 5, -0.5]]
    assert f.get_tensor("columns").tolist() == [-7]
    assert f.get_tensor("empty").shape == (0, 4)
    assert f.get_tensor("offsets").tolist() == [0, 2**53]
    assert f.get_tensor("Values").tolist() == [math.pi]
    assert f.get_tensor("__crc32c__").view("<u4").item() == crc32c(open(sys.argv[1], "rb").read()[:-4])
`

func TestPythonOpensIt(t *testing.T) {
	python := os.Getenv("EIGENPAIR_PYTHON")
	if python == "" {
		t.Skip("set EIGENPAIR_PYTHON to a Python that has numpy and safetensors")
	}
	path := filepath.Join(t.TempDir(), "model")
	if err := os.WriteFile(path, sample(t), 0o600); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.CommandContext(t.Context(), python, "-c", pythonCheck, path).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
