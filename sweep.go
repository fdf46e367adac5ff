package eigenpair

// SweepResult compares settings of [Embed].
type SweepResult struct {
	Measure Measure `json:"measure"`
	// Baseline is the measure's value without an embedding: the majority class's share, or ½.
	Baseline    float64   `json:"baseline"`
	TestSize    int       `json:"test_size"` // the labels, or held-out pairs, behind each score
	Settings    []Setting `json:"settings"`  // by neighbours, then teleport, then k
	Recommended Setting   `json:"recommended"`
	Notes       []string  `json:"notes"`
}

// Measure names what a sweep scores.
type Measure string

// The measures. Higher is better.
const (
	// Accuracy is the probe's, by nested cross-validation.
	Accuracy Measure = "accuracy"
	// PairAUC is the probability that a held-out pair is more similar than a random one.
	PairAUC Measure = "pair_auc"
)

// Setting is one choice of options, with its score.
type Setting struct {
	K         int     `json:"k"`
	Teleport  float64 `json:"teleport"`
	Neighbors int     `json:"neighbors"` // 0 unless the input is a table
	Score     float64 `json:"score"`
}
