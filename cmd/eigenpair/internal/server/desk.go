package server

import (
	"cmp"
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
)

const (
	shownRecent   = 5
	shownSuspects = 20
)

// A desk is the work of labelling. For the file NAME.csv, all that must outlast the server is in three files:
//
//	NAME.csv        the labels that the classifier learns from
//	NAME.check.csv  the check sample of a promise, which it never learns from
//	NAME.page.json  the memo
type desk struct {
	server   *Server
	memoPath string
	wake     chan struct{} // tells work that the labels or the model have changed

	lock           sync.Mutex
	labels, checks *store
	memo           memo
	fit            *fit // the latest, which may be of earlier labels; nil before the first
	curve          []curvePoint
	judged         *judgement // of the promise
}

// A memo is the rest of what the user has decided.
type memo struct {
	Skipped []string `json:"skipped"` // not to be suggested again
	Kept    []string `json:"kept"`    // looked at again, and so not suspect
	Samples int      `json:"samples"` // the check samples that have been drawn
	Promise *promise `json:"promise"`
}

func openDesk(s *Server) (d *desk, err error) {
	path := s.options.Labels
	stem := strings.TrimSuffix(path, filepath.Ext(path))
	d = &desk{server: s, memoPath: stem + ".page.json", wake: make(chan struct{}, 1)}
	if d.labels, err = openStore(path); err != nil {
		return nil, err
	}
	if d.checks, err = openStore(stem + ".check" + filepath.Ext(path)); err != nil {
		return nil, err
	}
	m := s.current.Load()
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
	if err := errors.Join(d.labels.refresh(), d.checks.refresh()); err != nil {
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

// An answer gives a thing its class. An empty class takes that back.
type answer struct {
	ID    string `json:"id"`
	Class string `json:"class"`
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
	return label, checkNewClass(label.Class, classes)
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

type deskState struct {
	File     string        `json:"file"`
	Version  string        `json:"version"` // changes with the labels and the predictions
	Busy     bool          `json:"busy"`    // the state is about to change
	Labelled int           `json:"labelled"`
	Classes  []classState  `json:"classes"`
	Predicts bool          `json:"predicts"`
	Problem  string        `json:"problem"` // why there is no classifier, or no suggestion
	Next     *card         `json:"next"`
	Recent   []card        `json:"recent"`
	Suspects []card        `json:"suspects"`
	Curve    []curvePoint  `json:"curve"`
	Promise  *promiseState `json:"promise"`
}

type classState struct {
	Name  string  `json:"name"`
	Size  int     `json:"size"`  // of the labels or, during a promise, of the check sample's
	Share float64 `json:"share"` // of the predictions
}

// view hides the predictions while a check sample is being labelled.
func (d *desk) view(m *snapshot) view {
	v := view{snapshot: m, classOf: d.labels.classOf}
	if p := d.memo.Promise; d.fit != nil && d.fit.snapshot == m && (p == nil || p.Revealed) {
		v.predictions = d.fit.predictions
	}
	return v
}

func (d *desk) state(m *snapshot) *deskState {
	v := d.view(m)
	f := d.fit
	if f == nil || f.snapshot != m {
		f = &fit{}
	}
	known := m.known(d.labels.labels)
	state := &deskState{
		File:     filepath.Base(d.labels.path),
		Version:  fmt.Sprint(m.name, d.labels.version, f.version, v.predictions != nil),
		Busy:     !d.fitIsOf(m),
		Labelled: len(known),
		Classes:  d.classStates(m, f),
		Predicts: v.predictions != nil,
		Problem:  cmp.Or(f.noClassifier, f.noSuggestion),
		Recent:   []card{},
		Suspects: []card{},
		Curve:    append([]curvePoint{}, d.curve...),
	}
	if d.memo.Promise != nil {
		state.Promise = d.promiseState(v)
		state.Busy = state.Busy || state.Promise.isBeingJudged()
		return state
	}
	if queue := d.queue(f); len(queue) > 0 {
		state.Next = new(v.whole(m.shown.side, queue[0]))
	}
	for _, label := range slices.Backward(known[max(0, len(known)-shownRecent):]) {
		state.Recent = append(state.Recent, v.whole(m.shown.side, label.ID))
	}
	for _, suspect := range f.suspects {
		stands := v.classOf[suspect.ID] == suspect.Label && !slices.Contains(d.memo.Kept, suspect.ID)
		if stands && len(state.Suspects) < shownSuspects {
			c := v.whole(m.shown.side, suspect.ID)
			c.Suggested, c.Score = suspect.Suggested, new(float32(suspect.Score))
			state.Suspects = append(state.Suspects, c)
		}
	}
	return state
}

// classStates also lists the classes of a classifier that the model file has.
func (d *desk) classStates(m *snapshot, f *fit) []classState {
	all, counted := d.labels.labels, d.labels.labels
	if d.memo.Promise != nil {
		all, counted = slices.Concat(all, d.checks.labels), d.checks.labels
	}
	var saved []eigenpair.Label
	if probe := m.about.Probe; probe != nil && probe.On == m.shown.side {
		for _, class := range probe.Classes {
			saved = append(saved, eigenpair.Label{Class: class})
		}
	}
	sizes := map[string]int{}
	for _, label := range counted {
		sizes[label.Class]++
	}
	states := []classState{}
	for _, name := range classesOf(all, saved) {
		states = append(states, classState{name, sizes[name], f.shares[name]})
	}
	return states
}
