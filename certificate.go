package eigenpair

// Certificate says how well a linear probe on a model's vectors can do. All fractions are
// of weight (w_x), on the graph that was embedded, teleport included. docs/proofs.md
// gives the formulas. Figures that the given labels do not support are not known.
type Certificate struct {
	Evidence Evidence `json:"evidence"`
	// Certified is whether Bound is proved. Otherwise every figure that rests on labels
	// is an estimate.
	Certified bool `json:"certified"`
	// Confidence is the probability that the proof's random steps did not mislead.
	Confidence Figure `json:"confidence"`
	// Vacuous is whether Bound is no better than the baseline; nil if that cannot be told.
	Vacuous *bool `json:"vacuous"`
	// Diagnosis is nil without labels, or with too few to settle it.
	Diagnosis *Diagnosis `json:"diagnosis"`
	// Advice is the diagnosis, or what to do next, in a few plain sentences.
	Advice string `json:"advice"`

	On       Side    `json:"on"`
	Size     int     `json:"size"`     // the number of items, or of groups
	Labelled int     `json:"labelled"` // how many of them have a label; for answers, the pairs drawn
	K        int     `json:"k"`        // the dimension of the vectors' span, the constant included
	Teleport float64 `json:"teleport"`

	Leakage       Figure `json:"leakage"`        // φ, or β for groups: the fraction of pairs that cross classes
	ChanceLeakage Figure `json:"chance_leakage"` // the same for independent pairs
	LeakageLimit  Figure `json:"leakage_limit"`  // from answers: the upper confidence limit that Bound uses
	Alpha         Figure `json:"alpha"`          // for groups: the least error in telling the class from one item
	Gap           Figure `json:"gap"`            // ν, a lower bound on μ_{k+1}
	Coupling      Figure `json:"coupling"`       // η, which is 0 for exact eigenvectors

	TextbookBound Figure `json:"textbook_bound"` // the paper's argument, which assumes exact eigenvectors
	PlainBound    Figure `json:"plain_bound"`    // 2R̄
	// PlainError is the error of the least-squares probe for the labels as given, which
	// PlainBound is about. With some labels it is a leave-one-out estimate.
	PlainError Figure `json:"plain_error"`
	// WalkBound is proved from walks of up to WalkSteps steps, which needs every label. Otherwise, and
	// with hundreds of classes, WalkSteps is 0.
	WalkBound Figure `json:"walk_bound"`
	WalkSteps int    `json:"walk_steps"`
	// WalkLeakage[t−1] is the fraction of walks of t steps that end in another class. The first is Leakage.
	WalkLeakage []float64 `json:"-"`
	// Bound is the best that was proved, never above BaselineError. Error is measured on
	// the probe that Bound is about, and UnweightedError counts each item once.
	Bound           Figure `json:"bound"`
	Error           Figure `json:"error"`
	UnweightedError Figure `json:"unweighted_error"`
	BaselineError   Figure `json:"baseline_error"` // of always answering the heaviest class

	Rho      *Rho           `json:"rho"`      // nil for k below 4
	Clusters []ClusterCount `json:"clusters"` // the clearest first
	// Spectrum holds the Ritz values of the Laplacian on the span, from 0 upwards.
	Spectrum []float64 `json:"spectrum"`
	// ByK has the figures for the first few, and then more, of the columns.
	ByK []Truncation `json:"by_k"`
	// ByLeakage is the bound for any labelling of a given leakage, from what teleport alone
	// makes two equal classes leak.
	ByLeakage []Guarantee `json:"by_leakage"`

	Classes []ClassLeakage `json:"classes"` // the heaviest first
	// Mixing[a][b] is the fraction of pairs that go from Classes[a] to Classes[b].
	Mixing [][]float64 `json:"-"`
	// Suspects are the labels that most contradict their neighbours', the worst first.
	Suspects []Suspect `json:"suspects"`
	// Sample holds the unit vectors of up to 2,000 random items, for drawing a map. If
	// there are labels it has them, with "" for an item that has none.
	Sample *Vectors `json:"-"`

	// Noise and SecondDraw are nil unless the model was embedded with noise.
	Noise      *Noise      `json:"noise,omitempty"`
	SecondDraw *SecondDraw `json:"second_draw,omitempty"`

	// Training and Layer are empty unless the model was trained. Then nothing is certified, and
	// no gap or bound is known; docs/training.md says how the other figures are measured.
	Training *Training `json:"training,omitempty"`
	Layer    Layer     `json:"layer,omitempty"`

	Notes []string `json:"notes"`
}

