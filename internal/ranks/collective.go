package ranks

import (
	"encoding/json"
	"slices"
	"unsafe"
)

// shortSum is the most bytes that Sum sends whole to every rank, to save a second exchange.
const shortSum = 16 << 10

// Number lists the types that can be added up.
type Number interface {
	~int | ~int32 | ~int64 | ~float32 | ~float64
}

// exchange is Link.Exchange for any T without pointers, a rank's part for itself included.
func exchange[T any](w *World, send, receive [][]T) {
	out, in := make([][]byte, w.size), make([][]byte, w.size)
	for r := range w.size {
		if r != w.rank {
			out[r], in[r] = as[byte](send[r]), as[byte](receive[r])
			w.sent += int64(len(out[r]))
		}
	}
	copy(receive[w.rank], send[w.rank])
	w.link.Exchange(out, in)
}

// as returns the same memory as values of another type.
func as[To, From any](values []From) []To {
	bytes := len(values) * int(unsafe.Sizeof(values[0]))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), bytes/int(unsafe.Sizeof(*new(To))))
}

// toAll addresses the same values to every rank.
func toAll[T any](w *World, values []T) [][]T { return slices.Repeat([][]T{values}, w.Size()) }

// All returns each rank's value, which has no pointers.
func All[T any](w *World, value T) []T {
	if w == nil {
		return []T{value}
	}
	all := make([]T, w.size)
	exchange(w, toAll(w, []T{value}), cut(all, Even(w, w.size)))
	return all
}

// Any reports whether something is true on some rank.
func Any(w *World, is bool) bool {
	if w == nil {
		return is
	}
	return slices.Contains(All(w, is), true)
}

// Every reports whether something is true on all ranks.
func Every(w *World, is bool) bool { return !Any(w, !is) }

// Total returns the sum of the ranks' values.
func Total[T Number](w *World, value T) T {
	if w == nil {
		return value
	}
	return Sum(w, []T{value})[0]
}

// Sum replaces values by their sums over the ranks, and returns them. Of a long list, each
// rank adds up one part and sends it to all, so that it sends twice the list at most.
func Sum[T Number](w *World, values []T) []T {
	if w.Size() == 1 {
		return values
	}
	send, long := toAll(w, values), len(as[byte](values)) > shortSum
	if long {
		send = cut(values, Even(w, len(values)))
	}
	sums := send[w.rank]
	terms := cut(scratch[T](w, w.size*len(sums)), Even(w, w.size*len(sums)))
	exchange(w, send, terms)
	copy(sums, terms[0])
	for _, term := range terms[1:] {
		for i, value := range term {
			sums[i] += value
		}
	}
	if long {
		exchange(w, toAll(w, sums), send)
	}
	return values
}

// scratch returns memory for n values without pointers, which is valid until the next call.
func scratch[T any](w *World, n int) []T {
	words := n*int(unsafe.Sizeof(*new(T)))/8 + 1
	if 8*words > 2*batchBytes {
		return make([]T, n)
	}
	w.scratch = slices.Grow(w.scratch[:0], words)
	return as[T](w.scratch[:words])[:n]
}

// AllToAll is an all-to-all: it sends send[r] to each rank r.
// It returns what this rank was sent, in the order of
// the senders, and whose part is which. T has no pointers.
func AllToAll[T any](w *World, send [][]T) ([]T, Split) {
	if w == nil {
		return send[0], Split{0, len(send[0])}
	}
	lengths, coming := make([]int, w.size), make([]int, w.size)
	each := Even(w, w.size)
	for r, part := range send {
		lengths[r] = len(part)
	}
	exchange(w, cut(lengths, each), cut(coming, each))
	from := splitOf(coming)
	received := make([]T, from.Total())
	exchange(w, send, cut(received, from))
	return received, from
}

// AllGather returns all ranks' values, one after another. T has no pointers.
func AllGather[T any](w *World, values []T) []T {
	all, _ := AllToAll(w, toAll(w, values))
	return all
}

// Complete takes rows of some width, of which each rank has set its own, and sets the others.
func Complete[T any](w *World, rows []T, owners Split, width int) {
	if w == nil {
		return
	}
	parts := make([][]T, w.size)
	for r := range parts {
		parts[r] = rows[owners[r]*width : owners[r+1]*width]
	}
	exchange(w, toAll(w, parts[w.rank]), parts)
}

// InTurn runs a step on one rank after another, and after each passes that rank's figures to all.
// After each turn, all ranks call between, if that is not nil.
func InTurn[T any](w *World, step, between func(), figures ...[]T) {
	if w == nil {
		step()
		return
	}
	for r := range w.size {
		if r == w.rank {
			step()
		}
		for _, list := range figures {
			send, receive := make([][]T, w.size), make([][]T, w.size)
			receive[r] = list
			if r == w.rank {
				send = toAll(w, list)
			}
			exchange(w, send, receive)
		}
		if between != nil {
			between()
		}
	}
}

// Collect is All for small values that JSON can hold, such as text.
func Collect[T any](w *World, value T) []T {
	if w == nil {
		return []T{value}
	}
	text, err := json.Marshal(value)
	all := make([]T, w.size)
	for r, text := range cut(AllToAll(w, toAll(w, text))) {
		if err == nil {
			err = json.Unmarshal(text, &all[r])
		}
	}
	if err != nil {
		panic(err)
	}
	return all
}
