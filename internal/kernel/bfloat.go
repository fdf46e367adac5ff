package kernel

import (
	"math"

	"golang.org/x/sys/cpu"
)

// A bfloat16 is the upper half of a float32. A pair of them takes the place of one float32,
// and the product of two pairs is upper·upper + lower·lower, summed in float32.

// HasBFloat16 reports whether the processor multiplies pairs in one instruction. Without it
// they give the same results several times more slowly than float32.
func HasBFloat16() bool { return cpu.X86.HasAVX512BF16 && active.neural.nativePairStrips != nil }

// PrefersBFloat16 reports whether pairs should beat float32. Intel's processors with AMX leave
// fast bfloat16 to that unit, which has no kernel here.
func PrefersBFloat16() bool { return HasBFloat16() && !cpu.X86.HasAMXBF16 }

// PairBFloat16 sets out to the pairs of low and high, each rounded to the nearest bfloat16, ties away
// from 0. The columns are a multiple of Lanes. Out may be low.
func PairBFloat16(out, low, high Block) {
	runs := low.Cols / Lanes
	active.neural.pairUp(out.first(low), low.first(low), high.first(low),
		out.gap(runs), low.gap(runs), high.gap(runs), low.Rows, runs)
}

func pairUpPlain(out, low, high *float32, outGap, lowGap, highGap, rows, runs int) {
	round := func(x float32) uint32 { return (math.Float32bits(x) + 0x8000) >> 16 }
	for i := range rows {
		for j := range runs {
			pairs, upper := runAt(out, outGap, runs, i, j), runAt(high, highGap, runs, i, j)
			for lane, lower := range runAt(low, lowGap, runs, i, j) {
				pairs[lane] = math.Float32frombits(round(upper[lane])<<16 | round(lower))
			}
		}
	}
}

func splitPair(pair float32) (lower, upper float32) {
	bits := math.Float32bits(pair)
	return math.Float32frombits(bits << 16), math.Float32frombits(bits &^ 0xffff)
}

var plainPairStrips = []strip{{Lanes, []patch{{1, pairPatchPlain}}}}

func pairPatchPlain(c, a, b *float32, row, terms *Offsets, fours, rest, keep int) {
	var sums Row
	for p := range 4*fours + rest {
		term := offset(terms, 8*p)
		aLower, aUpper := splitPair(*offset(a, 4*int(row.A+term.A)))
		for j, pair := range rowAt(b, 4*int(term.Other)) {
			bLower, bUpper := splitPair(pair)
			sums[j] = sums[j] + aUpper*bUpper + aLower*bLower
		}
	}
	settleRow(rowAt(c, 4*int(row.Other)), &sums, keep)
}
