package eigenpair

import (
	"github.com/eigenpair/eigenpair/internal/hook"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

func init() { hook.LoadShare = loadShare }

// loadShare is Load for a rank, which reads its share and leaves out any probe and alignment.
func loadShare(w *ranks.World, path string) (any, error) {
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
