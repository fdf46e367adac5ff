package dataset

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

const (
	standardStream = "-"
	gzipMagic      = "\x1f\x8b"
	blockBytes     = 256 << 10 // read at a time
)

// A source is an open input, with what every reader needs to report on it.
type source struct {
	Options
	ctx     context.Context
	name    string
	purpose purpose

	in         *bufio.Reader // the content, decompressed; nil for a folder
	file       *os.File      // holds exactly the content; nil for gzip and pipes
	gzipped    bool
	done, size int64 // bytes as stored; size is 0 when unknown
	cleanups   []func()
	portion    portion
}

// read opens path as a grid and returns what build makes of it. Under MPI, that is a
// rank's portion of pairs, groups or labels.
func read[T any](ctx context.Context, path string, opts Options, p purpose, build func(*grid) (T, error)) (T, error) {
	if w := opts.Job.World(); w != nil && p.divides() {
		return readPortion(ctx, w, path, opts, p, build)
	}
	var none T
	s := &source{Options: opts, ctx: ctx, name: path, purpose: p}
	defer s.close()
	g, err := s.openGrid()
	if err != nil {
		return none, s.blame(err)
	}
	result, err := build(g)
	if err != nil {
		return none, s.blame(err)
	}
	return result, nil
}

func (s *source) openGrid() (*grid, error) {
	if err := s.open(s.name); err != nil {
		return nil, err
	}
	return openGrid(s)
}

func (s *source) open(path string) error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	if path == standardStream {
		s.name = "standard input"
		return s.start(s.interruptible(os.Stdin))
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	s.onClose(func() { _ = file.Close() })
	info, err := file.Stat()
	switch {
	case err != nil || info.IsDir():
		return err
	case !info.Mode().IsRegular():
		return s.start(s.interruptible(file))
	}
	s.file, s.size = file, info.Size()
	return s.start(file)
}

// start makes stored the content of s, decompressing it if need be.
func (s *source) start(stored io.Reader) error {
	s.in = bufio.NewReaderSize(meter{stored, s}, blockBytes/4)
	if !s.startsWith(gzipMagic) {
		return nil
	}
	content, err := gzip.NewReader(s.in)
	if err != nil {
		return err
	}
	s.in, s.file, s.gzipped = bufio.NewReaderSize(content, blockBytes/4), nil, true
	return nil
}

// interruptible returns a reader of pipe that stops waiting when the context ends.
func (s *source) interruptible(pipe io.Reader) io.Reader {
	r, w := io.Pipe()
	go func() {
		_, err := io.Copy(w, pipe)
		w.CloseWithError(err)
	}()
	hangUp := func() { _ = r.Close() }
	stop := context.AfterFunc(s.ctx, hangUp)
	s.onClose(func() { stop(); hangUp() })
	return r
}

func (s *source) onClose(cleanup func()) { s.cleanups = append(s.cleanups, cleanup) }

func (s *source) close() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

// A meter reports the progress of a source as it is read.
type meter struct {
	stored io.Reader
	source *source
}

func (m meter) Read(p []byte) (int, error) {
	n, err := m.stored.Read(p)
	for !m.source.whole() && err == nil && n < len(p) { // sift needs all ranks to advance by the same steps
		var more int
		more, err = m.stored.Read(p[n:])
		n += more
	}
	if cancelled := m.source.advance(m.source.done + int64(n)); cancelled != nil {
		return n, cancelled
	}
	return n, err
}

// advance records that done bytes have been read, and returns the context's error.
func (s *source) advance(done int64) error {
	s.done = done
	if s.Progress != nil {
		s.Progress("reading", s.done, s.size)
	}
	return s.ctx.Err()
}

// share returns the part of the file read so far, or a half if that is not known.
func (s *source) share() float64 {
	if s.size == 0 || s.done == 0 {
		return 0.5
	}
	return float64(s.done) / float64(s.size)
}

// grow makes room for more values in a slice that holds the given share of a file.
// It aims at the final length in steps of at most eight times, the last the largest,
// which saves most of the copies that append would make.
func grow[T any](values []T, more int, share float64) []T {
	need := len(values) + more
	if need <= cap(values) {
		return values
	}
	factor := 1.03 / share
	for factor > 8 {
		factor /= 8
	}
	return append(make([]T, 0, int(float64(need)*max(factor, 1.1))), values...)
}

func (s *source) startsWith(magic string) bool {
	head, _ := s.in.Peek(len(magic)) // a failure comes again at the next read
	return string(head) == magic
}

// extension returns that of the file's name in lower case, looking past .gz.
func (s *source) extension() string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(s.name), ".gz"))
}

func (s *source) notef(format string, args ...any) {
	if s.Note != nil {
		s.Note(s.name + ": " + fmt.Sprintf(format, args...))
	}
}

// faultAt returns bad input at a line, or in the whole file if line is 0.
func (s *source) faultAt(line int, format string, args ...any) error {
	return &eigenpair.InputError{File: s.name, Line: line, Reason: fmt.Sprintf(format, args...)}
}

// blame turns any error but the context's into bad input in this file.
func (s *source) blame(err error) error {
	if s.ctx.Err() != nil {
		return s.ctx.Err()
	}
	if _, ok := errors.AsType[*eigenpair.InputError](err); ok || errors.Is(err, ranks.ErrElsewhere) {
		return err
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return s.faultAt(0, "cannot be read: %v", failure.Err)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return s.faultAt(0, "the file is cut short")
	}
	return s.faultAt(0, "%v", err)
}
