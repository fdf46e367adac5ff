package server

import (
	"strings"
	"unicode/utf8"

	"github.com/eigenpair/eigenpair"
)

// The most that a card shows of a caption.
const (
	mostCells   = 300
	mostLetters = 20_000
	lineLetters = 200
)

// A card is one thing as the page shows it.
type card struct {
	ID      string         `json:"id"`
	Side    eigenpair.Side `json:"side"`
	At      int            `json:"at"` // its place among the map's points, or −1 for the other side
	Line    string         `json:"line,omitempty"`
	Cells   []cell         `json:"cells,omitempty"` // only on a whole card
	Picture bool           `json:"picture,omitempty"`

	Label      string  `json:"label,omitempty"`
	Prediction string  `json:"prediction,omitempty"`
	Confidence float32 `json:"confidence"`
	Cluster    string  `json:"cluster,omitempty"`

	Score     *float32 `json:"score,omitempty"`     // of a neighbour, a recommendation or a suspect label
	Because   []string `json:"because,omitempty"`   // of a recommendation
	Suggested string   `json:"suggested,omitempty"` // in place of a suspect label
}

type cell struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// A view is a model's things with what may be shown of their classes. Nothing in it changes.
type view struct {
	*snapshot
	classOf     map[string]string
	predictions []eigenpair.Prediction // in the model's order; nil if there are none, or they are hidden
}

func (s *Server) view(r *request) view {
	if s.desk == nil {
		return view{snapshot: r.snapshot}
	}
	s.desk.lock.Lock()
	defer s.desk.lock.Unlock()
	return s.desk.view(r.snapshot)
}

// brief returns a card for a list.
func (v view) brief(side eigenpair.Side, id string) card {
	c := card{ID: id, Side: side, At: -1}
	at, known := v.shown.find(id)
	if side != v.shown.side || !known {
		return c
	}
	c.At, c.Picture, c.Label = at, v.Pictures != nil, v.classOf[id]
	if v.Captions != nil {
		c.Line = clip(strings.Join(v.Captions.Cells[id], " · "), lineLetters)
	}
	if v.predictions != nil {
		c.Prediction, c.Confidence = v.predictions[at].Label, v.predictions[at].Confidence
	}
	return c
}

// whole returns a card with the thing's text or cells.
func (v view) whole(side eigenpair.Side, id string) card {
	c := v.brief(side, id)
	if c.At < 0 || v.Captions == nil {
		return c
	}
	texts := v.Captions.Cells[id]
	texts = texts[:min(len(texts), mostCells)]
	for i, text := range texts {
		c.Cells = append(c.Cells, cell{v.Captions.Names[i], clip(text, max(lineLetters, mostLetters/len(texts)))})
	}
	return c
}

// wholes returns the cards of up to some of the page's own things.
func (v view) wholes(ids []string, most int) []card {
	cards := []card{}
	for _, id := range ids[:min(len(ids), most)] {
		cards = append(cards, v.whole(v.shown.side, id))
	}
	return cards
}

func clip(text string, most int) string {
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return string([]rune(text)[:most-1]) + "…"
}
