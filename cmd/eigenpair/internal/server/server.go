// Package server answers HTTP requests about one model. It has two faces: an API under /v1 that gives the JSON of the
// commands, and a page to explore and label the model's things, whose routes are under /ui.
package server

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/fault"
)

// The limits that docs/commands.md states.
const (
	maxBody     = 16 << 20
	maxHeader   = 64 << 10
	maxN        = 1000
	maxIDs      = 100
	maxThings   = 1000
	maxPixels   = 50_000_000
	requestTime = 30 * time.Second
	minToken    = 16
)

//go:embed openapi.json page
var files embed.FS

// Options are the settings of a server.
type Options struct {
	Model  string          // the path of the model file, which is watched
	Labels string          // the path of the file that keeps the page's labels; empty for no labelling
	On     eigenpair.Side  // the side that the page shows, and that similar takes by default
	Layer  eigenpair.Layer // of a trained model; empty for its own
	Token  string          // which requests for data must bear; empty for none
	Seed   uint64

	// Describe reads what shows a model's things to people. It is called for each model that is loaded.
	Describe func(model *eigenpair.Model) (Data, error)
	// Spell writes the library's options in a message as the command line's flags.
	Spell func(message string) string
	// Note tells the person who runs the server something. Calls of Note and Describe do not overlap.
	Note func(message string)
}

// Data shows a model's things to people. Either part may be nil.
type Data struct {
	Captions *dataset.Captions
	Pictures Pictures
}

// A Server answers about one model file.
type Server struct {
	options Options
	life    context.Context // of all work in the background
	end     context.CancelFunc
	workers sync.WaitGroup
	noting  sync.Mutex

	uploads chan struct{} // has a place for each request of apply that may be in memory

	firstStatus fs.FileInfo // of the model file, before it was first loaded
	current     atomic.Pointer[snapshot]
	stale       atomic.Bool // the model file has changed, and cannot be loaded
	desk        *desk       // nil without a file of labels
}

// New loads the model, and starts the work that its first requests would wait for.
func New(options Options) (*Server, error) {
	const uploads = 8
	s := &Server{options: options, uploads: make(chan struct{}, uploads)}
	s.life, s.end = context.WithCancel(context.Background())
	if err := s.start(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) start() error {
	s.firstStatus = statusOf(s.options.Model)
	first, err := s.load()
	if err != nil {
		return err
	}
	if first.Data, err = s.options.Describe(first.model); err != nil {
		return err
	}
	s.current.Store(first)
	if s.options.Labels != "" {
		if s.desk, err = openDesk(s); err != nil {
			return err
		}
		s.workers.Go(s.desk.work)
	}
	first.warm()
	return nil
}

// Close stops the work in the background.
func (s *Server) Close() {
	s.end()
	s.workers.Wait()
}

func (s *Server) note(message string) {
	s.noting.Lock()
	defer s.noting.Unlock()
	s.options.Note(message)
}

// Serve watches the model file and answers on a listener until ctx ends. It then finishes the requests under way.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	s.workers.Go(func() { s.watch(s.firstStatus) })
	inner := &http.Server{
		Handler:           s.guard(s.newMux()),
		MaxHeaderBytes:    maxHeader,
		ReadHeaderTimeout: requestTime / 3,
		ReadTimeout:       requestTime,
		WriteTimeout:      2 * requestTime,
		IdleTimeout:       4 * requestTime,
		ErrorLog:          log.New(noteWriter{s}, "", 0),
	}
	failed := make(chan error, 1)
	go func() { failed <- inner.Serve(listener) }()
	select {
	case err := <-failed:
		return errors.Join(err, inner.Close())
	case <-ctx.Done():
		return inner.Shutdown(context.Background()) // the timeouts bound this
	}
}

// A noteWriter makes notes of what package http logs.
type noteWriter struct{ *Server }

func (w noteWriter) Write(line []byte) (int, error) {
	w.note(strings.TrimSpace(string(line)))
	return len(line), nil
}

// Address resolves HOST:PORT. It refuses one that other machines can reach, unless there is a token.
func Address(hostPort, token string) (*net.TCPAddr, error) {
	address, err := net.ResolveTCPAddr("tcp", hostPort)
	switch {
	case err != nil:
		return nil, fault.Errorf("`Listen` takes HOST:PORT, such as 127.0.0.1:8080: %w", err)
	case token != "" && len(token) < minToken:
		return nil, fault.Errorf("EIGENPAIR_TOKEN has %d characters; it needs at least %d", len(token), minToken)
	case token == "" && !address.IP.IsLoopback():
		return nil, fault.Errorf("other machines could reach %q, so it needs a token: put a secret of at least %d "+
			"characters in EIGENPAIR_TOKEN, or listen on 127.0.0.1", hostPort, minToken)
	}
	return address, nil
}
