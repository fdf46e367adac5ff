package main

import "fmt"

// A bfloat16 is the upper half of a float32, so a 32-bit lane holds a pair of them. Only
// AVX-512 has kernels for pairs, and they come twice. The two differ in one instruction,
// which the second spells out, so that all else can be tested on a processor without it.

// describePairs writes those kernels and returns their fields of the list.
func describePairs(p *program) []string {
	if p.name != avx512.name {
		return []string{"pairUp: pairUpPlain", "pairStrips: plainPairStrips"}
	}
	return []string{
		"pairUp: " + pairUp(p),
		"nativePairStrips: " + strips(p, "nativePairs", nativePairProduct),
		"pairStrips: " + strips(p, "pairs", emulatedPairProduct),
	}
}

func nativePairProduct(f *function) multiplier {
	return func(dst, a, b vector) {
		code := encodeVDPBF16PS(dst, a, b)
		f.emit("LONG $0x%02x%02x%02x%02x; WORD $0x%02x%02x // VDPBF16PS Z%d, Z%d, Z%d",
			code[3], code[2], code[1], code[0], code[5], code[4], b, a, dst)
	}
}

// encodeVDPBF16PS spells EVEX.512.F3.0F38.W0 52 /r, which Go's assembler lacks.
func encodeVDPBF16PS(dst, a, b vector) [6]byte {
	not := func(v vector, bit int) byte { return byte(^v >> bit & 1) }
	return [6]byte{
		0x62,
		not(dst, 3)<<7 | not(b, 4)<<6 | not(b, 3)<<5 | not(dst, 4)<<4 | 0b10, // R X B R′, map 0F38
		byte(^a&15)<<3 | 0b100 | 0b10,                                        // vvvv, prefix F3
		0b10<<5 | not(a, 4)<<3,                                               // 512 bits, V′
		0x52,
		0b11<<6 | byte(dst&7)<<3 | byte(b&7),
	}
}

// emulatedPairProduct adds the product of the upper halves and then that of the lower ones,
// as VDPBF16PS does. It differs only in keeping subnormal numbers.
func emulatedPairProduct(f *function) multiplier {
	x, halves := x86{f}, f.newVectors(2)
	return func(dst, a, b vector) {
		for i, pair := range []vector{a, b} {
			x.op("VPSRLD", "$16", pair, halves[i])
			x.op("VPSLLD", "$16", halves[i], halves[i])
		}
		f.multiplyAdd(dst, halves[0], halves[1])
		for i, pair := range []vector{a, b} {
			x.op("VPSLLD", "$16", pair, halves[i])
		}
		f.multiplyAdd(dst, halves[0], halves[1])
	}
}

func pairUp(p *program) string {
	const list = "out *float32, low *float32, high *float32, outGap int, lowGap int, highGap int, rows int, runs int"
	return p.define("pairUp", single, parameters(list), func(f *function) {
		x := x86{f}
		low, high := f.newVector(), f.newVector()
		bits := func(value uint32) vector {
			r, v := f.newScalar(), f.newVector()
			x.op("MOVL", fmt.Sprintf("$%#x", value), r)
			x.op("VPBROADCASTD", r, v)
			return v
		}
		half, upper := bits(0x8000), bits(0xffff0000)
		f.eachOfBlock([]string{"out", "low", "high"}, nil, func(in place) {
			x.op("VPADDD", in("low", 0), half, low)
			x.op("VPSRLD", "$16", low, low)
			x.op("VPADDD", in("high", 0), half, high)
			x.op("VPANDD", upper, high, high)
			x.op("VPORD", low, high, high)
			f.store(in("out", 0), high)
		})
	})
}
