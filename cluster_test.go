package eigenpair_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
)

func clustered(t *testing.T, model *eigenpair.Model, n int, on eigenpair.Side) *eigenpair.Clustering {
	t.Helper()
	return must(model.Cluster(t.Context(), n, eigenpair.ClusterOptions{On: on}))(t)
}

// randIndex returns the adjusted Rand index of a clustering and some classes.
func randIndex[T comparable](of []int, class func(i int) T) float64 {
	type cell struct {
		part  int
		class T
	}
	var both, inPart, inClass float64 // pairs of things
	cells, parts, classes := map[cell]float64{}, map[int]float64{}, map[T]float64{}
	for i, part := range of {
		both, inPart, inClass = both+cells[cell{part, class(i)}], inPart+parts[part], inClass+classes[class(i)]
		cells[cell{part, class(i)}]++
		parts[part]++
		classes[class(i)]++
	}
	chance := inPart * inClass / float64(len(of)*(len(of)-1)/2)
	return (both - chance) / ((inPart+inClass)/2 - chance)
}

func wantClasses[T comparable](t *testing.T, of []int, class func(i int) T, least float64) {
	t.Helper()
	if index := randIndex(of, class); !(index >= least) {
		t.Errorf("the adjusted Rand index is %.3f, and should be at least %g", index, least)
	}
}

func TestClusterFindsPlantedClustersAndTheirConductance(t *testing.T) {
	pairs := plantedClusters(5, 150, 5, 0.1)
	model, w := modelToProbe(t, pairs, eigenpair.EmbedOptions{K: 8}), denseGraph(pairs, 0.1)
	found := must(model.Cluster(t.Context(), 5, eigenpair.ClusterOptions{}))(t)
	for i, part := range found.Of {
		if part != found.Of[i%5] {
			t.Fatalf("items %d and %d are apart", i, i%5)
		}
	}
	for part, cluster := range found.Clusters {
		leaving := crossing(w, func(i int) int { return int(math.Min(1, math.Abs(float64(found.Of[i]-part)))) }) / 2
		wantClose(t, fmt.Sprint("size and cut of cluster ", part),
			[]float64{float64(cluster.Size), cluster.Conductance * cluster.Weight}, []float64{30, leaving}, 1e-12)
	}
	if singles := must(model.Cluster(t.Context(), 150, eigenpair.ClusterOptions{}))(
		t,
	); singles.Clusters[149].Size != 1 ||
		!strings.Contains(singles.Notes[0], "`K: 150`") {
		t.Errorf("150 clusters end with %+v, and the notes are %q", singles.Clusters[149], singles.Notes)
	}
	for _, n := range []int{-1, 151} {
		_, err := model.Cluster(t.Context(), n, eigenpair.ClusterOptions{})
		wantRefusal(t, err, "from 1 to 150")
	}
}

func TestModularityAndCohesionLeaveOutSelfPairs(t *testing.T) {
	groups := topicalGroups(200, 40)
	found := clustered(t, modelToProbe(t, groups, eigenpair.EmbedOptions{K: 12}), 4, "")
	wantClasses(t, found.Of, func(i int) int { return i % 4 }, 1)
	w := denseGraph(groups, 0)
	inside, weights := make([]float64, 4), make([]float64, 4)
	total := mat.Sum(w) - mat.Trace(w)
	for i, a := range found.Of {
		for j, b := range found.Of {
			if i == j {
				continue
			}
			weights[a] += w.At(i, j) / total
			if a == b {
				inside[a] += w.At(i, j) / total
			}
		}
	}
	modularity := 0.0
	for part, cluster := range found.Clusters {
		modularity += inside[part] - weights[part]*weights[part]
		wantClose(t, "cohesion", []float64{cluster.Cohesion}, []float64{inside[part] / weights[part]}, 1e-5)
	}
	wantClose(t, "modularity", []float64{found.Modularity}, []float64{modularity}, 1e-5)
}

func TestClusterChoosesThePlantedNumber(t *testing.T) {
	for _, count := range []int{2, 5, 12} {
		model := modelToProbe(t, plantedClusters(7, 40*count, count, 0.1), eigenpair.EmbedOptions{K: 24})
		found := clustered(t, model, 0, "")
		if len(found.Clusters) != count || !(found.Choice.Clarity > 0.1) {
			t.Errorf("of %d planted clusters it found %d, with %+v", count, len(found.Clusters), found.Choice)
		}
		if given := clustered(t, model, count, ""); !slices.Equal(given.Of, found.Of) || given.Choice != nil {
			t.Errorf("giving the number %d makes other clusters, or a choice", count)
		}
	}
	random := modelToProbe(t, plantedClusters(7, 400, 2, 1), eigenpair.EmbedOptions{K: 24})
	if said := clustered(t, random, 0, "").Choice.Sentence(); !strings.Contains(said, "slices of one mass") {
		t.Errorf("of a random graph it says %q", said)
	}
}

