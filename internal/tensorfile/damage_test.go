package tensorfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func wantRefused(t *testing.T, file []byte, words string) {
	t.Helper()
	_, err := open(file)
	wantFormatError(t, err, words)
}

func TestEveryFlipIsDamage(t *testing.T) {
	file := sample(t)
	for i := range file {
		for _, mask := range []byte{1, 2, 4, 8, 16, 32, 64, 128, 255} {
			file[i] ^= mask
			wantRefused(t, file, "damaged in bytes")
			file[i] ^= mask
		}
	}
}

func TestEveryOtherLengthIsRefused(t *testing.T) {
	file := sample(t)
	for size := range file {
		if size < lengthSize+len(signature) {
			wantRefused(t, file[:size], "not a model file")
		} else {
			wantRefused(t, file[:size], "cut short")
		}
	}
	wantRefused(t, append(file, 0, 0), fmt.Sprintf("damaged in bytes %d to %d", len(file), len(file)+1))
}

func TestOtherFilesAreNotModels(t *testing.T) {
	wantRefused(t, []byte("source,target\na,b\nb,c\nc,d\n"), "not a model file")
	wantRefused(t, make([]byte, 1000), "not a model file")
	wantRefused(t, forge(`{"a":{"dtype":"U8","shape":[4],"data_offsets":[0,4]}}`, nil), "not a model file")
}

func TestChunkBorders(t *testing.T) {
	data := make([]byte, 2*chunkSize)
	for i := range data {
		data[i] = byte(i % 251)
	}
	headerSize := int(mustOpen(t, encode(t, nil, Of("a", data))).header.size)
	for covered, chunks := range map[int]int{chunkSize - 1: 1, chunkSize: 1, chunkSize + 1: 2, 2*chunkSize + 1: 3} {
		content := data[:covered-headerSize]
		file := encode(t, nil, Of("a", content))
		if len(file) != covered+chunks*checksumSize {
			t.Fatalf("%d bytes make a file of %d, want %d checksums", covered, len(file), chunks)
		}
		wantTensor(t, mustOpen(t, file), "a", content, len(content))

		// Damage accumulates from the back, and the first is the one to report.
		for chunk := chunks - 1; chunk >= 0; chunk-- {
			begin := chunk * chunkSize
			last := min(covered, (chunk+1)*chunkSize) - 1
			file[last]++
			wantRefused(t, file, fmt.Sprintf("damaged in bytes %d to %d:", begin, last))
		}
	}
}

// forge returns a file with the right length and checksums, whatever its header says.
func forge(text string, data []byte) []byte {
	text += strings.Repeat(" ", int(padded(int64(len(text))))-len(text))
	var file bytes.Buffer
	out := summingWriter{w: &file}
	_ = out.write(slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), []byte(text), data))
	_ = out.finish() // a buffer never fails to write
	return file.Bytes()
}

// forgeFields returns a file of these header fields and data, with a true entry for the checksums.
func forgeFields(fields string, data []byte) []byte {
	return forge(fmt.Sprintf(`%s{"dtype":"U8","shape":[1,4],"data_offsets":[%d,%d]},"__metadata__":{},%s}`,
		signature, len(data), len(data)+checksumSize, fields), data)
}

// An honest description of 8 bytes, and false ones.
var (
	honestFields = `"a":{"dtype":"F32","shape":[2],"data_offsets":[0,8]}`
	falseFields  = []string{
		`"a":{"dtype":"F32","shape":[1000000000000],"data_offsets":[0,8]}`,
		`"a":{"dtype":"U8","shape":[1000000000000],"data_offsets":[0,1000000000000]}`,
		`"a":{"dtype":"F32","shape":[2,4611686018427387905],"data_offsets":[0,8]}`,
		`"a":{"dtype":"F32","shape":[-1,-2],"data_offsets":[0,8]}`,
		`"a":{"dtype":"F32","shape":[1],"data_offsets":[4,8]}`,
		`"a":{"dtype":"F32","shape":[4],"data_offsets":[-8,8]}`,
		`"a":{"dtype":"F16","shape":[4],"data_offsets":[0,8]}`,
		`"b":{"dtype":"F32","shape":[2],"data_offsets":[0,8]},` + honestFields,
		`"b":{"dtype":"F32","shape":[0],"data_offsets":[99,99]},` + honestFields,
		`"__metadata__":{"version":1},` + honestFields,
		`"a":null`,
	}
)

func TestFalseHeadersWithTrueChecksums(t *testing.T) {
	mustOpen(t, forgeFields(honestFields, make([]byte, 8)))
	for _, fields := range falseFields {
		wantRefused(t, forgeFields(fields, make([]byte, 8)), "valid set of tensors")
	}
}

// FuzzOpen tries raw bytes, and also a header under true checksums, which mutation alone would never find.
func FuzzOpen(f *testing.F) {
	f.Add("", sample(f))
	f.Add(honestFields, make([]byte, 8))
	for _, fields := range falseFields {
		f.Add(fields, make([]byte, 8))
	}
	f.Fuzz(func(t *testing.T, fields string, data []byte) {
		for _, file := range [][]byte{data, forgeFields(fields, data)} {
			opened, err := open(file)
			if err != nil {
				wantFormatError(t, err, "model file")
				continue
			}
			total := int(opened.header.size)
			for name := range opened.header.entries {
				total += sizeAs[uint8](opened, name) + sizeAs[int32](opened, name) + sizeAs[int64](opened, name) +
					sizeAs[float32](opened, name) + sizeAs[float64](opened, name)
			}
			if total != len(file) {
				t.Errorf("header and tensors make %d bytes of %d", total, len(file))
			}
		}
	})
}

// sizeAs returns the bytes that Read gives, which are none for the wrong type.
func sizeAs[T Element](f *File, name string) int {
	data, _, _ := Read[T](f, name)
	return len(bytesOf(data))
}
