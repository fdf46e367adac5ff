package eigenpair

import (
	"cmp"
	"errors"
	"slices"

	"github.com/eigenpair/eigenpair/internal/modelfile"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

const dialectKey = "dialect"

// Save writes the model to one safetensors file, whole or not at all.
func (m *Model) Save(path string) (err error) {
	defer publish(&err)
	input, err := m.source()
	if err != nil {
		return err
	}
	w := modelfile.NewWriter(m.world())
	w.JSON("info", m.info)
	if m.dialect != "" {
		w.JSON(dialectKey, m.dialect)
	}
	m.kind.save(m, w, input)
	names := []string{}
	for _, a := range m.attachments {
		a.save(m, w)
		names = append(names, a.name())
	}
	w.JSON(modelfile.AttachmentsKey, names)
	return w.Save(path)
}

// Load reads a model of any released format, and verifies its checksums. The graph and the rows are
// read when a call first needs them. Until then, or until [Model.Close], the file stays open.
func Load(path string) (_ *Model, err error) {
	defer publish(&err)
	r, err := modelfile.Open(nil, path)
	if err != nil {
		return nil, err
	}
	m := &Model{closeFile: r.Close}
	if m.loadInfo(r) {
		m.loadKind(r)
	}
	if _, has := r.Metadata[dialectKey]; has {
		r.JSON(dialectKey, &m.dialect)
	}
	m.loadAttachments(r)
	if !r.OK() {
		return nil, errors.Join(r.Err(), r.Close())
	}
	if m.info.ForApply {
		m.dropInput()
		return m, r.Close()
	}
	m.setSource(func() (*source, error) {
		input := m.kind.loadSource(m, r)
		return input, errors.Join(r.Err(), r.Close())
	})
	return m, nil
}

// loadInfo reports whether the file's info is sound.
func (m *Model) loadInfo(r *modelfile.Reader) bool {
	info := &m.info
	r.JSON("info", info)
	r.Require(info.K >= 1 && info.K == len(info.Eigenvalues), "info")
	r.Require(info.Teleport >= 0 && info.Teleport < 1 && info.Tolerance > 0, "info")
	if info.Training != nil {
		return r.Require(info.Noise == nil, "info")
	}
	r.Require(info.K <= info.Items || info.ForApply && (info.Kind == KindText || info.Kind == KindCounts), "info")
	r.Require(!info.ForApply || info.Kind != KindTable && info.Kind != KindImages, "info")
	return r.Require(info.fitsKind() && info.Pairs > 0 && info.TotalWeight > 0, "info")
}

// fitsKind reports whether the counts of an embedding are possible for its kind.
func (i Info) fitsKind() bool {
	if n := i.Noise; n != nil {
		return i.hasShape(n.Shape) && n.check() == nil && i.Items == i.Groups*n.Views && i.K <= i.Groups
	}
	switch i.Kind {
	case KindPairs:
		return i.Groups == 0
	case KindTable:
		return i.Groups == 0 && i.Neighbors > 0 && i.Neighbors <= maxNeighbors
	case KindGroups, KindBaskets, KindText, KindCounts:
		return i.Groups > 0
	}
	return false
}

// hasShape reports whether the model is of images of a valid shape or, if that is nil, of a table.
func (i Info) hasShape(shape *Shape) bool {
	if shape == nil {
		return i.Kind == KindTable
	}
	return i.Kind == KindImages && shape.valid()
}

// loadKind chooses the model's kind by its info, and reads its sides. The reader keeps any error, for the caller.
func (m *Model) loadKind(r *modelfile.Reader) {
	if m.info.Training != nil {
		m.loadEncoder(r)
		return
	}
	items, groups := m.loadNodes(r, ranks.Even(nil, m.info.Items), ranks.Even(nil, m.info.Groups))
	switch {
	case m.info.Noise != nil: // before tables, since its Kind may be KindTable too
		groups.Repeats = r.Repeats(m.info.Groups)
		m.setNoise(items, groups, r.Encoding())
	case m.info.Features != nil && r.Require(m.info.Kind == KindPairs && !m.info.ForApply, "info"):
		m.loadFeatures(r, items)
	case m.info.Kind == KindTable:
		items.Repeats = r.Repeats(m.info.Items)
		m.setTable(items, r.Encoding())
	default:
		m.setPairsOrGroups(r, items, groups)
	}
	m.setVectors(items, groups)
}

// loadNodes returns nil for groups that the model lacks.
func (m *Model) loadNodes(r *modelfile.Reader, itemOwners, groupOwners ranks.Split) (items, groups *spectral.Nodes) {
	items = r.Nodes("", itemOwners, m.info.K)
	switch {
	case m.info.Groups == 0:
	case m.info.ForApply:
		groups = spectral.NewNodes(nil)
	default:
		groups = r.Nodes(groupsPrefix, groupOwners, m.info.K)
	}
	return items, groups
}

func (m *Model) setPairsOrGroups(r *modelfile.Reader, items, groups *spectral.Nodes) {
	if groups == nil {
		m.setPairs(items)
	} else {
		m.setGroups(items, groups, loadWordRule(r))
	}
}

func (m *Model) loadAttachments(r *modelfile.Reader) {
	var names []string
	r.JSON(modelfile.AttachmentsKey, &names)
	r.Require(slices.Contains(names, landingName) == (m.info.ForApply && m.info.Groups > 0), landingName)
	for _, name := range names {
		load, known := attachmentLoaders[name]
		if !known {
			r.Fail("it holds %q from a newer eigenpair, which this one cannot read", name)
		}
		if r.OK() {
			m.attachments = append(m.attachments, load(m, r))
		}
	}
}

// LoadShard is [Load] for one rank of the command line's MPI job. It reads the rank's part of a model
// of pairs or groups, without any probe or alignment. That serves [Model.Certify] and [Model.Ask].
func LoadShard(job *ranks.Job, path string) (_ *Model, err error) {
	defer publish(&err)
	w := job.World()
	r, err := modelfile.Open(w, path)
	if err == nil {
		defer r.Close() //nolint:errcheck // it is only read
	}
	if err := w.Agree(err); err != nil {
		return nil, err
	}
	m := &Model{job: job}
	ofRows := []Kind{KindTable, KindCounts, KindImages}
	if m.loadInfo(r) && (slices.Contains(ofRows, m.info.Kind) || m.info.Features != nil) {
		r.Fail("`Job` takes a model of pairs without features, or of groups, baskets or text")
	}
	if m.info.ForApply {
		r.Keep(errForApply)
	}
	input := &source{entries: r.Entries(m.info.Pairs, cmp.Or(m.info.Groups, m.info.Items), m.info.Items)}
	if err := w.Agree(r.Err()); err != nil {
		return nil, err
	}
	itemOwners, groupOwners, err := spectral.ChooseOwners(w, m.info.Items, m.info.Groups, input.entries)
	if err != nil {
		return nil, err
	}
	if err := m.checkMemoryToCertify(max(m.info.Items, m.info.Groups)); err != nil {
		return nil, err
	}
	items, groups := m.loadNodes(r, itemOwners, groupOwners)
	m.setPairsOrGroups(r, items, groups)
	m.setSource(func() (*source, error) { return input, nil })
	return m, w.Agree(r.Err())
}
