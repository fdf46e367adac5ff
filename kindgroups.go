package eigenpair

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/equal"
	"github.com/eigenpair/eigenpair/internal/familiar"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/features"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/labels"
	"github.com/eigenpair/eigenpair/internal/modelfile"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/spectral"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

// groupsPrefix starts the names of the groups' tensors.
const groupsPrefix = "groups."

// groupsKind is groups of items: users, baskets or messages.
type groupsKind struct {
	embedded
	isText bool // whether the groups are messages
	// named says whether a group's id means the same in another file. A line number does not.
	named bool
	words wordRule
}

func (m *Model) setGroups(items, groups *spectral.Nodes, words wordRule) {
	k := groupsKind{isText: m.info.Kind == KindText, named: m.info.Kind == KindGroups, words: words}
	order := labels.ByLine
	if k.named {
		order = labels.ByNumber
	}
	m.kind = k
	m.items = newCollection(SideItems, items, labels.ByNumber)
	m.groups = newCollection(SideGroups, groups, order)
	if m.info.Kind == KindCounts {
		m.kind = countsKind{k}
		m.items.auxiliary = true
	}
}

// startGroups gives a new model its ids and its graph.
func (m *Model) startGroups(groups *Groups) error {
	m.info.Kind = cmp.Or(groups.Kind, KindGroups)
	words := wholeWords
	if groups.Kind == KindText {
		words = unspacedTrigrams
	}
	groups = words.apply(groups)
	input := spectral.Input{
		Items:   spectral.NewNodes(groups.ItemIDs),
		Groups:  spectral.NewNodes(groups.GroupIDs),
		Entries: groups.entries(),
	}
	if groups.Kind == KindText {
		input = input.WithSortedItems(m.world())
	}
	input, err := m.startGraph(input)
	if err != nil {
		return err
	}
	if groups.Kind == KindText && m.info.Groups < ranks.Total(m.world(), len(groups.GroupIDs)) {
		return fault.Errorf("two messages have the same id; `ID` and `Ignore` say which column holds ids")
	}
	m.setGroups(input.Items, input.Groups, words)
	return m.keepTimes(groups.Times)
}

func (k groupsKind) collection(m *Model, side Side) (*collection, error) {
	if k.isText {
		side = cmp.Or(side, SideGroups)
	}
	return m.side(side)
}

// units tilts each vector by how often its thing was seen. Pairs and tables gain nothing by that.
func (k groupsKind) units(m *Model, on *collection) dense.Matrix {
	unitsOf := m.spectrum().Units
	if on.side == SideItems && !k.isText {
		unitsOf = m.spectrum().FineUnits
	}
	units := unitsOf(on.Vectors)
	for i, weight := range on.Weights {
		if on.side == SideItems { // whose weights include teleport
			weight = (weight - m.info.Teleport/float64(m.info.Items)) / (1 - m.info.Teleport)
		}
		spectral.TiltByCount(units.Row(i), max(1, weight*float64(m.info.Pairs)))
	}
	return units
}

func (k groupsKind) keys(m *Model, on *collection) ([]uint64, error) {
	if on.side == SideItems {
		return nil, nil
	}
	source, err := m.source()
	if err != nil {
		return nil, err
	}
	return equal.Groups(m.world(), on.Owners(), source.entries, k.ignoredByKeys(m)), nil
}

// ignoredByKeys returns the words that only one message has. A source that cannot be read is for keys to report.
func (k groupsKind) ignoredByKeys(m *Model) equal.ItemSet {
	source, err := m.source()
	if err != nil || !k.isText {
		return nil
	}
	return equal.SeenOnce(m.world(), source.entries, m.info.Items)
}

func (groupsKind) refuseLeak(m *Model, l *labelling) error {
	if l.on.side == SideItems {
		return nil
	}
	source, err := m.source()
	if err != nil {
		return err
	}
	return l.RefuseLeakedWords(m.groups.target(), m.items.target(), source.entries)
}

// features makes a group's items its features.
func (groupsKind) features(m *Model, on *collection) (*features.Set, error) {
	if on.side == SideItems {
		return nil, nil
	}
	source, err := m.source()
	if err != nil {
		return nil, err
	}
	return features.Counts(features.FromEntries(source.entries, m.info.Groups, m.info.Items), m.items.IDs), nil
}

func (groupsKind) featureWidth(m *Model, side Side) int {
	if side == SideItems {
		return 0
	}
	return m.info.Items
}

// locateGroup places a new group that holds known items.
func (m *Model) locateGroup(items []spectral.Link) location {
	var own features.Row
	for _, link := range items {
		own.Add(link.Position, float32(link.Weight))
	}
	return location{vector: m.extension().Group(m.items.Vectors, items), features: own.Merged()}
}

func (k groupsKind) save(m *Model, w *modelfile.Writer, input *source) {
	k.embedded.save(m, w, input)
	k.words.save(w)
	if input.times != nil {
		w.Add(tensorfile.Of(timesTensor, input.times))
	}
}

func (k groupsKind) place(_ context.Context, m *Model, on *collection, input Input, o ApplyOptions) (*batch, error) {
	groups, ok := input.(*Groups)
	if !ok {
		return nil, m.otherKind()
	}
	groups = k.words.apply(groups)
	positions, fresh := m.items.Positions(groups.ItemIDs)
	members := make([][]spectral.Link, len(groups.GroupIDs)) // the known items of each group
	spectral.AddLinks(members, groups.entries(), positions)
	if on.side == SideItems && (len(fresh) > 0 || o.On != "") {
		return k.placeItems(m, groups, fresh, members), nil
	}
	unknown := familiar.OfGroups(groups.entries(), len(members), func(item int32) bool { return positions[item] >= 0 })
	b := k.placeGroups(m, groups.GroupIDs, members, unknown)
	if len(fresh) > 0 {
		b.notes.Addf("%d of the %d items in these groups are not in the model, and are left out",
			len(fresh), len(groups.ItemIDs))
	}
	if on.side == SideItems {
		b.notes.Addf("no item is new, so these are the vectors of the groups (`On: groups`)")
	}
	return b, nil
}

