package eigenpair

import (
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// LoadShard is [Load] for one rank of the command line's MPI job. It reads the rank's rows, which
// serve [Model.Certify] and [Model.Ask].
func LoadShard(job *ranks.Job, path string) (*Model, error) {
	w := job.World()
	r, closeFile := openModel(w, path)
	defer closeFile() //nolint:errcheck // it was only read
	if err := w.Agree(r.error()); err != nil {
		return nil, err
	}
	m, from := &Model{share: share{world: w}}, &source{}
	if r.readInfo(&m.info) && (m.info.Training != nil || m.info.Noise != nil || m.info.Kind == KindTable) {
		r.fail("--mpi takes a model of pairs, groups, baskets or text")
	}
	if r.err == nil && r.fitsEmbedding(m.info) {
		from.entries = r.entries(m)
	}
	if err := w.Agree(r.error()); err != nil {
		return nil, err
	}
	if err := m.divide(from.entries); err != nil {
		return nil, err
	}
	if err := m.checkMemoryToCertify(max(m.info.Items, m.info.Groups)); err != nil {
		return nil, err
	}
	if m.items = r.collection(SideItems, "", m.itemOwners, m.info.K); m.info.Groups > 0 {
		m.groups = r.collection(SideGroups, "groups.", m.groupOwners, m.info.K)
	}
	m.setSource(func() (*source, error) { return from, nil })
	return m, w.Agree(r.error())
}
