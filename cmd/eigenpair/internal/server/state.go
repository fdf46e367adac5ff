package server

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/eigenpair/eigenpair"
)

// pageState is all that the page polls for. Each change is answered with it too.
type pageState struct {
	Model modelState `json:"model"`
	Desk  *deskState `json:"desk"` // nil without a file of labels
}

type modelState struct {
	File       string         `json:"file"`
	Name       string         `json:"name"`
	Version    string         `json:"version"`
	Stale      bool           `json:"stale"`
	Side       eigenpair.Side `json:"side"`
	Count      int            `json:"count"`
	Noun       string         `json:"noun"`      // a plural
	OtherNoun  string         `json:"otherNoun"` // empty if the model has one side
	Captions   bool           `json:"captions"`
	Pictures   bool           `json:"pictures"`
	Recommends bool           `json:"recommends"`
}

// nouns has what each kind calls its items and its groups.
var nouns = map[eigenpair.Kind]map[eigenpair.Side]string{
	eigenpair.KindText:    {eigenpair.SideItems: "words", eigenpair.SideGroups: "messages"},
	eigenpair.KindBaskets: {eigenpair.SideGroups: "baskets"},
	eigenpair.KindCounts:  {eigenpair.SideItems: "features", eigenpair.SideGroups: "rows"},
	eigenpair.KindTable:   {eigenpair.SideItems: "rows", eigenpair.SideGroups: "rows"},
	eigenpair.KindImages:  {eigenpair.SideItems: "images", eigenpair.SideGroups: "images"},
}

func (m *snapshot) nounOf(c *catalogue) string {
	switch {
	case c == nil:
		return ""
	case m.Pictures != nil:
		return "images"
	case nouns[m.about.Kind][c.side] != "":
		return nouns[m.about.Kind][c.side]
	}
	return string(c.side)
}

func (s *Server) modelState(m *snapshot) modelState {
	return modelState{
		File:       shellWord(s.options.Model),
		Name:       filepath.Base(s.options.Model),
		Version:    m.name,
		Stale:      s.stale.Load(),
		Side:       m.shown.side,
		Count:      len(m.shown.ids),
		Noun:       m.nounOf(m.shown),
		OtherNoun:  m.nounOf(m.other),
		Captions:   m.Captions != nil,
		Pictures:   m.Pictures != nil,
		Recommends: m.hasBaskets() || m.about.Kind == eigenpair.KindPairs,
	}
}

func (s *Server) state(r *request) (any, error) {
	if s.desk == nil {
		return &pageState{Model: s.modelState(r.snapshot)}, nil
	}
	return s.desk.attend(r.snapshot, func() error { return nil })
}

type deskState struct {
	File     string        `json:"file"`
	Version  string        `json:"version"` // changes with the labels and the predictions
	Busy     bool          `json:"busy"`    // the state is about to change
	Labelled int           `json:"labelled"`
	Classes  []classState  `json:"classes"`
	Predicts bool          `json:"predicts"`
	Problem  string        `json:"problem"` // why there is no classifier, or no suggestion
	Loss     string        `json:"loss"`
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
		Loss:     d.loss,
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
