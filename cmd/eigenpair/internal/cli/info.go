package cli

import (
	"fmt"

	"github.com/eigenpair/eigenpair"
)

type infoCommand struct {
	Model string `arg:"" predictor:"file" file:"in" help:"A model file."`
}

func (infoCommand) Help() string { return "Example:\n\n\teigenpair info papers.model" }

func (i *infoCommand) Run(c *console) error {
	model, err := eigenpair.Load(i.Model)
	if err != nil {
		return err
	}
	info := model.Info()
	var result any = info
	if info.Training != nil {
		result = struct { // no solver ran
			eigenpair.Info
			Tolerance   *float64 `json:"tolerance"`
			MaxResidual *float64 `json:"max_residual"`
		}{Info: info}
	}
	return c.show(result, func(p *page) {
		describeOrigin(p, info)
		if info.Pairs > 0 {
			p.row("graph", fmt.Sprintf("stored with its weights, which sum to %g", info.TotalWeight))
		}
		if columns := model.Columns(); columns != nil {
			p.row("table", "stored with its "+counted(len(columns), "columns")+onlyIf(info.Standardize, ", which are standardized"))
		}
		if probe := info.Probe; probe != nil {
			p.row("probe", fmt.Sprintf("labels %s with %d classes", probe.On, len(probe.Classes))+onlyIf(probe.Smoothed, ", smoothed along the pairs"))
			if probe.Layer != "" {
				p.row("", fmt.Sprintf("--layer %s --ensemble %d", probe.Layer, probe.Ensemble))
			}
		}
		for _, note := range info.Notes {
			p.row("note", note)
		}
	})
}

// describeOrigin ends with the options that made the model.
func describeOrigin(p *page, info eigenpair.Info) {
	options := fmt.Sprintf("--as %s -k %d --teleport %g --tolerance %g", info.Kind, info.K, info.Teleport, info.Tolerance)
	if n := info.Noise; n != nil {
		options = fmt.Sprintf("--as table --noise %g --views %d -k %d --teleport %g --tolerance %g", n.Sigma, n.Views, info.K, info.Teleport, info.Tolerance)
	}
	if t := info.Training; t == nil {
		describeModel(p, info)
	} else {
		describeTraining(p, info)
		options = fmt.Sprintf("--encoder %s -k %d --epochs %d --batch %d --learning-rate %g --clip %g --augment %s --precision %s",
			t.Encoder, info.K, t.Epochs, t.Batch, t.LearningRate, t.Clip, t.Augment, t.Precision)
		if info.Pairs > 0 {
			options += fmt.Sprintf(" --teleport %g", info.Teleport)
		}
		if !t.Finished {
			options += fmt.Sprintf(" --max-steps %d", t.Steps)
		}
	}
	p.line("")
	p.row("options", fmt.Sprintf("%s --seed %d", options, info.Seed))
}

func describeModel(p *page, info eigenpair.Info) {
	switch items := counted(info.Items, "items"); {
	case info.Noise != nil:
		rows := counted(info.Groups, "rows")
		if info.Noise.Shape != nil {
			rows = counted(info.Groups, "images") + " of " + info.Noise.Shape.String()
		}
		p.line("%s, each with %s, as vectors of %s.", rows, counted(info.Noise.Views, "noisy views"), counted(info.K, "columns"))
	case info.Kind == eigenpair.KindTable:
		p.line("%s, each paired with its %d nearest, as vectors of %s.", counted(info.Items, "rows"), info.Neighbors, counted(info.K, "columns"))
	case info.Groups > 0:
		p.line("%s in %s, as vectors of %s.", items, counted(info.Groups, "groups"), counted(info.K, "columns"))
	default:
		p.line("%s in %s, as vectors of %s.", items, counted(info.Pairs, "pairs"), counted(info.K, "columns"))
	}
	p.row("components", info.Components, "parts that no pair connects, before teleport")
	if info.K > 1 {
		p.row("eigenvalues", number(info.Eigenvalues[1])+" to "+number(info.Eigenvalues[info.K-1]), "how well the second and the last column agree across a pair")
		p.row("residual", fmt.Sprintf("%.1e", info.MaxResidual), "how far the worst column is from an exact eigenvector")
	}
	p.row("loss", number(info.Loss), "the spectral contrastive loss, which these vectors minimise")
	describeNoise(p, info.Noise)
	if info.Recall.Known() {
		p.row("recall", percent(info.Recall), "true nearest rows that the approximate search found, on a sample")
	}
	if info.AlignedOn > 0 {
		p.row("aligned on", counted(info.AlignedOn, "ids"), "shared with the earlier model")
	}
}

func onlyIf(holds bool, text string) string {
	if !holds {
		return ""
	}
	return text
}
