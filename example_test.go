package eigenpair_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"sync"

	"github.com/eigenpair/eigenpair"
)

// twoCircles is two circles of four friends, and one friendship between them.
var twoCircles = &eigenpair.Pairs{
	IDs:    []string{"ana", "bo", "cy", "di", "wu", "xi", "yan", "zoe"},
	First:  []int32{0, 0, 0, 1, 1, 2, 3, 4, 4, 4, 5, 5, 6},
	Second: []int32{1, 2, 3, 2, 3, 3, 4, 5, 6, 7, 6, 7, 7},
}

// Embed pairs, learn from one label a class, and bound the error of the best classifier.
func Example() {
	ctx := context.Background()
	model, err := eigenpair.Embed(ctx, twoCircles, eigenpair.EmbedOptions{K: 2})
	if err != nil {
		log.Fatal(err)
	}
	probed, err := model.Probe(ctx, []eigenpair.Label{{ID: "ana", Class: "chess"}, {ID: "zoe", Class: "go"}},
		eigenpair.ProbeOptions{})
	if err != nil {
		log.Fatal(err)
	}
	var labels []eigenpair.Label
	for _, p := range probed.Predictions {
		labels = append(labels, eigenpair.Label{ID: p.ID, Class: p.Label})
	}
	fmt.Println(labels)

	// A certificate is about whatever labels it is given; these happen to be the true ones.
	certificate, err := model.Certify(ctx, labels, eigenpair.CertifyOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f%% of pairs cross classes; vacuous: %t\n", 100*certificate.Leakage, *certificate.Vacuous)
	// Output:
	// [{ana chess} {bo chess} {cy chess} {di chess} {wu go} {xi go} {yan go} {zoe go}]
	// 12% of pairs cross classes; vacuous: false
}

// A service loads a model once, and labels new items from any number of goroutines.
func Example_service() {
	folder, err := os.MkdirTemp("", "service")
	if err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(folder, "friends.model")
	if err := saveClassifier(path); err != nil {
		log.Fatal(err)
	}

	model, err := eigenpair.Load(path)
	if err != nil {
		log.Fatal(err)
	}
	requests := [][]eigenpair.Link{{{ID: "bo"}, {ID: "cy"}}, {{ID: "xi", Weight: 3}, {ID: "di"}}, {{ID: "stranger"}}}
	replies := make([]string, len(requests))
	var handlers sync.WaitGroup
	for i, friends := range requests {
		handlers.Go(func() {
			placement, err := model.ApplyItem(friends)
			replies[i] = placement.Label
			if err != nil {
				replies[i] = err.Error()
			}
		})
	}
	handlers.Wait()
	fmt.Printf("%q\n", replies)
	_ = os.RemoveAll(folder)
	// Output: ["chess" "go" "it touches nothing that the model knows"]
}

// saveClassifier does what the commands embed and probe -o do.
func saveClassifier(path string) error {
	ctx := context.Background()
	model, err := eigenpair.Embed(ctx, twoCircles, eigenpair.EmbedOptions{K: 2})
	if err != nil {
		return err
	}
	probed, err := model.Probe(ctx, []eigenpair.Label{{ID: "ana", Class: "chess"}, {ID: "zoe", Class: "go"}},
		eigenpair.ProbeOptions{})
	if err != nil {
		return err
	}
	return probed.Model.Save(path)
}