func TestClusterKnowsWhenThereAreMoreThanItsColumnsShow(t *testing.T) {
	islands := modelToProbe(t, separatePaths(slices.Repeat([]int{5}, 70)...), eigenpair.EmbedOptions{K: 4})
	found := clustered(t, islands, 0, "")
	wantClasses(t, found.Of, func(i int) int { return i / 5 }, 1)
	if found.Choice.Verdict != eigenpair.ChoiceSeparate || len(found.Notes) > 0 {
		t.Errorf("got %+v, with the notes %q", found.Choice, found.Notes)
	}
	wantNote(t, clustered(t, islands, 3, "").Notes, "70 separate parts", true)

	found = clustered(t, modelToProbe(t, plantedClusters(1, 400, 10, 0.02), eigenpair.EmbedOptions{K: 3}), 0, "")
	if verdict := found.Choice.Verdict; verdict != eigenpair.ChoiceCapped {
		t.Errorf("%d of 10 clusters are a %s choice", len(found.Clusters), verdict)
	}
}

// blobOf returns the blob of a row of unevenBlobs.
func blobOf(row int) int { return min(1, row/1500) + min(1, row/1800) }

// unevenBlobs has 1,500 rows around the origin, 300 at a distance along x, and 100 along y.
func unevenBlobs(seed uint64, distance float64) *eigenpair.Table {
	stream := rand.New(rand.NewPCG(seed, 1))
	var values []float32
	for row := range 1900 {
		x, y := distance*float64(blobOf(row)%2), distance*float64(blobOf(row)/2)
		values = append(values, float32(x+stream.NormFloat64()), float32(y+stream.NormFloat64()))
	}
	return tableOf(numberColumns("x", "y"), values...)
}

// Modularity alone would halve the large blob, and join the small ones.
func TestUnevenBlobsAreFoundAndNewRowsJoinThem(t *testing.T) {
	for seed, distance := range []float64{5.5, 7} {
		model := modelToProbe(t, unevenBlobs(uint64(seed), distance), eigenpair.EmbedOptions{K: 16})
		found := clustered(t, model, 3, "")
		wantClasses(t, found.Of, blobOf, 0.95)
		if distance != 7 {
			continue
		}
		wantClasses(t, clustered(t, model, 0, "").Of, blobOf, 0.95)
		_, saved := saveAndLoad(t, must(model.WithClusters(t.Context(), found, nil))(t))
		centres := tableOf(numberColumns("x", "y"), 0, 0, 7, 0, 0, 7)
		labels := must(saved.Apply(t.Context(), centres, eigenpair.ApplyOptions{}))(t).Vectors.Labels
		if !slices.Equal(labels, []string{"0", "1", "2"}) {
			t.Errorf("the blobs' centres get the clusters %q", labels)
		}
	}
}

func TestRowsAreMarkedByTheirColumns(t *testing.T) {
	stream := rand.New(rand.NewPCG(1, 1))
	var values []float32
	for row := range 120 {
		side := float64(min(1, row%3))
		values = append(values, float32(20*side+stream.NormFloat64()), float32(stream.NormFloat64()), float32(side))
	}
	table := tableOf([]eigenpair.Column{
		{Name: "time", Offset: 1e9}, {Name: "noise"}, {Name: "shade", Categories: []string{"dark", "light"}},
	}, values...)
	found := clustered(t, modelToProbe(t, table, eigenpair.EmbedOptions{K: 8, NoStandardize: true}), 2, "")
	many, few := found.Clusters[0], found.Clusters[1]
	if many.Name != "high time, shade = light" || few.Name != "low time, shade = dark" || found.Things() != "rows" {
		t.Fatalf("the clusters of %s are %+v", found.Things(), found.Clusters)
	}
	time, shade := many.Contrasts[0], many.Contrasts[1]
	wantClose(t, "contrasts", []float64{time.Inside - 1e9, time.Outside - 1e9}, []float64{20, 0}, 0.4)
	if !time.Means || shade != (eigenpair.Contrast{Inside: 1}) {
		t.Errorf("the contrasts are %+v", many.Contrasts)
	}
	for _, id := range many.Examples {
		row := slices.Index(table.IDs, id)
		if found.Of[row] != 0 || math.Abs(float64(values[3*row+1])) > 0.3 {
			t.Errorf("the example %q has the cells %v", id, values[3*row:][:3])
		}
	}
}

