package grid

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

const (
	// StandardStream is the path of standard input or output.
	StandardStream = "-"
	// BlockBytes is how much is read at a time.
	BlockBytes = 256 << 10
)

// A Source is an open input, with what every reader needs to report on it.
type Source struct {
	Options
	Ctx     context.Context
	Name    string
	Purpose Purpose

	In      *bufio.Reader // the content, decompressed; nil for a folder
	File    *os.File      // holds exactly the content; nil for a compressed file or a pipe
	Folder  *Folder       // nil for a file
	Size    int64         // in bytes as stored, or 0 if that is not known
	Portion Portion
	Found   Dialect // as far as the reading has come
	// OfFeatures means that the file has the features of a graph. A sparse matrix then gives its entries.
	OfFeatures bool
	// MayBeCounts lets the rows of a table stay sparse; see [Source.TakesAsCounts].
	MayBeCounts bool
	// Unordered is nil, or says why the rows have no one order, and so cannot go by their positions.
	Unordered error

	done          int64   // the stored bytes read so far
	held, checked float64 // the bytes of memory that the result takes: now, and at the last check
	cleanups      []func()
}

// NewSource returns the input at path, not yet open.
func NewSource(ctx context.Context, path string, p Purpose, opts Options) *Source {
	return &Source{Options: opts, Ctx: ctx, Name: path, Purpose: p}
}

// Open opens the file, or lists the folder. Close the source afterwards, even if that fails.
func (s *Source) Open() error {
	path := s.Name
	if err := s.Ctx.Err(); err != nil {
		return err
	}
	if path == StandardStream {
		s.Name = "standard input"
		return s.start(s.interruptible(os.Stdin))
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	s.OnClose(func() { _ = file.Close() })
	info, err := file.Stat()
	switch {
	case err != nil:
		return err
	case info.IsDir():
		s.Folder = &Folder{}
		return s.list(".", []fs.FileInfo{info})
	case !info.Mode().IsRegular():
		return s.start(s.interruptible(file))
	}
	s.File, s.Size = file, info.Size()
	return s.start(file)
}

// start makes stored the content of s.
func (s *Source) start(stored io.Reader) error {
	s.In = bufio.NewReaderSize(meter{stored, s}, BlockBytes/4)
	if err := s.decompress(); err != nil {
		return err
	}
	s.inheritEncoding()
	return nil
}

// interruptible returns a reader of pipe that stops waiting when the context ends.
func (s *Source) interruptible(pipe io.Reader) io.Reader {
	r, w := io.Pipe()
	go func() {
		_, err := io.Copy(w, pipe)
		w.CloseWithError(err)
	}()
	hangUp := func() { _ = r.Close() }
	stop := context.AfterFunc(s.Ctx, hangUp)
	s.OnClose(func() { stop(); hangUp() })
	return r
}

// OnClose adds a step to Close.
func (s *Source) OnClose(cleanup func()) { s.cleanups = append(s.cleanups, cleanup) }

// Close frees what the source holds.
func (s *Source) Close() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

// A meter reports the progress of a source as it is read.
type meter struct {
	stored io.Reader
	source *Source
}

func (m meter) Read(p []byte) (int, error) {
	n, err := m.stored.Read(p)
	for !m.source.Whole() && err == nil && n < len(p) { // sift needs all ranks to advance by the same steps
		var more int
		more, err = m.stored.Read(p[n:])
		n += more
	}
	if cancelled := m.source.Advance(m.source.done + int64(n)); cancelled != nil {
		return n, cancelled
	}
	return n, err
}

// Advance records that done bytes have been read, and returns the context's error.
func (s *Source) Advance(done int64) error {
	s.done = done
	if s.Progress != nil {
		s.Progress("reading", s.done, s.Size)
	}
	return s.Ctx.Err()
}

// Fraction returns the part of the file read so far, or a half if that is not known.
func (s *Source) Fraction() float64 {
	if s.Size == 0 || s.done == 0 {
		return 0.5
	}
	return float64(s.done) / float64(s.Size)
}

// StartsWith reports whether the content starts with these bytes.
func (s *Source) StartsWith(magic string) bool {
	if s.In == nil {
		return false
	}
	head, _ := s.In.Peek(len(magic)) // a failure comes again at the next read
	return string(head) == magic
}

// Notef tells the user something about this file.
func (s *Source) Notef(format string, args ...any) {
	if s.Note != nil {
		s.Note(s.Name + ": " + fmt.Sprintf(format, args...))
	}
}

// FaultAt returns bad input at a line, or in the whole file if line is 0. An argument for %w becomes its cause.
func (s *Source) FaultAt(line int, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	return &eigenpair.InputError{File: s.Name, Line: line, Reason: err.Error(), Err: errors.Unwrap(err)}
}

// Blame turns any error but the context's into bad input in this file.
func (s *Source) Blame(err error) error {
	if s.Ctx.Err() != nil {
		return s.Ctx.Err()
	}
	if _, ok := errors.AsType[*eigenpair.InputError](err); ok || errors.Is(err, ranks.ErrElsewhere) {
		return err
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return s.FaultAt(0, "cannot be read: %w", failure.Err)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return &eigenpair.InputError{File: s.Name, Reason: "the file is cut short", Err: err}
	}
	return s.FaultAt(0, "%w", err)
}

// Skip moves on to an offset of the file. Progress then counts the bytes from there up to end.
func (s *Source) Skip(offset, end int64) {
	s.In.Reset(meter{io.NewSectionReader(s.File, offset, s.Size-offset), s})
	s.done = 0
	s.Size = end - offset
}
