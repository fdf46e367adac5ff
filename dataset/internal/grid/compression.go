package grid

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"encoding/binary"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// compressions has the start of each kind of compressed file, and its decoder.
var compressions = []struct {
	starts []string
	open   func(io.Reader) (io.Reader, error)
}{
	{[]string{"\x1f\x8b"}, func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }},
	{ // the second is the frame that pzstd puts first
		[]string{"\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"},
		func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
	},
	{bzip2Starts(), func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }},
}

// bzip2Starts returns the header of each block size, with the mark of the first block.
func bzip2Starts() (starts []string) {
	for _, level := range "123456789" {
		starts = append(starts, "BZh"+string(level)+"1AY&SY")
	}
	return starts
}

// decompress makes the content that of the archive, if it is one.
func (s *Source) decompress() error {
	for _, c := range compressions {
		if CountFunc(c.starts, s.StartsWith) == 0 {
			continue
		}
		content, err := c.open(s.In)
		if err != nil {
			return err
		}
		s.In = bufio.NewReaderSize(content, BlockBytes/4)
		s.File = nil
		break
	}
	return nil
}

var compressedName = regexp.MustCompile(`(?i)\.(gz|zstd?|bz2)$`)

// Uncompressed returns a file's name without the extension of its compression.
func Uncompressed(name string) string { return compressedName.ReplaceAllString(name, "") }

// Extension returns that of the file's name in lower case, looking past that of its compression.
func (s *Source) Extension() string { return filepath.Ext(strings.ToLower(Uncompressed(s.Name))) }

// RandomAccess returns the content of a format whose index is at its end. A compressed file or a pipe
// is read into memory.
func (s *Source) RandomAccess() (*io.SectionReader, error) {
	if s.File != nil {
		return io.NewSectionReader(s.File, 0, s.Size), nil
	}
	content, err := s.ReadAll(s.In)
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), err
}

// ReadAll returns all that r holds, unless that is too much for the memory.
func (s *Source) ReadAll(r io.Reader) ([]byte, error) {
	var content bytes.Buffer
	for {
		n, err := io.CopyN(&content, r, BlockBytes)
		if err != nil {
			return content.Bytes(), UnlessEOF(err)
		}
		if err := s.Hold(2 * int(n)); err != nil { // a buffer doubles
			return nil, err
		}
	}
}

// Replace makes the content that of a member of an archive, which has the given size.
func (s *Source) Replace(member io.Reader, size int64) {
	s.In = bufio.NewReaderSize(meter{member, s}, BlockBytes/4)
	s.File = nil
	s.done = 0
	s.Size = size
}

// Replay is [Source.Advance] for a cursor that has read the whole file, and is now at this row of so many.
func (s *Source) Replay(row, rows int) error {
	const steps = 1024
	if (row-1)%(rows/steps+1) != 0 {
		return nil
	}
	return s.Advance(int64(float64(s.Size) * float64(row) / float64(rows)))
}

// FirstZipMember returns the name of the first file in a zip archive, or the empty string if this is none.
func (s *Source) FirstZipMember() string {
	const nameLengthAt, nameAt = 26, 30
	if !s.StartsWith("PK\x03\x04") {
		return ""
	}
	head, _ := s.In.Peek(s.In.Size()) // a failure comes again at the next read
	if len(head) < nameAt {
		return ""
	}
	end := nameAt + int(binary.LittleEndian.Uint16(head[nameLengthAt:]))
	return string(head[nameAt:min(end, len(head))])
}
