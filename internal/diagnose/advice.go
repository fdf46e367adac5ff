package diagnose

import (
	"fmt"
	"slices"

	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/words"
)

// Advice is a verdict, and the same in a few plain sentences.
type Advice struct {
	Verdict *certify.Verdict // nil if the figures do not settle one
	Text    string
}

// Is reports whether the advice has this verdict.
func (a Advice) Is(verdict certify.Verdict) bool { return a.Verdict != nil && *a.Verdict == verdict }

func verdictf(verdict certify.Verdict, format string, args ...any) Advice {
	return Advice{&verdict, fmt.Sprintf(format, args...)}
}

const labelMore = "Label more, or answer the questions of `Ask`."

// The advice where there is too little to go on.
var (
	WithoutLabels = Advice{Text: "Without labels, the bound depends on how often pairs would cross your classes. " +
		"To measure that, give labels, or answer the questions of `Ask`."}
	WithoutLabelledPairs = Advice{Text: "No pair has a label at both ends, so leakage cannot be estimated. " +
		labelMore}
)

// Case is what the advice on an embedding rests on.
type Case struct {
	certify.Symptoms
	Labelled Labelled
	Classes  Classes
	On       string // "items" or "groups"
	K, MostK int    // the columns that there are, and that there could be
}

// Advise gives the verdict on the symptoms.
func (c Case) Advise() Advice {
	if len(c.Classes.List) < 2 {
		return Advice{Text: "The labels have one class, so there is nothing to tell apart."}
	}
	leakage, chance := words.Roughly(c.Leakage), words.Roughly(c.Spread)
	switch verdict := c.Verdict(); {
	case verdict == certify.Leaky:
		a, b := c.Classes.mostMixed()
		return verdictf(verdict, "Pairs cross classes too often: %s do, against %s by chance, most of all between "+
			"%.60q and %.60q. More columns or labels will help little; "+
			"look for pairs that follow these classes better.", leakage, chance, a, b)
	case verdict == certify.RaiseK:
		k := min(max(4*c.K, 2*len(c.Classes.List)), c.MostK)
		return verdictf(verdict, "k is too small: the neighbours' labels tell a class with about %s error, but these "+
			"%d columns only with about %s. Try `K: %d`.", words.Roughly(c.Pairs), c.K, words.Roughly(c.Embedding), k)
	case c.Embedding > c.Baseline/2:
		return verdictf(verdict, "The pairs are fine: %s cross classes, against %s by chance. "+
			"These labels are too few to use the columns; more would help.", leakage, chance)
	}
	if advice, fail := c.Labelled.lightThingsFail(c.On, c.Embedding); fail {
		return advice
	}
	return verdictf(certify.Fine, "The embedding is fine: a probe on these labels errs on about %s of held-out %s by "+
		"weight, against %s for the baseline. If your probe does worse, more labels would help.",
		words.Roughly(c.Embedding), c.On, words.Roughly(c.Baseline))
}

// lightThingsFail reports whether a good error by weight is only that of the heavy things.
func (l Labelled) lightThingsFail(on string, byWeight float64) (advice Advice, fail bool) {
	byCount := l.ByCount()
	advice = verdictf(certify.Leaky, "The light %s fail. A probe on these labels errs on about %s of held-out %[1]s "+
		"by weight, but on %[3]s when each counts once, against %s for the baseline. The bound and the leakage are "+
		"mostly about the heavy ones. Look for pairs that tell the light ones' classes.",
		on, words.Roughly(byWeight), words.Roughly(byCount.Least()), words.Roughly(byCount.Baseline))
	return advice, byCount.Least() > byCount.Baseline/2 && byCount.Least() > 1.5*byWeight
}

// AdviseFromSample is Advise for a leakage that is only known to lie from low to high. It gives a
// verdict only if both ends agree on whether the pairs are too leaky. A few pairs that happen to stay
// within the largest class would otherwise pass for a sign that pairs follow the classes.
func (c Case) AdviseFromSample(low, high float64) Advice {
	// It takes this many labels outside the commonest class before a good probe is more than luck.
	const leastMinority = 8
	isLeaky := func(leakage float64) bool {
		moved := c.Symptoms
		moved.Leakage = leakage
		moved.Pairs = leakage
		return moved.Verdict() == certify.Leaky
	}
	// Few labels cannot show that pairs which beat chance are too leaky: a thing's many neighbours
	// may tell what one does not.
	tooEarly := isLeaky(high) && c.FewLabels && c.Leakage < certify.NearChance*c.Spread
	if len(c.Classes.List) > 1 && (isLeaky(low) != isLeaky(high) || tooEarly) {
		return Advice{Text: fmt.Sprintf("These labels do not settle a diagnosis: the leakage could be anywhere from "+
			"%s to %s, against %s by chance. %s",
			words.Roughly(low), words.Roughly(high), words.Roughly(c.Spread), labelMore)}
	}
	commonest := slices.MaxFunc(c.Classes.List, func(a, b Class) int { return a.Count - b.Count })
	others := c.Labelled.Count() - commonest.Count
	if others > 0 && others < leastMinority && c.Verdict() != certify.Leaky {
		return Advice{Text: fmt.Sprintf("These labels do not settle a diagnosis: all but %d are %.60q. "+
			"Label more of the other classes.", others, commonest.Name)}
	}
	return c.Advise()
}
