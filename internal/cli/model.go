package cli

import "github.com/eigenpair/eigenpair"

// sideFlag chooses between a model's items and its groups.
type sideFlag struct {
	On eigenpair.Side `enum:",items,groups" default:"" placeholder:"items|groups" help:"Which side of a model of groups, baskets or text is meant."`
}

// layerFlag chooses the vectors of a trained model.
type layerFlag struct {
	Layer eigenpair.Layer `enum:",backbone,head,eigenfunctions" default:"" placeholder:"LAYER" help:"The vectors of a trained model: backbone (default), head, or eigenfunctions (the head's, ordered)."`
}

func (f layerFlag) load(path string) (*eigenpair.Model, error) {
	model, err := eigenpair.Load(path)
	if err != nil || f.Layer == "" {
		return model, err
	}
	return model.WithLayer(f.Layer)
}