func (k groupsKind) placeGroups(m *Model, ids []string, members [][]spectral.Link, unknown []float32) *batch {
	b := &batch{on: m.groups, ids: ids}
	b.locate = func(i int) (location, bool) {
		if len(members[i]) == 0 {
			return location{}, false
		}
		at := m.locateGroup(members[i])
		at.strangeness.Unknown = unknown[i]
		return at, true
	}
	ignored := sync.OnceValue(func() equal.ItemSet { return k.ignoredByKeys(m) })
	b.key = func(i int) (key uint64) {
		for _, link := range members[i] {
			key += ignored().Term(link.Position, float32(link.Weight))
		}
		return key
	}
	return b
}

// placeItems places the fresh items from the groups that hold them. A group that the model lacks
// stands in with the vector of its known items.
func (k groupsKind) placeItems(m *Model, groups *Groups, fresh []int, members [][]spectral.Link) *batch {
	vectors := dense.New(len(groups.GroupIDs), m.info.K)
	rows := make([]int, len(groups.GroupIDs)) // of each group's vector, or −1
	standIns := 0
	for g, id := range groups.GroupIDs {
		rows[g] = g
		switch position, known := m.groups.Find(id); {
		case known && k.named:
			copy(vectors.Row(g), m.groups.Vectors.Row(position))
		case len(members[g]) > 0:
			copy(vectors.Row(g), m.extension().Group(m.items.Vectors, members[g]))
			standIns++
		default:
			rows[g] = -1
		}
	}
	links := make([][]spectral.Link, len(groups.ItemIDs))
	spectral.AddLinks(links, groups.entries().Transposed(), rows)
	b := m.newItems(groups.ItemIDs, fresh, links, func(links []spectral.Link) location {
		return location{vector: m.extension().Item(vectors, links)}
	})
	if standIns > 0 {
		b.notes.Addf("groups that are new, and count by their known items: %d; `On: groups` gives their own vectors",
			standIns)
	}
	return b
}

func (groupsKind) placeItem(m *Model, links []Link) (location, error) {
	known, err := m.groups.resolve(links)
	if err != nil {
		return location{}, err
	}
	return location{vector: m.extension().Item(m.groups.Vectors, known)}, nil
}

func (k groupsKind) placeGroup(m *Model, links []Link) (location, error) {
	var items []Link
	for _, link := range links {
		for _, id := range k.words.items(link.ID) {
			items = append(items, Link{ID: id, Weight: link.Weight})
		}
	}
	known, err := m.items.resolve(items)
	if err != nil {
		return location{}, err
	}
	at := m.locateGroup(known)
	at.strangeness.Unknown = m.items.unknownShare(items)
	return at, nil
}

// A wordRule is a version of how a message's words become items. A model keeps the one that it was
// made with, so that it places new messages as it did when it was saved.
type wordRule int

const (
	// wholeWords takes each word as it is.
	wholeWords wordRule = iota + 1
	// unspacedTrigrams also cuts the phrases of scripts that have no spaces.
	unspacedTrigrams
)

// items returns those that one word gives.
func (r wordRule) items(word string) []string {
	if r == wholeWords || !ident.HasUnspaced(word) {
		return []string{word}
	}
	return ident.Trigrams(word)
}

// apply returns messages with each word replaced by its items.
func (r wordRule) apply(text *Groups) *Groups {
	if r == wholeWords || !slices.ContainsFunc(text.ItemIDs, ident.HasUnspaced) {
		return text
	}
	var vocabulary ident.Table
	itemsOf := make([][]int32, len(text.ItemIDs))
	for i, word := range text.ItemIDs {
		itemsOf[i] = vocabulary.AddAll(nil, r.items(word))
	}
	cut := &Groups{Kind: text.Kind, GroupIDs: text.GroupIDs, ItemIDs: vocabulary.IDs()}
	for i, word := range text.Item {
		for _, item := range itemsOf[word] {
			cut.Group = append(cut.Group, text.Group[i])
			cut.Item = append(cut.Item, item)
			if text.Weights != nil {
				cut.Weights = append(cut.Weights, text.Weights[i])
			}
		}
	}
	return cut
}

func (r wordRule) save(w *modelfile.Writer) { w.JSON(modelfile.WordRuleKey, r) }

func loadWordRule(r *modelfile.Reader) (rule wordRule) {
	r.JSON(modelfile.WordRuleKey, &rule)
	if rule < wholeWords || rule > unspacedTrigrams {
		r.Fail("its words were split by rule %d of a newer eigenpair, which this one lacks", rule)
	}
	return rule
}

// countsKind is a sparse table. Its rows are the groups, and its features the items.
type countsKind struct{ groupsKind }

func (countsKind) collection(m *Model, side Side) (*collection, error) {
	return m.side(cmp.Or(side, SideGroups))
}

func (countsKind) refuseLeak(m *Model, l *labelling) error {
	if l.on.side == SideItems {
		return nil
	}
	input, err := m.source()
	if err != nil {
		return err
	}
	return l.RefuseLeakedColumns(labels.SparseColumns(input.entries, m.info.Groups, m.items.IDs, l.Members))
}
