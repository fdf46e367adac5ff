// Package eigenpair makes embeddings from "these two things go together", classifiers
// from a few labels, and certificates of how wrong a classifier can be.
//
// [Embed] computes the exact minimiser of the spectral contrastive loss (HaoChen, Wei,
// Gaidon and Ma, 2021) and returns a [Model], whose methods do the rest. Inputs are
// plain values; package dataset reads them from files.
//
// The zero value of every options type is its defaults. Unusable input is an
// [*InputError]. Nothing is printed: remarks come back as notes. Work is spread over
// GOMAXPROCS threads, and results do not depend on their number.
package eigenpair
