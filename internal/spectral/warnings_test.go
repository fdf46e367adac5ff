package spectral

import (
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair/internal/fault"
)

func TestInexactNodesAreNamed(t *testing.T) {
	var notes fault.Notes
	s := &Solution{Nodes: NewNodes([]string{"a", "b", "c"})}
	s.NoteInexact(&notes, "items")
	s.inexact = []int{0, 2}
	s.NoteInexact(&notes, "items")
	if len(notes) != 1 || !strings.Contains(notes[0], `inexact: 2 ("a", "c")`) {
		t.Errorf("got the notes %q", notes)
	}
}
