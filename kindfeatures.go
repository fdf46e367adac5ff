package eigenpair

import (
	"cmp"
	"context"

	"github.com/eigenpair/eigenpair/internal/familiar"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/features"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/joint"
	"github.com/eigenpair/eigenpair/internal/labels"
	"github.com/eigenpair/eigenpair/internal/modelfile"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

// PairsWithFeatures is a graph whose items have features of their own. An item may have pairs, features or both.
type PairsWithFeatures struct {
	Pairs *Pairs // [Model.Apply] also takes nil
	// Features is a [*Table] with a row for each item, or [*Groups] with a group for each, which holds its
	// words or tags and their counts.
	Features Input
}

func (p *PairsWithFeatures) validate() error {
	if p.Pairs != nil {
		if err := p.Pairs.validate(); err != nil {
			return err
		}
	}
	switch p.Features.(type) {
	case *Table, *Groups:
		return p.Features.validate()
	}
	return fault.Errorf("`Features` must be a table, or groups")
}

// describedIDs returns those of the items that have features.
func (p *PairsWithFeatures) describedIDs() []string {
	if table, ok := p.Features.(*Table); ok {
		return table.IDs
	}
	return p.Features.(*Groups).GroupIDs
}

func (p *PairsWithFeatures) dialect() Dialect {
	if p.Pairs == nil {
		return ""
	}
	return p.Pairs.Dialect
}

// FeaturesInfo describes the features of a model of pairs.
type FeaturesInfo struct {
	Count int `json:"count"` // a table's columns, or the distinct words or tags
	Items int `json:"items"` // that have any
	// Agreement is the probability that the ends of a pair have nearer features than random ends: ½ is chance.
	Agreement Figure `json:"agreement"`
	// Grouped means that each feature is a group of its items. Otherwise each item is paired with its nearest.
	Grouped bool `json:"grouped"`
}

const featureDialectKey = "features_dialect"

// featuresKind is one graph of items' pairs and their features.
type featuresKind struct {
	pairsKind
	*joint.Joint
	words   wordRule
	dialect Dialect // of the features
}

// A featureReader is a kind whose features come from a file of their own.
type featureReader interface {
	featureLayout() ([]Column, Dialect)
}

// FeatureLayout returns what package dataset needs to read the features of new items: the columns, which
// are nil unless the model keeps its features as a table, and how they were read.
func (m *Model) FeatureLayout() (list []Column, dialect Dialect) {
	if k, ok := m.kind.(featureReader); ok {
		return k.featureLayout()
	}
	return nil, ""
}

func (k featuresKind) featureLayout() (list []Column, dialect Dialect) {
	if k.Encoding != nil {
		for _, column := range k.Encoding.Columns {
			list = append(list, Column(column))
		}
	}
	return list, k.dialect
}

// startFeatures gives a new model its ids and its graph. The items that only have features come last.
func (m *Model) startFeatures(ctx context.Context, input *PairsWithFeatures, o EmbedOptions) error {
	if input.Pairs == nil {
		return fault.Errorf("there are no pairs: embed features alone as a table, as groups or as text")
	}
	k := featuresKind{words: unspacedTrigrams, dialect: input.Features.dialect()}
	p := &joint.Problem{
		Pairs:     input.Pairs.entries(),
		Neighbors: cmp.Or(o.Neighbors, defaultNeighbors),
		MayGroup:  o.Neighbors == 0,
		K:         m.info.K,
		Seed:      m.info.Seed,
		Progress:  o.Progress.of("finding nearest items"),
	}
	ids, err := k.pose(m, p, input, o)
	if err != nil {
		return err
	}
	if o.Neighbors == 0 {
		p.Neighbors = min(p.Neighbors, max(1, (len(p.Holders)-1)/2))
	}
	o.Progress.of("comparing the features")(0, 0)
	var found joint.Findings
	if k.Joint, found, err = joint.Join(ctx, p); err != nil {
		return err
	}
	m.info.Kind = KindPairs
	m.info.Items = len(ids)
	m.info.Neighbors = k.Neighbors
	m.info.Recall = Figure(found.Recall)
	m.info.Features = &FeaturesInfo{
		Count:     cmp.Or(len(p.Names), len(p.Cells)/len(ids)),
		Items:     len(p.Holders),
		Agreement: Figure(found.Agreement),
		Grouped:   k.Neighbors == 0,
	}
	if found.Share < 0.1 {
		m.notes().Addf("the features say little about the pairs, so they have only %.1f%% of the graph's weight; "+
			"a probe still learns from them", 100*found.Share)
	}
	m.items = newCollection(SideItems, spectral.NewNodes(ids), labels.ByNumber)
	m.kind = k
	m.setInput(source{entries: p.Pairs, features: &p.Data})
	return nil
}

// pose gives a problem its features, and returns the ids of all items.
func (k featuresKind) pose(m *Model, p *joint.Problem, input *PairsWithFeatures, o EmbedOptions) ([]string, error) {
	paired, described := ident.RangeOf(nil, input.Pairs.IDs), ident.RangeOf(nil, input.describedIDs())
	if err := ident.RefuseShift("the pairs' ids", paired, "the features'", described); err != nil {
		return nil, err
	}
	var ids ident.Table
	ids.AddAll(nil, input.Pairs.IDs)
	settlesUnits := o.Standardize || o.NoStandardize
	switch table, isTable := input.Features.(*Table); {
	case isTable && (settlesUnits || !joint.HoldsCounts(table.plain())):
		itemOf := ids.AddAll(nil, table.IDs)
		p.Items = ids.Len()
		p.SetTable(table.plain(), m.fitEncoding(table.plain(), o), itemOf)
	case settlesUnits:
		return nil, fault.Errorf("`Standardize` and `NoStandardize` are for a table, and these features are counts")
	default:
		counts := k.counts(input.Features)
		itemOf := ids.AddAll(nil, counts.IDs)
		p.Items = ids.Len()
		p.SetCounts(counts, itemOf)
	}
	return ids.IDs(), m.noteOverlap(ids.IDs(), len(input.Pairs.IDs), p.Holders)
}

// counts returns a table or groups as counts.
func (k featuresKind) counts(input Input) joint.Counts {
	groups, ok := input.(*Groups)
	if !ok {
		return joint.CountsOf(input.(*Table).plain())
	}
	if groups.Kind == KindText {
		groups = k.words.apply(groups)
	}
	return joint.Counts{IDs: groups.GroupIDs, Names: groups.ItemIDs, Entries: groups.entries()}
}

// noteOverlap counts the items that lack features or pairs. The first so many ids have pairs.
func (m *Model) noteOverlap(ids []string, paired int, holders []int32) error {
	holds := make([]bool, len(ids))
	for _, item := range holders {
		holds[item] = true
	}
	var without []string
	for item, id := range ids[:paired] {
		if !holds[item] {
			without = append(without, id)
		}
	}
	switch {
	case len(holders) < 2:
		return fault.Errorf("fewer than two items have a feature")
	case len(without) == paired:
		return fault.Errorf("no id has both pairs and features: the pairs name %s, and the features %s",
			fault.Examples(without), fault.Examples(ids[paired:]))
	case len(without) > 0:
		m.notes().Addf("items that have pairs but no features (%d): %s", len(without), fault.Examples(without))
	}
	if lone := ids[paired:]; len(lone) > 0 {
		m.notes().Addf("items that are in no pair, and have only their features (%d): %s",
			len(lone), fault.Examples(lone))
	}
	return nil
}

func (k featuresKind) newGraph(m *Model, input *source, teleport float64) *graph.Graph {
	return k.Graph(m.info.Items, input.entries, input.features, teleport)
}

func (k featuresKind) solve(ctx context.Context, m *Model, progress Progress) error {
	if err := k.pairsKind.solve(ctx, m, progress); err != nil {
		return err
	}
	input, _ := m.source() // the graph was made from it
	k.Joint = k.Solved(m.items.Nodes, input.entries, input.features, m.info.Teleport)
	m.kind = k
	return nil
}

func (k featuresKind) refuseLeak(m *Model, l *labelling) error {
	input, err := m.source()
	if err != nil {
		return err
	}
	return l.RefuseLeakedColumns(k.Suspects(m.info.Items, input.features, l.Members))
}

// learnFrom lets labels spread along the given pairs alone. The vectors already say what the features do.
func (k featuresKind) learnFrom(ctx context.Context, m *Model, on *collection, o ProbeOptions) (*probeInput, error) {
	input, err := k.pairsKind.learnFrom(ctx, m, on, o)
	if err != nil {
		return nil, err
	}
	input.along = func() (*graph.Graph, error) {
		given, err := m.source()
		if err != nil {
			return nil, err
		}
		return joint.PairsAlone(m.info.Items, given.entries), nil
	}
	return input, nil
}

func (k featuresKind) features(m *Model, _ *collection) (*features.Set, error) {
	input, err := m.source()
	if err != nil {
		return nil, err
	}
	return k.Features(m.info.Items, input.features), nil
}

func (k featuresKind) featureWidth(*Model, Side) int { return k.Width() }

func (k featuresKind) place(ctx context.Context, m *Model, _ *collection, input Input, o ApplyOptions) (*batch, error) {
	given, ok := input.(*PairsWithFeatures)
	if pairs, isPairs := input.(*Pairs); isPairs {
		given = &PairsWithFeatures{Pairs: pairs}
	} else if !ok {
		return nil, m.otherKind()
	}
	fresh := &freshItems{known: m.items, batch: &batch{on: m.items}}
	if given.Pairs != nil {
		fresh.addPairs(given.Pairs)
	}
	if err := k.addFeatures(fresh, given.Features); err != nil {
		return nil, err
	}
	if err := k.Prepare(ctx, fresh.items, o.Progress.of("finding nearest items")); err != nil {
		return nil, err
	}
	fresh.ids = fresh.numbers.IDs()
	fresh.locate = func(i int) (location, bool) {
		if !fresh.items[i].IsPlaceable() {
			return location{}, false
		}
		return k.locate(m, &fresh.items[i]), true
	}
	return fresh.batch, nil
}

func (k featuresKind) locate(m *Model, item *joint.New) location {
	return location{
		vector:      k.Place(m.extension(), m.items.Vectors, item),
		links:       item.Pairs,
		features:    item.Features,
		cells:       item.Cells,
		strangeness: familiar.Strangeness{Unknown: item.Unknown},
	}
}

func (k featuresKind) placeItem(m *Model, links []Link) (location, error) {
	known, err := m.items.resolve(links)
	if err != nil {
		return location{}, err
	}
	return k.locate(m, &joint.New{Pairs: known}), nil
}

// freshItems gathers the items of new input that a model lacks.
type freshItems struct {
	*batch
	known   *collection
	numbers ident.Table
	items   []joint.New
}

func (f *freshItems) item(id string) *joint.New {
	number := int(f.numbers.Add(id))
	if number == len(f.items) {
		f.items = append(f.items, joint.New{})
	}
	return &f.items[number]
}

func (f *freshItems) addPairs(pairs *Pairs) {
	fresh, links := linksToKnown(f.known, pairs, &f.notes)
	for _, i := range fresh {
		f.item(pairs.IDs[i]).Pairs = links[i]
	}
}

// addRows calls add for each id that the model lacks, and notes the others.
func (f *freshItems) addRows(ids []string, add func(item *joint.New, row int)) {
	_, fresh := f.known.Positions(ids)
	for _, row := range fresh {
		add(f.item(ids[row]), row)
	}
	if known := len(ids) - len(fresh); known > 0 {
		f.notes.Addf("items whose features are not used, since the model holds them already: %d", known)
	}
}

// addFeatures takes nil for none.
func (k featuresKind) addFeatures(f *freshItems, input Input) error {
	given, isTable := input.(*Table)
	switch {
	case input == nil:
		return nil
	case k.Encoding == nil:
		counts := k.counts(input)
		rows, unknown := k.KnownRows(counts)
		positions, _ := k.Words.Positions(counts.Names)
		isKnown := func(name int32) bool { return positions[name] >= 0 }
		shares := familiar.OfGroups(counts.Entries, len(counts.IDs), isKnown)
		f.addRows(counts.IDs, func(item *joint.New, row int) {
			item.Features = rows.Row(row)
			item.Unknown = shares[row]
		})
		if unknown > 0 {
			f.notes.Addf("features that are not in the model, and are left out: %d", unknown)
		}
		return nil
	case !isTable:
		return fault.Errorf("the model's features are the columns of a table, and these are words or tags")
	}
	table, err := given.plain().Conform(k.Encoding.Columns, &f.notes)
	if err != nil {
		return err
	}
	f.addRows(table.IDs, func(item *joint.New, row int) {
		if !table.IsBlank(row) {
			item.Cells = table.Row(row)
			item.Features = k.Encoding.Raw(item.Cells, &features.Row{})
		}
	})
	return nil
}

// reduce refuses, since a few dozen sums over a sparse row are enough to solve for it.
func (featuresKind) reduce(*Model) error {
	return fault.Errorf("this model places a new item by the stored items' features, or by vectors from which " +
		"those can be worked out, so it cannot be handed on without them")
}

func (k featuresKind) save(m *Model, w *modelfile.Writer, input *source) {
	k.pairsKind.save(m, w, input)
	k.Save(w, input.features)
	k.words.save(w)
	w.JSON(featureDialectKey, k.dialect)
}

func (k featuresKind) loadSource(m *Model, r *modelfile.Reader) *source {
	input := k.pairsKind.loadSource(m, r)
	input.features = k.LoadData(r, m.items.IDs)
	return input
}

func (m *Model) loadFeatures(r *modelfile.Reader, items *spectral.Nodes) {
	k := featuresKind{Joint: joint.Load(r, m.info.Items, m.info.K), words: loadWordRule(r)}
	r.JSON(featureDialectKey, &k.dialect)
	m.setPairs(items)
	m.kind = k
}
