package graph

import (
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// Scaled is a walk whose sums are divided by any positive numbers, in place of the degrees. It has no teleport.
// It is safe for concurrent use.
type Scaled struct{ packing *packing }

func scaledSide(divisors []float64) *side {
	return &side{weight: divisors, owners: ranks.Even(nil, len(divisors))}
}

func scaledHop(to, from *side, entries Entries) *hop {
	return &hop{to: to, from: from, unit: 1, rows: sortByRow(len(to.weight), entries)}
}

// ScaledPairs returns M = D⁻¹W. The links list each pair in both directions.
func ScaledPairs(links Entries, divisors []float64) *Scaled {
	items := scaledSide(divisors)
	return &Scaled{newGraph(scaledHop(items, items, links)).packed()}
}

// ScaledGroups returns M = D⁻¹RᵀP⁻¹R on the items, where R has a row for each group.
func ScaledGroups(members Entries, groupDivisors, itemDivisors []float64) *Scaled {
	groups, items := scaledSide(groupDivisors), scaledSide(itemDivisors)
	g := newDuals(scaledHop(groups, items, members), scaledHop(items, groups, members.Transposed()))
	return &Scaled{g.packed()}
}

// Rows returns the row of a Stepper's panel that holds each item.
func (s *Scaled) Rows() []int32 { return s.packing.hops[0].from.place }

// Order returns the item in each row of a Stepper's panel.
func (s *Scaled) Order() []int32 { return s.packing.hops[0].from.order }

// A Stepper holds 16 functions on the items, for one goroutine.
type Stepper struct{ walker *walker }

// NewStepper returns one whose functions are zero.
func (s *Scaled) NewStepper() *Stepper { return &Stepper{s.packing.newWalker(kernel.Lanes)} }

// Panel returns the functions, which the caller may change. It is valid until the next Step.
func (s *Stepper) Panel() kernel.Panel { return s.walker.current.Panel }

// Step replaces the functions f by M·f.
func (s *Stepper) Step() { s.walker.step(blend{gain: 1}) }

// GroupRows is Rows for the groups of [ScaledGroups].
func (s *Scaled) GroupRows() []int32 { return s.packing.hops[1].from.place }

// Groups returns 16 functions on the groups of [ScaledGroups], for the caller to set.
func (s *Stepper) Groups() kernel.Panel { return s.walker.middle.Panel }

// StepFromGroups is the second half of a step. It sets the functions on the items to D⁻¹Rᵀ times those on the groups.
func (s *Stepper) StepFromGroups() {
	w := s.walker
	w.hops[1].run(w.current, w.current, w.middle, blend{gain: 1})
}
