// Package reply declares the JSON object with which each command answers. A command that is not here answers with
// the library's own result.
package reply

import (
	"slices"

	"github.com/eigenpair/eigenpair"
)

// Demo holds the replies of the demo's steps.
type Demo struct {
	Certify   *eigenpair.Certificate `json:"certify"`
	Embed     *Embed                 `json:"embed"`
	Folder    string                 `json:"folder"`
	Probe     *eigenpair.ProbeResult `json:"probe"`
	Suggest   *Suggest               `json:"suggest"`
	Check     *Suggest               `json:"check"`         // of suggest --random
	Guarantee *eigenpair.Acceptance  `json:"guarantee"`     // of the last probe
	URL       string                 `json:"url,omitempty"` // with --serve
}

// Embed describes a new model, and what it took to make.
type Embed struct {
	eigenpair.Info
	Seconds Seconds  `json:"seconds"`
	MPI     *Traffic `json:"mpi,omitempty"`
}

// Seconds is the time of each stage of embed.
type Seconds struct {
	Read  float64 `json:"read"`
	Solve float64 `json:"solve"`
	Write float64 `json:"write"`
}

// Traffic is what the ranks of an MPI job have sent each other, in all.
type Traffic struct {
	Ranks           int   `json:"ranks"`
	Bytes           int64 `json:"bytes"`
	BytesPerProduct int64 `json:"bytes_per_product"` // with 16 columns
}

// TrainedInfo is the reply of info about a trained model.
type TrainedInfo struct {
	*eigenpair.Info
	// These hide the fields of the same names, to be null, since no solver ran.
	Tolerance   *float64 `json:"tolerance"`
	MaxResidual *float64 `json:"max_residual"`
}

// Info returns the reply about a model, which refers to info.
func Info(info *eigenpair.Info) any {
	if info.Training != nil {
		return &TrainedInfo{Info: info}
	}
	return info
}

// Train describes a newly trained model.
type Train struct {
	*eigenpair.Training
	Items      int              `json:"items"`
	K          int              `json:"k"`
	Speed      eigenpair.Figure `json:"images_per_second"`
	RitzValues []float64        `json:"ritz_values"`
	Notes      []string         `json:"notes"`
}

// NewTrain returns the reply about a run of training.
func NewTrain(trained *eigenpair.Trained) *Train {
	info := trained.Model.Info()
	return &Train{
		Training:   info.Training,
		Items:      info.Items,
		K:          info.K,
		Speed:      trained.SamplesPerSecond,
		RitzValues: info.Eigenvalues,
		Notes:      info.Notes,
	}
}

// Preview is the reply of train when it only draws a picture.
type Preview struct {
	Path string `json:"preview"`
}

// Ask is the reply of certify when it writes questions.
type Ask struct {
	Output    string `json:"output"`
	Questions int    `json:"questions"`
	*eigenpair.Forecast
}

// Apply counts the new things that got a vector, and names those that got none.
type Apply struct {
	K        int            `json:"k"`
	Labelled bool           `json:"labelled"`
	On       eigenpair.Side `json:"on"`
	Output   string         `json:"output"`
	Placed   int            `json:"placed"`
	Unplaced []string       `json:"unplaced"`
	// Unfamiliar includes the unplaced ones. Accepted is nil without a guarantee.
	Unfamiliar []string `json:"unfamiliar"`
	Accepted   *int     `json:"accepted,omitempty"`
}

// NewApply returns the reply about vectors that were written to output.
func NewApply(applied *eigenpair.Applied, output string) *Apply {
	var accepted *int
	if marks := applied.Vectors.Accepted; marks != nil {
		accepted = new(len(slices.DeleteFunc(slices.Clone(marks), func(is bool) bool { return !is })))
	}
	return &Apply{
		K:          applied.Vectors.K,
		Labelled:   applied.Vectors.Labels != nil,
		On:         applied.On,
		Output:     output,
		Placed:     len(applied.Vectors.IDs),
		Unplaced:   applied.Unplaced,
		Unfamiliar: applied.Unfamiliar,
		Accepted:   accepted,
	}
}

// Similar lists the neighbors of some ids.
type Similar struct {
	Lists    []eigenpair.Neighbors `json:"similar"`
	Captions Captions              `json:"captions,omitempty"`
}

// SimilarFile is the reply of similar when the lists go to a file.
type SimilarFile struct {
	IDs    int     `json:"ids"`
	Output string  `json:"output"`
	Exact  bool    `json:"exact"`
	Recall float64 `json:"recall"`
}

// Export describes a file of vectors.
type Export struct {
	K      int    `json:"k"`
	Output string `json:"output"`
	Rows   int    `json:"rows"`
}

// Encoder is the reply of export when it writes ONNX.
type Encoder struct {
	Columns    []eigenpair.Column `json:"columns"`     // nil for images
	InputShape []int              `json:"input_shape"` // of one sample
	K          int                `json:"k"`
	Output     string             `json:"output"`
}

// Completion holds the script that sets up a shell.
type Completion struct {
	Script string `json:"script"`
}
