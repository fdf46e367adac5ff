package main

import "fmt"

var (
	avx512 = target{
		name: "avx512", bytes: 64, scalars: len(x86Scalars), vectors: 32, tileRows: 8, speller: newX86, half: "avx2",
	}
	avx2 = target{name: "avx2", bytes: 32, scalars: len(x86Scalars), vectors: 16, tileRows: 4, speller: newX86}
)

var x86Scalars = []string{"AX", "BX", "CX", "DX", "SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15"}

// x86 spells AVX-512F on 64-byte vectors, and AVX2 with FMA on 32-byte ones.
type x86 struct{ f *function }

func newX86(f *function) instructions { return x86{f} }

func (x x86) wide() bool { return x.f.bytes == 64 }

func (x x86) spell(o any) string {
	switch o := o.(type) {
	case scalar:
		return x86Scalars[o]
	case vector:
		if x.wide() {
			return fmt.Sprintf("Z%d", o)
		}
		return fmt.Sprintf("Y%d", o)
	case memory:
		address := fmt.Sprintf("%d(%s)", o.offset, x86Scalars[o.base])
		if o.scale != 0 {
			address += fmt.Sprintf("(%s*%d)", x86Scalars[o.index], o.scale)
		}
		return address
	}
	return fmt.Sprint(o)
}

// op writes one instruction, with its operands in Go's order: the destination last.
func (x x86) op(mnemonic string, operands ...any) {
	for i, o := range operands {
		if i > 0 {
			mnemonic += ","
		}
		mnemonic += " " + x.spell(o)
	}
	x.f.emit("%s", mnemonic)
}

// float adds the element's letter to a mnemonic.
func (x x86) float(mnemonic string) string {
	if x.f.element == double {
		return mnemonic + "D"
	}
	return mnemonic + "S"
}

func (x x86) loadArgument(dst scalar, argument string) { x.op("MOVQ", argument, dst) }
func (x x86) storeResult(result string, src scalar)    { x.op("MOVQ", src, result) }
func (x x86) loadUint32(dst scalar, src memory)        { x.op("MOVL", src, dst) }
func (x x86) addConstant(dst scalar, n int)            { x.op("ADDQ", fmt.Sprintf("$%d", n), dst) }
func (x x86) sum(dst, a, b scalar)                     { x.op("LEAQ", memory{base: a, index: b, scale: 1}, dst) }
func (x x86) locate(dst scalar, src memory)            { x.op("LEAQ", src, dst) }
func (x x86) prefetch(src memory)                      { x.op("PREFETCHT1", src) }

func (x x86) jumpIfZero(r scalar, label string) {
	x.op("TESTQ", r, r)
	x.op("JZ", label)
}

func (x x86) countDown(r scalar, label string) {
	x.op("DECQ", r)
	x.op("JNZ", label)
}

func (x x86) leave() {
	x.op("VZEROUPPER")
	x.op("RET")
}

func (x x86) zero(dst vector) {
	if x.wide() {
		x.op("VPXORD", dst, dst, dst)
	} else {
		x.op("VPXOR", dst, dst, dst)
	}
}

func (x x86) load(dst vector, src operand)     { x.op("VMOVUPS", src, dst) }
func (x x86) store(dst memory, src vector)     { x.op("VMOVUPS", src, dst) }
func (x x86) broadcast(dst vector, src memory) { x.op(x.float("VBROADCASTS"), src, dst) }

func (x x86) broadcastArgument(dst vector, argument string) {
	x.op(x.float("VBROADCASTS"), argument, dst)
}

func (x x86) add(dst, a vector, b operand)              { x.op(x.float("VADDP"), b, a, dst) }
func (x x86) multiply(dst, a vector, b operand)         { x.op(x.float("VMULP"), b, a, dst) }
func (x x86) multiplyAdd(dst, a vector, b operand)      { x.op(x.float("VFMADD231P"), b, a, dst) }
func (x x86) multiplySubtract(dst, a vector, b operand) { x.op(x.float("VFNMADD231P"), b, a, dst) }

func (x x86) subtract(dst, a vector, b operand) { x.op(x.float("VSUBP"), b, a, dst) }
func (x x86) divide(dst, a vector, b operand)   { x.op(x.float("VDIVP"), b, a, dst) }
func (x x86) squareRoot(dst, src vector)        { x.op(x.float("VSQRTP"), src, dst) }
func (x x86) maximum(dst, a, b vector)          { x.op(x.float("VMAXP"), b, a, dst) }

const greater = "$0x1e" // GT_OQ: false for NaN

func (x x86) zeroUnlessAbove(dst, a, b vector) {
	if x.wide() {
		x.op("VCMPPS", greater, b, a, "K1")
		x.op("VMOVAPS.Z", dst, "K1", dst)
	} else {
		x.op("VCMPPS", greater, b, a, a)
		x.op("VANDPS", a, dst, dst)
	}
}

func (x x86) jumpIfAnyAbove(a, b vector, label string) {
	if x.wide() {
		x.op("VCMPPS", greater, b, a, "K1")
		x.op("KORTESTW", "K1", "K1")
	} else {
		x.op("VCMPPS", greater, b, a, a)
		x.op("VTESTPS", a, a)
	}
	x.op("JNZ", label)
}

func (x x86) storeLaneSum(result string, src, scratch vector) {
	if x.wide() {
		x.f.emit("VEXTRACTF64X4 $1, Z%d, Y%d", src, scratch)
		x.f.emit("VADDPD Y%d, Y%[2]d, Y%[2]d", scratch, src)
	}
	x.f.emit("VEXTRACTF128 $1, Y%d, X%d", src, scratch)
	x.f.emit("VADDPD X%d, X%[2]d, X%[2]d", scratch, src)
	x.f.emit("VHADDPD X%[1]d, X%[1]d, X%[1]d", src)
	x.f.emit("VMOVSD X%d, %s", src, result)
}
