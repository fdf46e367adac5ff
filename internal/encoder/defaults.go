package encoder

import (
	"github.com/eigenpair/eigenpair/internal/columns"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/nn"
	"github.com/eigenpair/eigenpair/internal/train"
)

// Defaults are what a network is trained with unless the options say otherwise.
type Defaults struct {
	Recipe  train.Recipe
	Spec    nn.Spec
	Augment string
}

// DefaultsFor returns those of a kind of network, for a table or, if that is nil, for images of a shape.
func DefaultsFor(kind string, shape Shape, table *columns.Table) (d Defaults, err error) {
	adamW := train.Recipe{Optimizer: train.AdamW, Decay: 0.05, Warmup: 0.05, Batch: 256, Clip: 10}
	switch kind {
	case "mlp":
		d.Recipe = adamW
		d.Recipe.Rate, d.Recipe.Epochs = 1e-3, 20
		d.Spec = nn.Spec{Outputs: 64, Hidden: []int{256, 256}, BatchNorm: true}
	case "convnet":
		d.Recipe = adamW
		d.Recipe.Rate, d.Recipe.Epochs = 6e-3, 10
		d.Spec = nn.Spec{Outputs: 128}
	case "resnet18":
		d.Recipe = train.Recipe{Optimizer: train.SGD, Rate: 0.06, Decay: 5e-4, Epochs: 200, Batch: 512, Clip: 1}
		d.Spec = nn.Spec{Outputs: 1000}
	default:
		return d, fault.Errorf("`Encoder` takes mlp, convnet or resnet18, not %q", kind)
	}
	d.Spec.Kind = nn.Kind(kind)
	d.Spec.Height = shape.Height
	d.Spec.Width = shape.Width
	d.Spec.Channels = shape.Channels
	switch {
	case table != nil && kind != "mlp":
		return d, fault.Errorf("%s takes images, as a folder or an array of 3 or 4 dimensions; "+
			"a table wants `Encoder: mlp`", kind)
	case table != nil && table.IsSparse():
		d.Augment = "mask=0.7"
		d.Spec.Hidden = []int{512}
		d.Spec.Dropout = 0.25
		d.Spec.Sparse = true
	case table != nil:
		d.Augment = "swap=0.2,noise=0.1"
	case kind == "resnet18":
		d.Augment = "crop=0.2,flip,jitter=0.4:0.1:0.8,grey=0.2"
	case shape.Channels == 1:
		d.Augment = "crop=0.4,flip,jitter=0.4"
	default:
		d.Augment = "crop=0.35,flip,jitter=0.4,grey=0.2,tint=0.1"
	}
	return d, nil
}
