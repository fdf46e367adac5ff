package guarantee

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/words"
)

// Goal is what is to be promised: a limit on the error, or else a floor on recall.
type Goal struct {
	MaxError, MinRecall float64
	Risk                float64 // 1 less the confidence
}

// Job is one search for a threshold.
type Job struct {
	Goal
	Class string // the only one that is accepted, if any
	// Stored has the scores among which thresholds are tried, and Pool those of the things that Check was drawn from.
	Stored, Pool []float32
	Check        []Trial
	Differs      bool // whether the caller has seen that Check is no uniform sample
}

// Outcome is the threshold, if one was found, and what to tell the user.
type Outcome struct {
	Found     bool
	Threshold float32
	Accepted  int // of the pool
	Advice    string
}

// Run finds the threshold, unless the check sample is plainly not uniform.
func (j *Job) Run() (o Outcome) {
	scores := make([]float32, len(j.Check))
	for i, trial := range j.Check {
		scores[i] = trial.Score
	}
	if j.Differs || Skewed(j.Pool, scores) {
		o.Advice = "The check sample differs from the other things more than a random one would, so nothing is " +
			"promised. Draw one with suggest `Random`, and label all of it. " +
			"If you did, draw again with another `Seed`."
		return o
	}
	if j.MinRecall != 0 {
		return j.forRecall()
	}
	return j.forError()
}

func (j *Job) outcome(threshold float32, found bool) Outcome {
	if !found {
		return Outcome{}
	}
	return Outcome{Found: true, Threshold: threshold, Accepted: Reaching(j.Pool, threshold)}
}

func (j *Job) forError() Outcome {
	ladder := NewLadder(j.Stored)
	o := j.outcome(ladder.ForError(j.Check, j.MaxError, j.Risk))
	o.Advice = j.forecast(o, func(times int) (float32, bool) {
		return ladder.Forecast(j.Check, times, j.MaxError, j.Risk)
	})
	_, usable := ladder.counts(j.Check)
	switch fewest := Fewest(j.MaxError, j.Risk); {
	case o.Found:
	case usable < fewest:
		o.Advice = fmt.Sprintf("This needs more check labels: at least %s of things that could be accepted, "+
			"and the sample has %s. %s", words.Count(fewest), words.Count(usable), o.Advice)
	case o.Advice != "":
		o.Advice = "This needs more check labels. " + o.Advice
	default:
		o.Advice = "Even among the surest predictions, too many are wrong for a check sample of this size. " +
			"Teach the probe more with suggest, or raise `MaxError`."
	}
	o.Advice = strings.TrimSpace(o.Advice)
	return o
}

func (j *Job) forRecall() Outcome {
	var positives []float32
	for _, trial := range j.Check {
		if !trial.wrong() {
			positives = append(positives, trial.Score)
		}
	}
	o := j.outcome(ForRecall(positives, j.MinRecall, j.Risk))
	o.Advice = j.forecast(o, func(times int) (float32, bool) { return recallAt(positives, times, j.MinRecall, j.Risk) })
	switch fewest := Fewest(1-j.MinRecall, j.Risk); {
	case o.Found:
	case len(positives) < fewest:
		o.Advice = fmt.Sprintf("This needs more check labels: at least %s of %q, and the sample has %s. %s",
			words.Count(fewest), j.Class, words.Count(len(positives)), o.Advice)
	default:
		o.Advice = fmt.Sprintf("Of the check sample's %s of %q, %s are unfamiliar and can never be accepted, which is "+
			"too many for this `MinRecall`. %s", words.Count(len(positives)), j.Class,
			words.Count(len(positives)-Reaching(positives, 0)), o.Advice)
	}
	o.Advice = strings.TrimSpace(o.Advice)
	return o
}

// forecast names the first larger check sample that would do clearly better, if there is one.
func (j *Job) forecast(now Outcome, at func(times int) (float32, bool)) string {
	const worthwhile = 0.02 // of the things that can be accepted
	for _, times := range []int{2, 4, 8, 16} {
		size := times * len(j.Check)
		if size > len(j.Pool)/2 || now.Found && times > 4 {
			break
		}
		then := j.outcome(at(times))
		gain := then.Accepted - now.Accepted
		if j.MinRecall != 0 {
			gain = -gain
		}
		if then.Found && (!now.Found || float64(gain) >= worthwhile*float64(Reaching(j.Pool, 0))) {
			return fmt.Sprintf("A new check sample of %s would accept about %s, by estimate.",
				words.Count(size), words.Roughly(float64(then.Accepted)/float64(len(j.Pool))))
		}
	}
	return ""
}

// Tally counts the check things of one class: all, the accepted ones, and the wrong ones among those.
type Tally struct {
	Class                    string
	Checked, Accepted, Wrong int
}

// Classes tallies the check sample by true class. Its notes name the classes that are mostly wrong among the
// accepted, and those that were not learned.
func (j *Job) Classes(o Outcome, learned []string) (byTruth []Tally, notes []string) {
	byTruth = j.tally(o, func(t Trial) []string { return t.Truth })
	notes = []string{}
	var unlearned []string
	for _, t := range byTruth {
		if !slices.Contains(learned, t.Class) {
			unlearned = append(unlearned, t.Class)
		}
	}
	if unlearned != nil {
		notes = append(notes, fmt.Sprintf("Only the check sample has %s, which no prediction gives. "+
			"Label some examples, and draw a new check sample.", fault.Examples(unlearned)))
	}
	if j.Class != "" {
		return byTruth, notes // the promise is about that class itself
	}
	if list := mostlyWrong(byTruth); list != "" {
		notes = append(notes, "Accepted things of these true classes are mostly wrong in the check sample: "+list+".")
	}
	if list := mostlyWrong(j.tally(o, func(t Trial) []string { return []string{t.Given} })); list != "" {
		notes = append(notes, "Accepted predictions of these classes are mostly wrong in the check sample: "+list+".")
	}
	return byTruth, notes
}

// tally returns one for each class, by name.
func (j *Job) tally(o Outcome, classesOf func(Trial) []string) []Tally {
	tallies := map[string]Tally{}
	for _, trial := range j.Check {
		for _, class := range classesOf(trial) {
			t := tallies[class]
			t.Class = class
			t.Checked++
			if o.Found && trial.Score >= o.Threshold {
				t.Accepted++
				if trial.wrong() {
					t.Wrong++
				}
			}
			tallies[class] = t
		}
	}
	return slices.SortedFunc(maps.Values(tallies), func(a, b Tally) int { return cmp.Compare(a.Class, b.Class) })
}

// mostlyWrong lists the classes of which over half the accepted are wrong, those with most errors first.
func mostlyWrong(tallies []Tally) string {
	const most = 10
	tallies = slices.DeleteFunc(slices.Clone(tallies), func(t Tally) bool { return 2*t.Wrong <= t.Accepted })
	slices.SortStableFunc(tallies, func(a, b Tally) int { return b.Wrong - a.Wrong })
	var list []string
	for _, t := range tallies[:min(len(tallies), most)] {
		list = append(list, fmt.Sprintf("%.60q (%d of %d)", t.Class, t.Wrong, t.Accepted))
	}
	if len(tallies) > most {
		list = append(list, fmt.Sprintf("and %d more", len(tallies)-most))
	}
	return strings.Join(list, ", ")
}
