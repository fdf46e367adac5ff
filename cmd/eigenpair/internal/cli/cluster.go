package cli

import (
	"strconv"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/sheet"
)

type clusterCommand struct {
	Model  string `arg:"" predictor:"file" file:"in"`
	N      int    `short:"n" name:"count" required:"" placeholder:"N"`
	Output string `short:"o" required:"" placeholder:"FILE" predictor:"file" file:"table"`
	sideFlag
	layerFlag
}

func (clusterCommand) flagHelp() flagHelp {
	return flagHelp{
		"model":  "A model file.",
		"count":  "The number of clusters; certify suggests some.",
		"output": "Write id,cluster,conductance as CSV.",
	}
}

func (clusterCommand) Help() string {
	return examples("eigenpair cluster papers.model -n 7 -o clusters.csv")
}

func (k *clusterCommand) Run(c *console) error {
	model, err := k.load(k.Model)
	if err != nil {
		return err
	}
	result, err := model.Cluster(c.ctx, k.N, eigenpair.ClusterOptions{On: k.On, Seed: c.Seed})
	if err != nil {
		return err
	}
	c.notes(result.Notes...)
	err = c.writeTable(k.Output, clusterColumns, func(w *sheet.Writer) {
		for i, id := range result.IDs {
			w.Row(id, strconv.Itoa(result.Of[i]), cell(result.Clusters[result.Of[i]].Conductance))
		}
	})
	if err != nil {
		return err
	}
	return c.show(result, func(p *page) {
		p.row("cluster", "size", "weight", "pairs that leave it")
		for i, cluster := range result.Clusters[:min(k.N, shownClasses)] {
			p.row(i, cluster.Size, percent(cluster.Weight), percent(cluster.Conductance))
		}
		p.rest(k.N - shownClasses)
		p.line("Wrote %s. The worst conductance is %s, teleport included.", k.Output, number(result.WorstConductance))
	})
}
