package ranks

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/eigenpair/eigenpair/internal/parallel"
)

// roundBytes is the most that a halo sends to one rank at a time. A round's rows are still
// in the cache when they are sent, and need little memory meanwhile.
const roundBytes = 256 << 10

// A Halo lets a rank read rows that others own. Its copies of them, the ghosts, are numbered
// after its own rows, in the order of their numbers among all. A nil *Halo has no ghosts.
type Halo struct {
	world   *World
	ghosts  Split     // by their owners
	lent    [][]int32 // the own rows that each rank has as ghosts
	longest int       // of those lists, on any rank
}

// NewHalo returns the halo for the rows that some lists name by their numbers among all,
// and changes those to this rank's numbers.
func NewHalo(w *World, owners Split, lists ...[]int32) *Halo {
	if w == nil {
		return nil
	}
	lo, hi := owners.Own(w)
	isOwn := func(x int32) bool { return uint(int(x)-lo) < uint(hi-lo) }
	named := make([]uint64, owners.Total()/64+1)
	for _, list := range lists {
		for _, x := range list {
			named[x>>6] |= 1 << (x & 63)
		}
	}
	wanted, counts := make([][]int32, w.size), make([]int, w.size)
	before, next, owner := make([]int32, len(named)), int32(hi-lo), 0 // the number of each word's first ghost
	for i, word := range named {
		for before[i] = next; word != 0; word &= word - 1 {
			x := i<<6 + bits.TrailingZeros64(word)
			if isOwn(int32(x)) {
				named[i] &^= 1 << (x & 63)
				continue
			}
			for x >= owners[owner+1] {
				owner++
			}
			wanted[owner] = append(wanted[owner], int32(x-owners[owner]))
			counts[owner]++
			next++
		}
	}
	for _, list := range lists {
		parallel.For(len(list), 1<<16, func(first, end int) {
			for i, x := range list[first:end] {
				local := before[x>>6] + int32(bits.OnesCount64(named[x>>6]&(1<<(x&63)-1)))
				if isOwn(x) {
					local = x - int32(lo)
				}
				list[first+i] = local
			}
		})
	}
	return &Halo{world: w, ghosts: splitOf(counts), lent: cut(Deal(w, wanted)), longest: slices.Max(All(w, slices.Max(counts)))}
}

// Ghosts returns their number.
func (h *Halo) Ghosts() int {
	if h == nil {
		return 0
	}
	return h.ghosts.Total()
}

// Permuted returns the halo for an owner that keeps its row x at place[x].
func (h *Halo) Permuted(place []int32) *Halo {
	if h == nil {
		return nil
	}
	p := &Halo{world: h.world, ghosts: h.ghosts, longest: h.longest}
	for _, rows := range h.lent {
		places := make([]int32, len(rows))
		for i, x := range rows {
			places[i] = place[x]
		}
		p.lent = append(p.lent, places)
	}
	return p
}

// Fill sets the ghosts from their owners' rows, of width values without pointers.
func Fill[T any](h *Halo, ghosts, own []T, width int) {
	if h == nil {
		return
	}
	w, round := h.world, max(1, roundBytes/(width*int(unsafe.Sizeof(own[0]))))
	send, receive := make([][]T, w.size), make([][]T, w.size)
	for done := 0; done < h.longest; done += round {
		buffers := scratch[T](w, w.size*min(round, h.longest)*width)
		for r, lent := range h.lent {
			rows := lent[min(done, len(lent)):min(done+round, len(lent))]
			send[r], buffers = buffers[:len(rows)*width], buffers[len(rows)*width:]
			pick(send[r], own, rows, width)
			lo, hi := h.ghosts[r], h.ghosts[r+1]
			receive[r] = ghosts[min(lo+done, hi)*width : min(lo+done+round, hi)*width]
		}
		exchange(w, send, receive)
	}
}

func pick[T any](picked, from []T, rows []int32, width int) {
	if width == 1 {
		for i, x := range rows {
			picked[i] = from[x]
		}
		return
	}
	for i, x := range rows {
		copy(picked[i*width:][:width], from[int(x)*width:])
	}
}

// Extend returns a value for each own row and then for each ghost. Without a halo, that is own itself.
func Extend[T any](h *Halo, own []T) []T {
	if h == nil {
		return own
	}
	all := make([]T, len(own)+h.Ghosts())
	Fill(h, all[copy(all, own):], own, 1)
	return all
}

// Fold is the reverse of Extend: it merges each ghost's value into its owner's.
func Fold[T any](h *Halo, all []T, merge func(own, ghost T) T) {
	values, from := Deal(h.world, cut(all[len(all)-h.Ghosts():], h.ghosts))
	for r, rows := range h.lent {
		for i, x := range rows {
			all[x] = merge(all[x], values[from[r]+i])
		}
	}
}

// Fetch returns the values of any rows, given by their numbers among all.
func Fetch[T any](w *World, owners Split, own []T, rows []int32) []T {
	rows, fetched := slices.Clone(rows), make([]T, len(rows))
	pick(fetched, Extend(NewHalo(w, owners, rows), own), rows, 1)
	return fetched
}
