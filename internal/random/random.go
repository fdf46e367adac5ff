// Package random gives random streams keyed by seed, purpose and position, so that
// what one part of the program draws never depends on what another drew before.
package random

import (
	"hash/fnv"
	"math/rand/v2"
)

// Key names a family of streams.
type Key uint64

// NewKey returns the key for one purpose under the user's seed.
func NewKey(seed uint64, purpose string) Key {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(purpose)) // a hash never fails to write
	return Key(hash.Sum64()).At(seed)
}

// At returns the key of the family's i-th member: an item, a chunk or a step.
// A key's bits are themselves uniform, and serve where one draw is enough.
func (k Key) At(i uint64) Key {
	// The output function of SplitMix64.
	z := uint64(k) + (i+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return Key(z ^ z>>31)
}

// Stream returns a generator that depends on the key alone.
func (k Key) Stream() *rand.Rand {
	return rand.New(rand.NewPCG(uint64(k.At(0)), uint64(k.At(1))))
}
