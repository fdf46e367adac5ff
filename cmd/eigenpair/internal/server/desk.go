package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/labels"
	"github.com/eigenpair/eigenpair/internal/words"
)

const (
	shownRecent   = 5
	shownSuspects = 20
)

// A desk is the work of labelling. For the file NAME.csv, all that must outlast the server is in these files:
//
//	NAME.csv        the labels that the classifier learns from
//	NAME.check.csv  the check sample of a promise, which it never learns from
//	NAME.page.json  the memo
//	NAME.lost.csv   labels that another program has taken out of the first two
type desk struct {
	server   *Server
	memoPath string
	lostPath string
	wake     chan struct{} // tells work that the labels or the model have changed

	lock           sync.Mutex
	labels, checks *store
	memo           memo
	loss           string // tells of the last labels that were rescued
	fit            *fit   // the latest, which may be of earlier labels; nil before the first
	curve          []curvePoint
	judged         *judgement // of the promise
}

// A memo is the rest of what the user has decided.
type memo struct {
	Skipped []string `json:"skipped"` // not to be suggested again
	Kept    []string `json:"kept"`    // looked at again, and so not suspect
	Promise *promise `json:"promise"`
}

func openDesk(s *Server) (d *desk, err error) {
	path := s.options.Labels
	stem := strings.TrimSuffix(path, filepath.Ext(path))
	d = &desk{server: s, memoPath: stem + ".page.json", lostPath: stem + ".lost.csv", wake: make(chan struct{}, 1)}
	m := s.current.Load()
	if m.about.ForApply {
		return nil, fault.Errorf("a model exported with `ForApply` has nothing to label: leave out `Labels`")
	}
	if d.labels, err = openStore(path); err != nil {
		return nil, err
	}
	if d.checks, err = openStore(stem + ".check" + filepath.Ext(path)); err != nil {
		return nil, err
	}
	if count := len(d.labels.labels); count > 0 && len(m.known(d.labels.labels)) == 0 {
		return nil, fault.Errorf("no id of %s, such as %q, is among the model's %s, which are %s",
			path, d.labels.labels[0].ID, m.shown.side, fault.Examples(m.shown.ids))
	}
	text, err := os.ReadFile(d.memoPath)
	if errors.Is(err, fs.ErrNotExist) {
		return d, nil
	}
	if err == nil && decode(text, &d.memo) != nil {
		return nil, fault.Errorf("%s is not as the page wrote it; move it away, which loses no label", d.memoPath)
	}
	return d, err
}

// remember puts a new memo on the disk.
func (d *desk) remember(next memo) error {
	err := writeDurably(d.memoPath, func(w io.Writer) error { return json.NewEncoder(w).Encode(next) })
	if err == nil {
		d.memo = next
	}
	return err
}

// atDesk makes a route of one of the desk's changes, whose argument is the request's JSON.
func atDesk[T any](s *Server, change func(d *desk, r *request, given T) error) func(*request) (any, error) {
	return func(r *request) (any, error) {
		if s.desk == nil {
			return nil, conflict("this server keeps no labels: start it with `Labels`")
		}
		var given T
		body, err := r.body()
		if err == nil {
			err = decode(body, &given)
		}
		if err != nil {
			return nil, err
		}
		return s.desk.attend(r.snapshot, func() error { return change(s.desk, r, given) })
	}
}

func conflict(format string, args ...any) error { return refuse(http.StatusConflict, format, args...) }

// attend makes a change to the files as they now stand, and returns the state after it.
func (d *desk) attend(m *snapshot, change func() error) (*pageState, error) {
	d.lock.Lock()
	defer d.lock.Unlock()
	if err := errors.Join(d.labels.refresh(d.rescue), d.checks.refresh(d.rescue)); err != nil {
		return nil, err
	}
	if err := change(); err != nil {
		return nil, err
	}
	state := d.state(m)
	if !d.fitIsOf(m) {
		select {
		case d.wake <- struct{}{}:
		default: // it has been told
		}
	}
	return &pageState{d.server.modelState(m), state}, nil
}

// rescue keeps labels that are gone from their file, as they are once an editor saves an earlier state of it.
func (d *desk) rescue(gone []eigenpair.Label) error {
	lost, err := openStore(d.lostPath)
	if err == nil {
		err = lost.put(gone...)
	}
	if err == nil {
		d.loss = fmt.Sprintf("another program has removed %s; in case that was a mistake, %s has a copy",
			words.Counted(len(gone), "labels"), d.lostPath)
		d.server.note(d.loss)
	}
	return err
}

// An answer gives a thing its class. An empty class takes that back.
type answer struct {
	ID    string `json:"id"`
	Class string `json:"class"`
	Was   string `json:"was"` // the class that the page showed
}

// follows refuses to replace a class that the user has not seen, such as one from another tab.
func (a answer) follows(present string) error {
	if present == a.Was || present == ident.Clean(a.Class) { // the latter if the page has sent it again
		return nil
	}
	return conflict("the label of %q has been changed elsewhere, to %q, and is left so", a.ID, present)
}

// vet returns an answer as a label, if the model has its id and a file can hold its class.
func (d *desk) vet(m *snapshot, given answer) (eigenpair.Label, error) {
	at, known := m.shown.find(given.ID)
	if !known {
		return eigenpair.Label{}, refuse(http.StatusNotFound, "the model has no %q", given.ID)
	}
	label := eigenpair.Label{ID: m.shown.ids[at], Class: ident.Clean(given.Class)}
	classes := classesOf(d.labels.labels, d.checks.labels)
	switch {
	case label.Class == "" || slices.Contains(classes, label.Class):
		return label, nil
	case len(classes) >= labels.MaxClasses:
		return label, fault.Limitf("there are %d classes, which is the limit", len(classes))
	}
	return label, d.labels.checkNewClass(label.Class, classes)
}

// classesOf lists them in order of first appearance.
func classesOf(lists ...[]eigenpair.Label) []string {
	var classes ident.Table
	for _, label := range slices.Concat(lists...) {
		classes.Add(label.Class)
	}
	return classes.IDs()
}

func (d *desk) label(r *request, given answer) error {
	if d.memo.Promise != nil {
		return conflict("the labels are frozen while there is a promise about their classifier")
	}
	label, err := d.vet(r.snapshot, given)
	if err == nil {
		err = given.follows(d.labels.classOf[label.ID])
	}
	switch {
	case err != nil:
		return err
	case label.Class == "":
		return d.labels.drop(label.ID)
	}
	return d.labels.put(label)
}

// A mark puts a thing on a list of the memo, or with Undo takes it off.
type mark struct {
	ID   string `json:"id"`
	Undo bool   `json:"undo"`
}

func (m mark) on(list []string) []string {
	list = slices.DeleteFunc(slices.Clone(list), func(id string) bool { return id == m.ID })
	if m.Undo {
		return list
	}
	return append(list, m.ID)
}

func (d *desk) skip(r *request, given mark) error {
	if _, err := d.vet(r.snapshot, answer{ID: given.ID}); err != nil {
		return err
	}
	next := d.memo
	next.Skipped = given.on(next.Skipped)
	return d.remember(next)
}

func (d *desk) keep(r *request, given mark) error {
	if _, err := d.vet(r.snapshot, answer{ID: given.ID}); err != nil {
		return err
	}
	next := d.memo
	next.Kept = given.on(next.Kept)
	return d.remember(next)
}
