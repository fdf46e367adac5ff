package main

import (
	"bytes"
	"fmt"
	"strings"
)

// A scalar is a general register and a vector a vector register, each by number.
type (
	scalar int
	vector int
)

// memory is the address base + index·scale + offset; a scale of 0 means no index.
type memory struct {
	base, index   scalar
	scale, offset int
}

func at(base scalar, offset int) memory { return memory{base: base, offset: offset} }

// An operand is a vector or a memory.
type operand any

// An element is the size in bytes of a floating-point type.
type element int

const (
	single element = 4
	double element = 8
)

func (e element) goType() string { return fmt.Sprintf("float%d", 8*e) }

// instructions is what a kernel may ask of the machine. Destinations come first.
type instructions interface {
	loadArgument(dst scalar, argument string)
	loadUint32(dst scalar, src memory)
	addConstant(dst scalar, n int)
	sum(dst, a, b scalar)
	locate(dst scalar, src memory) // dst = the address, which has an index and no offset
	jumpIfZero(r scalar, label string)
	countDown(r scalar, label string) // r--, then jump unless r is 0
	prefetch(src memory)
	leave()

	zero(dst vector)
	load(dst vector, src operand)
	store(dst memory, src vector)
	broadcast(dst vector, src memory)
	broadcastArgument(dst vector, argument string)
	add(dst, a vector, b operand)
	subtract(dst, a vector, b operand)
	multiply(dst, a vector, b operand)
	divide(dst, a vector, b operand)
	squareRoot(dst, src vector)
	maximum(dst, a, b vector)             // NaN where b is
	zeroUnlessAbove(dst, a, b vector)     // keeps the lanes where a > b; may change a
	multiplyAdd(dst, a vector, b operand) // dst += a·b
	multiplySubtract(dst, a vector, b operand)
	jumpIfAnyAbove(a, b vector, label string) // a > b in some lane; may change a
	storeResult(result string, src scalar)
	storeLaneSum(result string, src, scratch vector) // float64, in the first 16 registers
}

// A target is one instruction set.
type target struct {
	name             string
	bytes            int // in a vector
	scalars, vectors int // registers that a kernel may use
	tileRows         int
	speller          func(*function) instructions
	half             string // the target whose kernels take what is narrower than a vector, if any
}

// A program collects the functions of one target.
type program struct {
	target
	assembly, stubs *bytes.Buffer
	panelBytes      int // in a row of the panels whose kernels are being written
}

// A function is one kernel being written.
type function struct {
	instructions
	*program
	element                  element
	arguments                map[string]string // name → its place in the frame
	usedScalars, usedVectors int
	labels                   int
}

// define writes a function and returns its Go name. Every parameter, given as
// "name type", takes 8 bytes; one named ret is the result.
func (p *program) define(name string, e element, parameters []string, body func(*function)) string {
	name += strings.ToUpper(p.name)
	f := &function{program: p, element: e, arguments: map[string]string{}}
	f.instructions = p.speller(f)
	result := ""
	for i, parameter := range parameters {
		argument, goType, _ := strings.Cut(parameter, " ")
		f.arguments[argument] = fmt.Sprintf("%s+%d(FP)", argument, 8*i)
		if argument == "ret" {
			parameters, result = parameters[:i], goType
		}
	}
	fmt.Fprintf(p.stubs, "\n//go:noescape\nfunc %s(%s) %s\n", name, strings.Join(parameters, ", "), result)
	fmt.Fprintf(p.assembly, "\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", name, 8*len(f.arguments))
	body(f)
	f.leave()
	return name
}

func (f *function) emit(format string, args ...any) {
	fmt.Fprintf(f.assembly, "\t"+format+"\n", args...)
}

func (f *function) newScalar() scalar {
	f.usedScalars++
	if f.usedScalars > f.scalars {
		panic("out of general registers")
	}
	return scalar(f.usedScalars - 1)
}

func (f *function) newVector() vector {
	f.usedVectors++
	if f.usedVectors > f.vectors {
		panic("out of vector registers")
	}
	return vector(f.usedVectors - 1)
}

func (f *function) newVectors(n int) []vector {
	vectors := make([]vector, n)
	for i := range vectors {
		vectors[i] = f.newVector()
	}
	return vectors
}

func (f *function) zeros(n int) []vector {
	vectors := f.newVectors(n)
	for _, v := range vectors {
		f.zero(v)
	}
	return vectors
}

// argument loads a parameter into a new register.
func (f *function) argument(name string) scalar {
	r := f.newScalar()
	f.loadArgument(r, f.arguments[name])
	return r
}

// constant holds a value that a loop only reads in a register, if one is left.
func (f *function) constant(src memory) operand {
	if f.usedVectors == f.vectors {
		return src
	}
	v := f.newVector()
	f.load(v, src)
	return v
}

func (f *function) newLabel(name string) string {
	f.labels++
	return fmt.Sprintf("%s%d", name, f.labels)
}

func (f *function) place(label string) {
	fmt.Fprintf(f.assembly, "%s:\n", label)
}

// repeat runs body count times, which may be none, and leaves count at 0.
func (f *function) repeat(count scalar, body func()) {
	loop, done := f.newLabel("loop"), f.newLabel("done")
	f.jumpIfZero(count, done)
	f.place(loop)
	body()
	f.countDown(count, loop)
	f.place(done)
}

// unlessZero runs body if r is not 0.
func (f *function) unlessZero(r scalar, body func()) {
	skip := f.newLabel("skip")
	f.jumpIfZero(r, skip)
	body()
	f.place(skip)
}
