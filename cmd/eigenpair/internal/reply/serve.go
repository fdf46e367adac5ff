package reply

import (
	"time"

	"github.com/eigenpair/eigenpair"
)

// Serve is what serve prints once it answers.
type Serve struct {
	URL string `json:"url"`
}

// Health is the server's reply to a supervisor.
type Health struct {
	Loaded time.Time `json:"loaded"` // when the model that answers was read
	Stale  bool      `json:"stale"`  // the file has changed since, and cannot be loaded
}

// Error is the server's reply to a request that fails.
type Error struct {
	Error string `json:"error"`
}

// Placed is the server's reply to apply: that of the command, with what the command writes to its file.
type Placed struct {
	*Apply
	Output *string       `json:"output"` // hides the field of that name, to be null
	Things []PlacedThing `json:"things"`
	Notes  []string      `json:"notes"`
}

// PlacedThing is one new thing. What the model has no classifier or no guarantee for is null.
type PlacedThing struct {
	ID         string    `json:"id"`
	Vector     []float32 `json:"vector"`
	Label      *string   `json:"label"`
	Confidence *float32  `json:"confidence"`
	Accepted   *bool     `json:"accepted"`
}

// NewPlaced returns the reply about new things.
func NewPlaced(applied *eigenpair.Applied) *Placed {
	placed := &Placed{Apply: NewApply(applied, ""), Notes: append([]string{}, applied.Notes...)}
	vectors := applied.Vectors
	for i, id := range vectors.IDs {
		thing := PlacedThing{ID: id, Vector: vectors.Row(i)}
		if vectors.Labels != nil {
			thing.Label, thing.Confidence = &vectors.Labels[i], &vectors.Confidences[i]
		}
		if vectors.Accepted != nil {
			thing.Accepted = &vectors.Accepted[i]
		}
		placed.Things = append(placed.Things, thing)
	}
	return placed
}