// Evidence says what a certificate knew of the labels.
type Evidence string

// The kinds of evidence. All labels and answers give a proof, and some labels an estimate.
const (
	AllLabels  Evidence = "all_labels"
	SomeLabels Evidence = "some_labels"
	Answers    Evidence = "answers"
	NoLabels   Evidence = "no_labels"
)

// Diagnosis names what most limits a classifier.
type Diagnosis string

// The diagnoses.
const (
	Leaky  Diagnosis = "leaky"   // pairs cross classes too often
	RaiseK Diagnosis = "raise_k" // the pairs tell more than these columns hold
	Fine   Diagnosis = "fine"    // the embedding holds the classes; more labels would help
)

// Rho brackets ρ_Parts: the least, over partitions of the items into Parts sets, of the
// largest conductance.
type Rho struct {
	Parts int     `json:"parts"` // ⌊k/2⌋
	Lower float64 `json:"lower"`
	Upper float64 `json:"upper"`
	// The paper's rate α/ρ² (φ/ρ² for items) lies between these. Its constant is not
	// known, so it is not a bound.
	RateLower Figure `json:"rate_lower"`
	RateUpper Figure `json:"rate_upper"`
}

// ClusterCount is a number of clusters m that the spectrum suggests. The paper's
// Assumption 3.5 holds for it with ρ = RhoLower, and its theorem then wants k ≥ 2m + 2.
type ClusterCount struct {
	M        int     `json:"m"`
	Step     float64 `json:"step"`      // μ_{m+1} − μ_m
	RhoLower float64 `json:"rho_lower"` // a lower bound on ρ_{m+1}
}

// Truncation has the figures for the first K columns.
type Truncation struct {
	K   int    `json:"k"`
	Gap Figure `json:"gap"`
	// Bound and Error are for the labels as given, without relabelling. With labels, Bound
	// has the other tightenings, so it may be below PlainBound. Like every figure that rests
	// on labels, it is an estimate unless the certificate is Certified.
	Bound Figure `json:"bound"`
	Error Figure `json:"error"`
	// BoundAtOnePercent holds for any labelling that 1% of the input's pairs cross, even if
	// all of teleport's do too.
	BoundAtOnePercent float64 `json:"bound_at_one_percent"`
}

// Guarantee says that any labelling with this leakage has a probe within Bound.
type Guarantee struct {
	Leakage float64 `json:"leakage"`
	Bound   float64 `json:"bound"`
}

// ClassLeakage describes one class.
type ClassLeakage struct {
	Class         string  `json:"class"`
	Count         int     `json:"count"`
	Weight        float64 `json:"weight"`
	Leakage       Figure  `json:"leakage"`        // the fraction of its pairs that leave it
	ChanceLeakage float64 `json:"chance_leakage"` // 1 − Weight
	MostlyTo      string  `json:"mostly_to"`      // the class that most of those reach
}

// Suspect is an item whose pairs lead mostly to another class than its own.
type Suspect struct {
	ID             string  `json:"id"`
	Label          string  `json:"label"`
	Suggested      string  `json:"suggested"`
	LabelShare     float64 `json:"label_share"`     // of its pairs with others, the fraction that reach Label
	SuggestedShare float64 `json:"suggested_share"` // and that reach Suggested
}
