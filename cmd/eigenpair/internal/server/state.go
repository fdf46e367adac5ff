package server

import (
	"path/filepath"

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
