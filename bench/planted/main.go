// Command planted writes a random graph with known classes, as FOLDER/pairs.tsv and
// FOLDER/labels.tsv.
//
//	go run ./bench/planted -items 1000000 -pairs 10000000 FOLDER
//
// There are 50 classes of 8 clusters each, and popularity has a Pareto tail. A pair stays in
// its cluster with a probability from 0.35 to 0.75, and in its class with 0.85. Ids are
// shuffled, so the file's order tells a solver nothing.
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sort"
)

const classes, clustersPerClass = 50, 8

// A cluster draws its members by popularity.
type cluster struct {
	ids        []int
	cumulative []float64
	cohesion   float64
}

func (c *cluster) draw(rng *rand.Rand) int {
	return c.ids[sort.SearchFloat64s(c.cumulative, rng.Float64()*c.cumulative[len(c.ids)-1])]
}

func plant(rng *rand.Rand, items int) []cluster {
	const tail, mostPopular = 2.2, 300
	ids, clusters := rng.Perm(items), make([]cluster, classes*clustersPerClass)
	for i := range clusters {
		c, total := &clusters[i], 0.0
		c.ids = ids[i*items/len(clusters) : (i+1)*items/len(clusters)]
		c.cohesion = 0.35 + 0.4*rng.Float64()
		for range c.ids {
			total += min(mostPopular, math.Exp(rng.ExpFloat64()/tail))
			c.cumulative = append(c.cumulative, total)
		}
	}
	return clusters
}

func write(path string, fill func(*bufio.Writer)) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	fill(out)
	return errors.Join(out.Flush(), file.Close())
}

func main() {
	items, pairs := flag.Int("items", 200_000, "at least 400"), flag.Int("pairs", 2_000_000, "lines of pairs.tsv")
	flag.Parse()
	if flag.NArg() != 1 || *items < classes*clustersPerClass {
		log.Fatal("usage: planted [-items N] [-pairs M] FOLDER, with N at least 400")
	}
	rng, folder := rand.New(rand.NewPCG(1, 1)), flag.Arg(0)
	clusters := plant(rng, *items)
	writePairs := func(out *bufio.Writer) {
		for pair := range *pairs {
			home := pair % len(clusters)
			away := home
			if u := rng.Float64(); u > 0.85 {
				away = rng.IntN(len(clusters))
			} else if u > clusters[home].cohesion {
				away = home - home%clustersPerClass + rng.IntN(clustersPerClass)
			}
			fmt.Fprintf(out, "%d\t%d\n", clusters[home].draw(rng), clusters[away].draw(rng))
		}
	}
	writeLabels := func(out *bufio.Writer) {
		for i, c := range clusters {
			for _, id := range c.ids {
				fmt.Fprintf(out, "%d\t%d\n", id, i/clustersPerClass)
			}
		}
	}
	err := errors.Join(os.MkdirAll(folder, 0o755),
		write(filepath.Join(folder, "pairs.tsv"), writePairs), write(filepath.Join(folder, "labels.tsv"), writeLabels))
	if err != nil {
		log.Fatal(err)
	}
}
