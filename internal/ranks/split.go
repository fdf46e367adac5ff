package ranks

// A Split gives each rank r the things numbered from s[r] up to s[r+1].
type Split []int

// Even splits n things as evenly as can be.
func Even(w *World, n int) Split {
	s := make(Split, w.Size()+1)
	for r := range s {
		s[r] = int(int64(r) * int64(n) / int64(w.Size()))
	}
	return s
}

// Held returns the split in which each rank has as many things as it says.
func Held(w *World, count int) Split { return splitOf(All(w, count)) }

func splitOf(counts []int) Split {
	s := make(Split, len(counts)+1)
	for r, count := range counts {
		s[r+1] = s[r] + count
	}
	return s
}

// Total returns the number of things.
func (s Split) Total() int { return s[len(s)-1] }

// Own returns this rank's range.
func (s Split) Own(w *World) (lo, hi int) { return s[w.Rank()], s[w.Rank()+1] }

// Owner returns the rank that has thing x.
func (s Split) Owner(x int) (rank int) {
	// Bisection without branches, which would be mispredicted.
	for left := len(s) - 1; left > 1; left -= left / 2 {
		rank += left / 2 &^ ((x - s[rank+left/2]) >> 63)
	}
	return rank
}

// cut returns each rank's part of a list.
func cut[T any](values []T, s Split) [][]T {
	parts := make([][]T, len(s)-1)
	for r := range parts {
		parts[r] = values[s[r]:s[r+1]:s[r+1]]
	}
	return parts
}

// A Route takes each element of a list to a rank of its own.
type Route struct {
	world *World
	to    []int32 // the rank of each element
	out   Split   // of the elements, once sorted by that
	in    Split   // of those that arrive
}

// NewRoute plans the way of count elements. The function is called once for each.
func NewRoute(w *World, count int, rankOf func(i int) int) *Route {
	r, counts := &Route{world: w, to: make([]int32, count)}, make([]int, w.size)
	for i := range r.to {
		r.to[i] = int32(rankOf(i))
		counts[r.to[i]]++
	}
	coming, each := make([]int, w.size), Even(w, w.size)
	exchange(w, cut(counts, each), cut(coming, each))
	r.out, r.in = splitOf(counts), splitOf(coming)
	return r
}

// Send returns the elements that arrive here, in the order of their senders and lists.
// T has no pointers.
func Send[T any](r *Route, values []T) []T {
	sorted, arrived := make([]T, len(values)), make([]T, r.in.Total())
	next := append([]int(nil), r.out...)
	for i, to := range r.to {
		sorted[next[to]] = values[i]
		next[to]++
	}
	exchange(r.world, cut(sorted, r.out), cut(arrived, r.in))
	return arrived
}

// Reply takes an answer to each element that arrived, and returns one for each that was sent.
func Reply[T any](r *Route, answers []T) []T {
	sorted, replies := make([]T, len(r.to)), make([]T, len(r.to))
	exchange(r.world, cut(answers, r.in), cut(sorted, r.out))
	next := append([]int(nil), r.out...)
	for i, to := range r.to {
		replies[i] = sorted[next[to]]
		next[to]++
	}
	return replies
}

// SendText is Send for strings. Those that arrive share one allocation.
func (r *Route) SendText(texts []string) []string {
	lengths, sizes := make([]int32, len(texts)), make([]int, r.world.size)
	for i, text := range texts {
		lengths[i] = int32(len(text))
		sizes[r.to[i]] += len(text)
	}
	send := make([][]byte, len(sizes))
	for to, size := range sizes {
		send[to] = make([]byte, 0, size)
	}
	for i, to := range r.to {
		send[to] = append(send[to], texts[i]...)
	}
	received, _ := AllToAll(r.world, send)
	rest, arrived := string(received), make([]string, r.in.Total())
	for i, length := range Send(r, lengths) {
		arrived[i], rest = rest[:length], rest[length:]
	}
	return arrived
}