func TestGroupsAreMarkedByTheirItemsAndItemsByTheirHubs(t *testing.T) {
	groups := topicalGroups(200, 40)
	model := modelToProbe(t, groups, eigenpair.EmbedOptions{K: 8})
	topicOf := func(id string) int { return must(strconv.Atoi(id[1:]))(t) % 4 }
	for side, kind := range map[eigenpair.Side]eigenpair.MarkKind{"groups": "items", "items": "members"} {
		found := clustered(t, model, 4, side)
		for _, cluster := range found.Clusters {
			topic := topicOf(cluster.Examples[0])
			isForeign := func(id string) bool { return topicOf(id) != topic }
			if found.MarkedBy != kind || len(cluster.Marks) != 8 || len(cluster.Examples) != 5 ||
				slices.ContainsFunc(slices.Concat(cluster.Marks, cluster.Examples), isForeign) {
				t.Errorf("a cluster of %s, marked by %s, is %+v", side, found.MarkedBy, cluster)
			}
		}
	}
	found := clustered(t, model, 4, eigenpair.SideGroups)
	first, holders := found.Clusters[0], map[int32]bool{}
	for i, group := range groups.Group {
		if groups.ItemIDs[groups.Item[i]] == first.Marks[0] && found.Of[group] == 0 {
			holders[group] = true
		}
	}
	wantClose(t, "share", []float64{first.Contrasts[0].Inside * float64(first.Size)},
		[]float64{float64(len(holders))}, 1e-9)
}

func TestItemsAreMarkedByTheirOwnFeatures(t *testing.T) {
	pairs, tags := plantedClusters(1, 120, 4, 0.1), topicalGroups(120, 40)
	tags.GroupIDs = pairs.IDs
	rows := mixedTable(120)
	rows.IDs = pairs.IDs
	model := modelToProbe(t, &eigenpair.PairsWithFeatures{Pairs: pairs, Features: tags}, eigenpair.EmbedOptions{K: 8})
	for _, cluster := range clustered(t, model, 4, "").Clusters {
		if must(strconv.Atoi(cluster.Marks[0][1:]))(t)%4 != must(strconv.Atoi(cluster.Examples[0]))(t)%4 {
			t.Errorf("got the cluster %+v", cluster)
		}
	}
	pairs = plantedClusters(1, 120, 3, 0.1)
	model = modelToProbe(t, &eigenpair.PairsWithFeatures{Pairs: pairs, Features: rows}, eigenpair.EmbedOptions{K: 8})
	found := clustered(t, model, 3, "")
	if low := found.Clusters[found.Of[0]]; found.MarkedBy != eigenpair.MarkFeatures || low.Marks[0] != "low x" {
		t.Errorf("got the cluster %+v, marked by %s", low, found.MarkedBy)
	}
}

func TestEveryModelClustersAndMaps(t *testing.T) {
	models := sampleModels(t)
	images, _ := stripes(24)
	models["images"] = headOf(t, images, eigenpair.TrainOptions{})
	models["trained table"] = headOf(t, mixedTable(30), eigenpair.TrainOptions{})
	models["noise"] = modelToProbe(t, mixedTable(12), eigenpair.EmbedOptions{K: 4, Noise: 1})
	for name, input := range map[string]eigenpair.Input{
		"one pair":   completeOn(2),
		"complete":   completeOn(9),
		"star":       starOf(9),
		"islands":    separatePaths(2, 2, 2, 2, 3),
		"self-pairs": joined(5, func(join func(a, b int)) { join(0, 0); join(1, 1); join(2, 2); join(3, 4) }),
		"equal rows": tableOf(numberColumns("x"), 1, 1, 1),
	} {
		models[name] = modelToProbe(t, input, eigenpair.EmbedOptions{})
	}
	for name, model := range models {
		t.Run(name, func(t *testing.T) {
			found := clustered(t, model, 0, "")
			for _, cluster := range append(found.Clusters, clustered(t, model, 1, "").Clusters...) {
				if cluster.Size == 0 || len(cluster.Examples) == 0 || len(cluster.Marks) != len(cluster.Contrasts) {
					t.Errorf("got the cluster %+v", cluster)
				}
			}
			must(json.Marshal(found))(t) // which refuses NaN
			places := must(model.Map(t.Context(), eigenpair.MapOptions{}))(t)
			isOutside := func(x float32) bool { return !(x >= 0 && x <= 1) }
			coordinates := slices.Concat(places.X, places.Y)
			if !slices.Equal(places.IDs, found.IDs) || slices.ContainsFunc(coordinates, isOutside) {
				t.Errorf("got the map %+v", places)
			}
			if _, err := model.WithClusters(t.Context(), found, nil); (err == nil) != (len(found.Clusters) > 1) {
				t.Errorf("learning %d clusters: %v", len(found.Clusters), err)
			}
		})
	}
	reduced := must(models["text"].ForApply())(t)
	_, err := reduced.Cluster(t.Context(), 2, eigenpair.ClusterOptions{})
	wantRefusal(t, err, "apply")
	_, err = reduced.Map(t.Context(), eigenpair.MapOptions{On: eigenpair.SideItems})
	wantRefusal(t, err, "apply")
}

