// Package dataset reads users' files into the inputs of package eigenpair, and
// writes vectors for other tools.
//
// Every reader takes every format, plain or compressed, and tells them apart by content. The path
// "-" is standard input. A file that is missing, unreadable, malformed or ambiguous gives an
// [*eigenpair.InputError]. The formats, rules and limits are in docs/input.md and docs/formats.md.
package dataset
