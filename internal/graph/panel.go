package graph

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// A panel holds 8 or 16 functions on a side, in its layout, and their means, which the
// next hop's teleport term needs.
type panel struct {
	kernel.Panel
	layout   *layout
	mean     [kernel.Lanes]float64 // by weight
	landed   [kernel.Lanes]float64 // by where teleport lands
	partials []kernel.Totals
	pace     *parallel.Pace // may be nil
}

// newPanel returns a panel that can be the input of the hop.
func (h *packedHop) newPanel(lanes int) *panel {
	return &panel{Panel: dense.Panel(dense.New(h.from.firstPiece()+h.spareRows, lanes), 0), layout: h.from}
}

// write calls fill for each of count parts of the rows, and sets the means from their totals.
func (p *panel) write(count int, fill func(part int, totals *kernel.Totals)) {
	if len(p.partials) < count {
		p.partials = make([]kernel.Totals, count)
	}
	p.pace.Each(count, func(_, part int) { fill(part, &p.partials[part]) })
	var plain [kernel.Lanes]float64
	clear(p.mean[:])
	for i := range count {
		for lane := range plain {
			plain[lane] += float64(p.partials[i].Plain[lane])
			p.mean[lane] += float64(p.partials[i].Weighted[lane])
		}
	}
	for filler := len(p.layout.order); filler < p.layout.zeroRow(); filler++ {
		for lane, value := range p.Entries(filler) {
			plain[lane] -= float64(value)
		}
		clear(p.Entries(filler))
	}
	if w := p.layout.world; w != nil {
		sums := ranks.Sum(w, slices.Concat(plain[:], p.mean[:]))
		copy(plain[:], sums)
		copy(p.mean[:], sums[len(plain):])
	}
	p.landed = p.mean
	if p.layout.uniform {
		for lane, sum := range plain {
			p.landed[lane] = sum / float64(p.layout.owners.Total())
		}
	}
}

// load sets row i of the panel to scale[i] times row i of src, which may be the panel.
func (p *panel) load(src kernel.Panel, scale []float32) {
	p.write(parallel.Chunks(len(scale), chunkRows), func(part int, totals *kernel.Totals) {
		lo := part * chunkRows
		hi := min(lo+chunkRows, len(scale))
		kernel.Rescale(p.From(lo), src.From(lo), scale[lo:hi], p.layout.rowWeight[lo:], totals)
	})
}

// store is the reverse of load.
func (p *panel) store(dst kernel.Panel, scale []float32) {
	p.pace.Each(parallel.Chunks(len(scale), chunkRows), func(_, part int) {
		lo := part * chunkRows
		hi := min(lo+chunkRows, len(scale))
		kernel.Rescale(dst.From(lo), p.From(lo), scale[lo:hi], p.layout.rowWeight[lo:], new(kernel.Totals))
	})
}

// eachVertex visits every vertex's row, on all cores.
func (p *panel) eachVertex(visit func(x int, row *kernel.Row)) {
	parallel.For(len(p.layout.order), chunkEntries, func(lo, hi int) {
		for x := lo; x < hi; x++ {
			visit(x, p.Row(int(p.layout.place[x])))
		}
	})
}

// A blend is the right side of out = gain·hop(in) + own·ownPanel + old·out + shift.
type blend struct {
	gain, own, old float64
	shift          [kernel.Lanes]float64
}

// run sets out to a blend of the hop's image of in with own and out itself.
func (h *packedHop) run(out, own, in *panel, b blend) {
	ranks.Fill(h.from.ghosts, in.From(h.from.firstGhost()).Data, in.Data, in.Lanes())
	plainSum := &kernel.Mix{Gain: kernel.Fill(1)}
	in.pace.Each(len(h.pieces), func(_, i int) {
		spare := in.From(h.from.firstPiece() + h.pieces[i].first)
		kernel.Gather(spare, spare, in.Panel, h.pieces[i].Slices, plainSum, new(kernel.Totals))
	})

	// Row r gets ε·landing(r)/w_r times the landed mean. With uniform landing that is one
	// more term under the row's scale; with landing by weight, it is the same for all rows.
	mix := &kernel.Mix{Gain: kernel.Fill(b.gain), Own: kernel.Fill(b.own), Old: kernel.Fill(b.old)}
	for lane, landed := range in.landed {
		if h.to.uniform {
			mix.Start[lane] = float32(h.teleport * h.to.landing(0) * landed / h.unit)
		} else {
			b.shift[lane] += b.gain * h.teleport * landed
		}
		mix.Shift[lane] = float32(b.shift[lane])
	}
	out.write(len(h.rows), func(i int, totals *kernel.Totals) {
		c := &h.rows[i]
		kernel.Gather(out.From(c.first), own.From(c.first), in.Panel, c.Slices, mix, totals)
	})
}

// maxPacedChunks is the size of hop up to which one core may be faster than all, and trying that costs little.
const maxPacedChunks = 96

// A walker owns the panels on which one goroutine steps through the hops.
type walker struct {
	*packing
	current, other, middle *panel // middle is on the dual side, if there is one
}

func (p *packing) newWalker(lanes int) *walker {
	w := &walker{packing: p, current: p.hops[0].newPanel(lanes), other: p.hops[0].newPanel(lanes)}
	if len(p.hops[0].rows) <= maxPacedChunks && p.hops[0].to.world == nil {
		w.current.pace = new(parallel.Pace)
		w.other.pace = w.current.pace
	}
	if len(p.hops) == 2 {
		w.middle = p.hops[1].newPanel(lanes)
		w.middle.pace = w.current.pace
	}
	return w
}

// step blends D⁻¹W·current, current and the panel before it into a new current.
func (w *walker) step(b blend) {
	in := w.current
	if world := in.layout.world; world != nil {
		defer func(before int64) { w.sent = world.Sent() - before }(world.Sent())
	}
	in.pace.Pass(func() {
		if w.middle != nil {
			w.hops[0].run(w.middle, w.middle, in, blend{gain: 1})
			in = w.middle
		}
		w.hops[len(w.hops)-1].run(w.other, w.current, in, b)
	})
	w.current, w.other = w.other, w.current
}
