package subspace

import (
	"fmt"
	"math"
	"os"
	"strconv"

	"github.com/eigenpair/eigenpair/internal/kernel"
)

func env(name string, def float64) float64 {
	if v, err := strconv.ParseFloat(os.Getenv(name), 64); err == nil {
		return v
	}
	return def
}

var (
	minSpare     = int(env("SPARE", 18))
	spareDivisor = int(env("DIV", 5))
	debug        = env("DBG", 0) > 0
)

const roundCost = 8

// A plan is one round's filter.
type plan struct {
	damped   interval
	degrees  []int     // for each panel; 0 leaves it alone
	peaks    []float64 // for each panel, where its polynomial is 1
	workLeft int64     // an estimate, this round included
}

// settledPanels returns the number of leading panels that the plan leaves alone.
func (p plan) settledPanels() int {
	count := 0
	for count < len(p.degrees) && p.degrees[count] == 0 {
		count++
	}
	return count
}

func (s *solver) firstPlan() plan {
	p := plan{damped: interval{s.lo, s.lo + env("CUT0", 0.7)*(s.hi-s.lo)}}
	for range s.space.workers {
		p.degrees, p.peaks = append(p.degrees, int(env("DEG0", 8))), append(p.peaks, s.hi)
	}
	return p
}

func (s *solver) tolerableGrowth() float64 { return env("TG", 30) }

func (s *solver) nextPlan() plan {
	k, width := s.Wanted, len(s.values)
	limit := math.Min(env("LIM", 16)*math.Pow(env("GROW", 1.6), float64(len(s.history)-1)), 500)
	last := s.values[k-1]
	margin := (last - s.lo) * math.Pow(env("MARG", 2)/limit, 2) / 4
	cut := min(s.values[width-1]+env("PUSH", 0)*s.residuals[width-1], last-margin)
	p := plan{damped: interval{min(s.lo, cut-1e-3), cut}}
	for panel := range s.space.workers {
		lo, hi := s.space.columns(panel)
		need, stable := 0.0, math.Inf(1)
		for j := min(lo, k-1); j < min(hi, k); j++ {
			if s.residuals[j] > s.Tolerance {
				need = max(need, math.Acosh(env("SAFE", 1.5)*s.residuals[j]/s.Tolerance)/p.damped.rate(s.values[j]))
			}
		}
		if hi >= k && panel > 0 {
			need = max(need, float64(p.degrees[panel-1]))
		}
		j := hi - 1
		for i := range j {
			d := s.values[i] - s.values[j]
			trace := min(1, max(1e-7, s.residuals[i]*s.residuals[j]/(d*d+1e-30)))
			if faster := p.damped.rate(s.values[i]) - p.damped.rate(s.values[j]); faster > 0 {
				stable = min(stable, math.Log(env("CONT", 300)/trace)/faster)
			}
		}
		p.workLeft += int64(need)
		p.degrees = append(p.degrees, int(math.Ceil(min(need, limit, stable))))
		p.peaks = append(p.peaks, s.values[lo])
	}
	if debug {
		fmt.Fprintf(os.Stderr, "top %.4f k %.4f b %.4f (r %.1e) cut %.4f worst %.1e %v\n", s.values[0], last, s.values[width-1], s.residuals[width-1], cut, s.worst(), p.degrees)
	}
	_ = kernel.Lanes
	return p
}
