package cli

import (
	"encoding/json"
	"os"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

// sideFlag chooses between a model's items and its groups.
type sideFlag struct {
	On eigenpair.Side `enum:",items,groups" default:"" placeholder:"items|groups"`
}

// layerFlag chooses the vectors of a trained model.
type layerFlag struct {
	Layer eigenpair.Layer `enum:",backbone,head,eigenfunctions" default:"" placeholder:"LAYER"`
}

func (f layerFlag) load(path string) (*eigenpair.Model, error) {
	model, err := eigenpair.Load(path)
	if err != nil || f.Layer == "" {
		return model, err
	}
	return model.WithLayer(f.Layer)
}

// earlierMetadata returns that of the model which an output is about to replace, or nil. It reads only the header.
func earlierMetadata(path string) map[string]string {
	if !tensorfile.Begins(path) {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close() //nolint:errcheck // it was only read
	metadata, _ := tensorfile.Peek(file)
	return metadata
}

// earlierInfo describes that model. It is zero if there is none.
func earlierInfo(path string) (info eigenpair.Info) {
	_ = json.Unmarshal([]byte(earlierMetadata(path)["info"]), &info)
	return info
}

// droppedClassifier returns a note if new vectors are about to replace a model that has a classifier.
func droppedClassifier(path string) []string {
	if earlierMetadata(path)["probe"] == "" {
		return nil
	}
	return []string{"the earlier model's classifier does not fit the new vectors, and is dropped; run probe -o again"}
}
