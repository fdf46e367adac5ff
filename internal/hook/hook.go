// Package hook is what the command line and the library tell each other under MPI, beside
// the ranks themselves. None of it belongs in the public API.
package hook

import (
	"context"

	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/subspace"
)

// Embedding goes with the context of a call of Embed.
type Embedding struct {
	Checkpoint *subspace.Checkpoint // nil for none; Embed sets its Problem
	// SentPerProduct is set to the bytes that this rank sent in one product with a panel.
	SentPerProduct int64
}

type embeddingKey struct{}

// WithEmbedding returns a context that carries e.
func WithEmbedding(ctx context.Context, e *Embedding) context.Context {
	return context.WithValue(ctx, embeddingKey{}, e)
}

// EmbeddingOf returns what the context carries, or else a blank.
func EmbeddingOf(ctx context.Context) *Embedding {
	if e, ok := ctx.Value(embeddingKey{}).(*Embedding); ok {
		return e
	}
	return &Embedding{}
}

// LoadShare reads a rank's share of a model file, for Certify and Ask. Package eigenpair sets
// it. The model is an *eigenpair.Model, which cannot be named from here.
var LoadShare func(w *ranks.World, path string) (model any, err error)