func TestClustersAndMapsIgnoreThreadsAndObeyCancelling(t *testing.T) {
	model := modelToProbe(t, plantedClusters(3, 1200, 6, 0.4), eigenpair.EmbedOptions{K: 3})
	run := func(threads int) []any {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		return []any{clustered(t, model, 0, ""), must(model.Map(t.Context(), eigenpair.MapOptions{}))(t)}
	}
	if !reflect.DeepEqual(run(1), run(2)) {
		t.Error("the results depend on the number of threads")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, clusterErr := model.Cluster(ctx, 0, eigenpair.ClusterOptions{})
	_, mapErr := model.Map(ctx, eigenpair.MapOptions{})
	if !errors.Is(clusterErr, context.Canceled) || !errors.Is(mapErr, context.Canceled) {
		t.Errorf("after cancelling, got %v and %v", clusterErr, mapErr)
	}
}

// trustworthiness is that of Venna and Kaski at 10 neighbours, over every seventh row.
func trustworthiness(table *eigenpair.Table, places *eigenpair.Map) float64 {
	const k, step = 10, 7
	n, width := len(table.IDs), len(table.Columns)
	byDistance := func(self int, square func(j int) float32) []int {
		others, squares := []int{}, make([]float32, n)
		for j := range n {
			if squares[j] = square(j); j != self {
				others = append(others, j)
			}
		}
		slices.SortFunc(others, func(a, b int) int { return cmp.Compare(squares[a], squares[b]) })
		return others
	}
	penalty, queries := 0, 0
	for i := 0; i < n; i += step {
		inTable := byDistance(i, func(j int) (square float32) {
			for c, value := range table.Values[i*width:][:width] {
				square += (value - table.Values[j*width+c]) * (value - table.Values[j*width+c])
			}
			return square
		})
		onMap := byDistance(i, func(j int) float32 {
			x, y := places.X[i]-places.X[j], places.Y[i]-places.Y[j]
			return x*x + y*y
		})
		for _, j := range onMap[:k] {
			penalty += max(0, slices.Index(inTable, j)+1-k)
		}
		queries++
	}
	return 1 - 2*float64(penalty)/float64(queries*k*(2*n-3*k-1))
}

// A rolled sheet overlaps itself in any flat projection. With 4 neighbours, the map must search among the vectors.
func TestTheMapUnrollsASheet(t *testing.T) {
	stream := rand.New(rand.NewPCG(2, 2))
	var values []float32
	for range 700 {
		turn := 5 + 9*stream.Float64()
		sin, cos := math.Sincos(turn)
		values = append(values, float32(turn*cos), float32(20*stream.Float64()), float32(turn*sin))
	}
	table := tableOf(numberColumns("x", "y", "z"), append(values, values[:3]...)...)
	for _, neighbors := range []int{10, 4} {
		model := modelToProbe(t, table, eigenpair.EmbedOptions{K: 16, Neighbors: neighbors})
		places := must(model.Map(t.Context(), eigenpair.MapOptions{}))(t)
		if trust := trustworthiness(table, places); !(trust > 0.98) {
			t.Errorf("with %d neighbours the trustworthiness is %.4f", neighbors, trust)
		}
		if places.X[700] != places.X[0] || places.Y[700] != places.Y[0] {
			t.Error("equal rows lie apart")
		}
	}
}

// The floors are 0.02 below the better of textbook spectral clustering and k-means on the unit vectors.
func TestClustersOfPublicData(t *testing.T) {
	for _, set := range []struct {
		name, file string
		on         eigenpair.Side
		classes    int
		floor      float64
	}{
		{"cora", "pairs.tsv", "", 7, 0.23},
		{"digits", "table.csv", "", 10, 0.836},
		{"sms-spam", "groups.tsv", eigenpair.SideGroups, 2, 0.47},
	} {
		t.Run(set.name, func(t *testing.T) {
			found := clustered(t, loadLabelledSet(t, set.name, set.file, 64).model, set.classes, set.on)
			classOf := map[string]string{}
			path := dataPath(t, set.name, "labels.tsv")
			for _, label := range must(dataset.ReadLabels(t.Context(), path, dataset.Options{}))(t) {
				classOf[label.ID] = label.Class
			}
			wantClasses(t, found.Of, func(i int) string { return classOf[found.IDs[i]] }, set.floor)
		})
	}
}
