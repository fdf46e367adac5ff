package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/words"
	"github.com/eigenpair/eigenpair/report"
)

type sweepCommand struct {
	File   string `arg:"" predictor:"file" file:"in"`
	Labels string `arg:"" optional:"" predictor:"file" file:"in"`
	kindFlag
	featuresFlag
	Noise         []string `placeholder:"SIGMA"`
	Views         *int     `placeholder:"M"`
	Standardize   bool
	NoStandardize bool
	reportFlags
	sideFlag
	dataFlags
	labelFlags
}

func (sweepCommand) flagHelp() flagHelp {
	return flagHelp{
		"file":           "The input, as for embed.",
		"labels":         "Labels to score by (default: held-out pairs).",
		"noise":          "Levels of noise to compare for a table or images, such as 0.3,0.6; auto chooses six.",
		"views":          "Noisy views to draw of each row (default: 8).",
		"features":       featuresHelp,
		"standardize":    "Scale a table's columns to variance 1 (default: if their units seem to differ).",
		"no-standardize": "Keep the units of a table's columns.",
	}
}

func (sweepCommand) Help() string {
	return examples("eigenpair sweep citations.tsv topics.csv --report sweep.html")
}

func (s *sweepCommand) Run(c *console) error {
	if err := s.checkReport(); err != nil {
		return err
	}
	levels, err := parseLevels(s.Noise)
	options := eigenpair.SweepOptions{
		On:            s.On,
		Standardize:   s.Standardize,
		NoStandardize: s.NoStandardize,
		Noise:         levels,
		Seed:          c.Seed,
		Progress:      c.progress,
	}
	if err := cmp.Or(err, positive("--views", s.Views, &options.Views)); err != nil {
		return err
	}
	labels, err := s.labels(c, s.Labels, s.forOtherFiles())
	if err != nil {
		return err
	}
	isNoisy := levels != nil || s.Views != nil
	kind := s.orCounts(isNoisy || s.Standardize || s.NoStandardize)
	input, err := s.readToEmbed(c, s.dataFlags, s.File, kind, isNoisy)
	if err != nil {
		return err
	}
	result, err := eigenpair.Sweep(c.ctx, input, labels, options)
	if err != nil {
		return err
	}
	c.notes(result.Notes...)
	if err := writeReport(c, s.reportFlags, report.Options.Sweep, result); err != nil {
		return err
	}
	return c.show(result, func(p *page) {
		describeSweep(p, result)
		if s.Report != "" {
			p.line("Wrote %s.", s.Report)
		}
	})
}

func describeSweep(p *page, r *eigenpair.SweepResult) {
	if r.Measure == eigenpair.Accuracy {
		p.line("Cross-validated accuracy of a linear probe on %s (baseline %s):", words.Counted(r.TestSize, "labels"),
			percent(r.Baseline))
	} else {
		p.line("How often one of %s ranks above a random pair (chance is %s):",
			words.Counted(r.TestSize, "held-out pairs"), percent(r.Baseline))
	}
	var ks []int
	var graphs []string
	scores := map[string]map[int]float64{}
	for _, s := range r.Settings {
		flags := graphFlags(s)
		if scores[flags] == nil {
			graphs = append(graphs, flags)
			scores[flags] = map[int]float64{}
		}
		ks = append(ks, s.K)
		scores[flags][s.K] = s.Score
	}
	slices.Sort(ks)
	ks = slices.Compact(ks)
	row := func(head string, cell func(k int) any) {
		cells := []any{head}
		for _, k := range ks {
			cells = append(cells, cell(k))
		}
		p.row(cells...)
	}
	row("-k", func(k int) any { return k })
	for _, flags := range graphs {
		row(flags, func(k int) any {
			if score, tried := scores[flags][k]; tried {
				return percent(score)
			}
			return unknown
		})
	}
	describeNoiseLevels(p, r)
	p.line("Recommended: -k %d %s (%s).", r.Recommended.K, graphFlags(r.Recommended), percent(r.Recommended.Score))
}

func graphFlags(s eigenpair.Setting) string {
	if s.Noise != 0 {
		return fmt.Sprintf("--noise %g --teleport %g", s.Noise, s.Teleport)
	}
	if s.Neighbors == 0 {
		return fmt.Sprintf("--teleport %g", s.Teleport)
	}
	return fmt.Sprintf("--neighbors %d --teleport %g", s.Neighbors, s.Teleport)
}
