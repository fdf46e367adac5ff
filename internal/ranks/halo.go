package ranks

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/eigenpair/eigenpair/internal/parallel"
)

// batchBytes bounds the copies of listed rows that a rank has under way.
const batchBytes = 8 << 20

// A Halo lets a rank read rows that others own. Its copies of them, the ghosts, are numbered
// after its own rows, in the order of their numbers among all. A nil *Halo has no ghosts.
type Halo struct {
	world   *World
	ghosts  Split     // by their owners
	lent    [][]int32 // the own rows that each rank has as ghosts
	longest int       // of those lists, on any rank
	// After Permuted, the number of rows that go to and come from each rank without a list.
	lentWhole, takenWhole []int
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
	firstGhost := make([]int32, len(named)) // the number of each word's first ghost
	next, owner := int32(hi-lo), 0
	for i, word := range named {
		firstGhost[i] = next
		for ; word != 0; word &= word - 1 {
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
				local := firstGhost[x>>6] + int32(bits.OnesCount64(named[x>>6]&(1<<(x&63)-1)))
				if isOwn(x) {
					local = x - int32(lo)
				}
				list[first+i] = local
			}
		})
	}
	return &Halo{
		world:   w,
		ghosts:  splitOf(counts),
		lent:    cut(AllToAll(w, wanted)),
		longest: slices.Max(All(w, slices.Max(counts))),
	}
}

// Ghosts returns their number.
func (h *Halo) Ghosts() int {
	if h == nil {
		return 0
	}
	return h.ghosts.Total()
}

// Permuted returns the halo for owners that keep their row x at place[x], and the place of
// each ghost among the new ones. It serves Fill alone.
//
// Picking rows out costs three times as much as copying them from a rank on the same machine.
// So a rank that needs most of such a neighbour's rows takes them all, as they lie.
func (h *Halo) Permuted(place []int32) (permuted *Halo, ghostPlaces []int32) {
	if h == nil {
		return nil, nil
	}
	w := h.world
	near := w.Neighbors()
	sizes := All(w, len(place))
	takesAll := func(other, needed, of int) bool { return near[other] && 5*needed > 3*of }
	p := &Halo{world: w, lent: make([][]int32, w.size), lentWhole: make([]int, w.size), takenWhole: make([]int, w.size)}
	for r, rows := range h.lent {
		if takesAll(r, len(rows), len(place)) {
			p.lentWhole[r] = len(place)
			continue
		}
		p.lent[r], p.longest = make([]int32, len(rows)), max(p.longest, len(rows))
		pick(p.lent[r], place, rows, 1)
	}
	p.longest = slices.Max(All(w, p.longest))
	p.ghosts = Split{0}
	ghostPlaces = Extend(h, place)[len(place):]
	for r, places := range cut(ghostPlaces, h.ghosts) {
		if takesAll(r, len(places), sizes[r]) {
			p.takenWhole[r] = sizes[r]
		}
		for i := range places {
			if p.takenWhole[r] == 0 {
				places[i] = int32(i)
			}
			places[i] += int32(p.ghosts[r])
		}
		p.ghosts = append(p.ghosts, p.ghosts[r]+max(len(places), p.takenWhole[r]))
	}
	return p, ghostPlaces
}

// Fill sets the ghosts from their owners' rows, of width values without pointers.
func Fill[T any](h *Halo, ghosts, own []T, width int) {
	if h == nil {
		return
	}
	w := h.world
	batch := max(1, batchBytes/(w.size*width*int(unsafe.Sizeof(own[0])))) // rows for each rank at a time
	send, receive := make([][]T, w.size), make([][]T, w.size)
	listed := make([][]T, w.size) // the ghosts that come by a list, by owner
	for r := range listed {
		listed[r] = ghosts[h.ghosts[r]*width : h.ghosts[r+1]*width]
	}
	if h.lentWhole != nil {
		for r := range listed {
			whole := h.takenWhole[r] * width
			send[r] = own[:h.lentWhole[r]*width]
			receive[r], listed[r] = listed[r][:whole], listed[r][whole:]
		}
		exchange(w, send, receive)
	}
	for done := 0; done < h.longest; done += batch {
		copies := scratch[T](w, w.size*min(batch, h.longest)*width)
		for r, lent := range h.lent {
			rows := within(lent, done, done+batch)
			send[r], copies = copies[:len(rows)*width], copies[len(rows)*width:]
			pick(send[r], own, rows, width)
			receive[r] = within(listed[r], done*width, (done+batch)*width)
		}
		exchange(w, send, receive)
	}
}

func within[T any](list []T, lo, hi int) []T { return list[min(lo, len(list)):min(hi, len(list))] }

func pick[T any](picked, from []T, rows []int32, width int) {
	if width == 1 {
		for i, x := range rows {
			picked[i] = from[x]
		}
		return
	}
	type line = [64]byte // which the compiler copies without a call
	if width*int(unsafe.Sizeof(from[0])) == len(line{}) {
		pick(as[line](picked), as[line](from), rows, 1)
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

// ReduceGhosts is the reverse of Extend: it merges each ghost's value into its owner's.
func ReduceGhosts[T any](h *Halo, all []T, merge func(own, ghost T) T) {
	values, from := AllToAll(h.world, cut(all[len(all)-h.Ghosts():], h.ghosts))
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
