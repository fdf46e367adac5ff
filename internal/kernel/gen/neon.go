package main

import (
	"fmt"
	"math/bits"
)

var neon = target{
	name: "neon", bytes: 16, scalars: int(neonAddress), vectors: int(neonOperand), tileRows: 8, speller: newARM,
}

// NEON has no memory operands, so the speller keeps two registers for itself.
const (
	neonAddress scalar = 15
	neonOperand vector = 31
)

// arm spells AArch64 Advanced SIMD.
type arm struct{ f *function }

func newARM(f *function) instructions { return arm{f} }

func (a arm) arrangement() string {
	if a.f.element == double {
		return "D2"
	}
	return "S4"
}

// flatten returns the same address without an index.
func (a arm) flatten(m memory) memory {
	if m.scale == 0 {
		return m
	}
	a.locate(neonAddress, m)
	return at(neonAddress, m.offset)
}

func (a arm) address(m memory) string {
	m = a.flatten(m)
	return fmt.Sprintf("%d(R%d)", m.offset, m.base)
}

func (a arm) register(o operand) vector {
	if v, ok := o.(vector); ok {
		return v
	}
	a.load(neonOperand, o)
	return neonOperand
}

// encode writes a three-register floating-point instruction as a word, since Go's
// assembler knows few of them.
func (a arm) encode(mnemonic string, opcode uint32, dst, n vector, m operand) {
	if a.f.element == double {
		opcode |= 1 << 22
	}
	r := a.register(m)
	word := opcode | uint32(r)<<16 | uint32(n)<<5 | uint32(dst)
	a.f.emit("WORD $0x%08x // %s V%d.%s, V%d, V%d", word, mnemonic, dst, a.arrangement(), n, r)
}

func (a arm) loadArgument(dst scalar, argument string) { a.f.emit("MOVD %s, R%d", argument, dst) }
func (a arm) storeResult(result string, src scalar)    { a.f.emit("MOVD R%d, %s", src, result) }
func (a arm) loadUint32(dst scalar, src memory)        { a.f.emit("MOVWU %s, R%d", a.address(src), dst) }
func (a arm) addConstant(dst scalar, n int)            { a.f.emit("ADD $%d, R%d", n, dst) }
func (a arm) sum(dst, x, y scalar)                     { a.f.emit("ADD R%d, R%d, R%d", y, x, dst) }
func (a arm) prefetch(src memory)                      { a.f.emit("PRFM %s, PLDL2KEEP", a.address(src)) }
func (a arm) jumpIfZero(r scalar, label string)        { a.f.emit("CBZ R%d, %s", r, label) }
func (a arm) leave()                                   { a.f.emit("RET") }

func (a arm) locate(dst scalar, src memory) {
	a.f.emit("ADD R%d<<%d, R%d, R%d", src.index, bits.TrailingZeros(uint(src.scale)), src.base, dst)
}

func (a arm) countDown(r scalar, label string) {
	a.f.emit("SUBS $1, R%d", r)
	a.f.emit("BNE %s", label)
}

func (a arm) zero(dst vector)              { a.f.emit("VEOR V%[1]d.B16, V%[1]d.B16, V%[1]d.B16", dst) }
func (a arm) store(dst memory, src vector) { a.f.emit("FMOVQ F%d, %s", src, a.address(dst)) }

func (a arm) load(dst vector, src operand) {
	switch src := src.(type) {
	case vector:
		a.f.emit("VMOV V%d.B16, V%d.B16", src, dst)
	case memory:
		a.f.emit("FMOVQ %s, F%d", a.address(src), dst)
	}
}

func (a arm) broadcast(dst vector, src memory) {
	src = a.flatten(src)
	if src.offset != 0 {
		a.f.emit("ADD $%d, R%d, R%d", src.offset, src.base, neonAddress)
		src.base = neonAddress
	}
	a.f.emit("VLD1R (R%d), [V%d.%s]", src.base, dst, a.arrangement())
}

func (a arm) broadcastArgument(dst vector, argument string) {
	move := "MOVWU"
	if a.f.element == double {
		move = "MOVD"
	}
	a.f.emit("%s %s, R%d", move, argument, neonAddress)
	a.f.emit("VDUP R%d, V%d.%s", neonAddress, dst, a.arrangement())
}

func (a arm) add(dst, x vector, y operand)              { a.encode("FADD", 0x4e20d400, dst, x, y) }
func (a arm) multiply(dst, x vector, y operand)         { a.encode("FMUL", 0x6e20dc00, dst, x, y) }
func (a arm) multiplyAdd(dst, x vector, y operand)      { a.encode("FMLA", 0x4e20cc00, dst, x, y) }
func (a arm) multiplySubtract(dst, x vector, y operand) { a.encode("FMLS", 0x4ea0cc00, dst, x, y) }

func (a arm) subtract(dst, x vector, y operand) { a.encode("FSUB", 0x4ea0d400, dst, x, y) }
func (a arm) divide(dst, x vector, y operand)   { a.encode("FDIV", 0x6e20fc00, dst, x, y) }
func (a arm) maximum(dst, x, y vector)          { a.encode("FMAX", 0x4e20f400, dst, x, y) }

// squareRoot has one source, so the field of the second is part of its opcode.
func (a arm) squareRoot(dst, src vector) { a.encode("FSQRT", 0x6ea1f800, dst, src, vector(0)) }

func (a arm) zeroUnlessAbove(dst, x, y vector) {
	a.encode("FCMGT", 0x6ea0e400, x, x, y)
	a.f.emit("VAND V%d.B16, V%d.B16, V%[2]d.B16", x, dst)
}

func (a arm) jumpIfAnyAbove(x, y vector, label string) {
	a.encode("FCMGT", 0x6ea0e400, x, x, y)
	for half := range 2 {
		a.f.emit("VMOV V%d.D[%d], R%d", x, half, neonAddress)
		a.f.emit("CBNZ R%d, %s", neonAddress, label)
	}
}

func (a arm) storeLaneSum(result string, src, scratch vector) {
	a.encode("FADDP", 0x6e20d400, scratch, src, src)
	a.f.emit("FMOVD F%d, %s", scratch, result)
}
