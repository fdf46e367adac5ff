package dataset_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
)

func ExampleReadPairs() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(folder, "bought-together.csv")
	content := "March sales\nWeight;From;To\n1,5;tea;honey\n2;honey;bread\n"
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		log.Fatal(err)
	}

	pairs, err := dataset.ReadPairs(context.Background(), path, dataset.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(pairs.IDs, pairs.First, pairs.Second, pairs.Weights)

	_ = os.RemoveAll(folder)
	// Output: [tea honey bread] [0 1] [1 2] [1.5 2]
}

func ExampleWriteVectors() {
	vectors := &eigenpair.Vectors{IDs: []string{"tea", "=1+1"}, K: 2, Values: []float32{0.5, -1, 0.25, 2}}
	if err := dataset.WriteVectors("-", vectors, nil); err != nil {
		log.Fatal(err)
	}
	// Output:
	// id,f1,f2
	// tea,0.5,-1
	// '=1+1,0.25,2
}
