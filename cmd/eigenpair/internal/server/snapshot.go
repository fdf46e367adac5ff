package server

import (
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// watchEvery is how often the model file is looked at.
const watchEvery = 250 * time.Millisecond

// A snapshot is one version of the model file, with all that is worked out from it. A request uses one throughout.
type snapshot struct {
	Data
	model  *eigenpair.Model
	about  eigenpair.Info
	name   string // tells it from every other, even in another run of the server
	loaded time.Time
	shown  *catalogue // the side that the page shows
	other  *catalogue // nil if the model has one side

	index       *job[struct{}] // of similar
	recommender *job[*eigenpair.Model]
	plane       *job[*eigenpair.Map]
	clusters    *job[*eigenpair.Clustering]
	retire      context.CancelFunc // ends the jobs of the page
}

// A catalogue is the ids of one side.
type catalogue struct {
	side      eigenpair.Side
	ids       []string
	positions func() map[string]int
	searched  func() []string // each thing's id and caption, in lower case
}

func (m *snapshot) newCatalogue(on eigenpair.Side) (*catalogue, error) {
	ids, side, err := m.model.IDs(on)
	c := &catalogue{side: side, ids: ids}
	c.positions = sync.OnceValue(func() map[string]int {
		positions := make(map[string]int, len(ids))
		for i, id := range ids {
			positions[id] = i
		}
		return positions
	})
	c.searched = sync.OnceValue(func() []string {
		searched := make([]string, len(ids))
		for i, id := range ids {
			if c == m.shown {
				id += " " + m.Captions.Line(id)
			}
			searched[i] = strings.ToLower(ident.Clean(id))
		}
		return searched
	})
	return c, err
}

// catalogues lists the page's own side first.
func (m *snapshot) catalogues() []*catalogue {
	if m.other == nil {
		return []*catalogue{m.shown}
	}
	return []*catalogue{m.shown, m.other}
}

// known returns the first label of each id that the page's side has.
func (m *snapshot) known(labels []eigenpair.Label) (known []eigenpair.Label) {
	seen := make(map[int]bool, len(labels))
	for _, label := range labels {
		if at, ok := m.shown.find(label.ID); ok && !seen[at] {
			seen[at] = true
			known = append(known, label)
		}
	}
	return known
}

func (c *catalogue) find(id string) (position int, known bool) {
	if position, known = c.positions()[id]; !known {
		position, known = c.positions()[ident.Clean(id)]
	}
	return position, known
}

// load reads all of the model file, so that nothing that later happens to it matters.
func (s *Server) load() (*snapshot, error) {
	model, err := eigenpair.Load(s.options.Model)
	if err != nil {
		return nil, err
	}
	if err := model.Preload(); err != nil {
		return nil, err
	}
	if s.options.Layer != "" {
		if model, err = model.WithLayer(s.options.Layer); err != nil {
			return nil, err
		}
	}
	m := &snapshot{model: model, about: model.Info(), name: rand.Text(), loaded: time.Now()}
	if m.shown, err = m.newCatalogue(s.options.On); err != nil {
		return nil, err
	}
	if m.about.Groups > 0 && m.about.Noise == nil { // under noise the items are only views
		opposite := eigenpair.SideGroups
		if m.shown.side == opposite {
			opposite = eigenpair.SideItems
		}
		if m.other, err = m.newCatalogue(opposite); err != nil {
			return nil, err
		}
	}
	m.planJobs(s.life, s.options.Seed)
	return m, nil
}

func (m *snapshot) planJobs(life context.Context, seed uint64) {
	type progress = eigenpair.Progress
	side := m.shown.side
	m.index = newJob(life, func(ctx context.Context, _ progress) (struct{}, error) {
		first := m.shown.ids[:min(1, len(m.shown.ids))]
		_, err := m.model.Similar(ctx, first, eigenpair.SimilarOptions{On: side})
		return struct{}{}, err
	})
	m.recommender = newJob(life, func(ctx context.Context, p progress) (*eigenpair.Model, error) {
		return m.model.PrepareRecommendations(ctx, eigenpair.PrepareOptions{Seed: seed, Progress: p})
	})
	life, m.retire = context.WithCancel(life)
	m.plane = newJob(life, func(ctx context.Context, p progress) (*eigenpair.Map, error) {
		return m.model.Map(ctx, eigenpair.MapOptions{On: side, Seed: seed, Progress: p})
	})
	m.clusters = newJob(life, func(ctx context.Context, p progress) (*eigenpair.Clustering, error) {
		return m.model.Cluster(ctx, 0, eigenpair.ClusterOptions{On: side, Seed: seed, Progress: p})
	})
}

// warm starts the work that a first request would wait for. Models of pairs and text seldom recommend.
func (m *snapshot) warm() {
	m.index.start()
	if m.hasBaskets() {
		m.recommender.start()
	}
}

func (m *snapshot) hasBaskets() bool {
	return m.about.Kind == eigenpair.KindGroups || m.about.Kind == eigenpair.KindBaskets
}

// statusOf returns nil for what cannot be watched: a pipe, or a file that is gone.
func statusOf(path string) fs.FileInfo {
	status, err := os.Stat(path)
	if err != nil || !status.Mode().IsRegular() {
		return nil
	}
	return status
}

// unchanged reports whether two looks at a path saw the same.
func unchanged(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// watch loads the model file whenever it has changed and then come to rest.
func (s *Server) watch(tried fs.FileInfo) {
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	for before := tried; ; {
		select {
		case <-s.life.Done():
			return
		case <-ticker.C:
		}
		now := statusOf(s.options.Model)
		if unchanged(now, before) && !unchanged(now, tried) {
			tried = now
			s.reload()
		}
		before = now
	}
}

// reload replaces the model, once the new one is as ready to answer as the old.
func (s *Server) reload() {
	next, err := s.load()
	s.stale.Store(err != nil)
	if err != nil {
		s.note(fmt.Sprintf("the earlier model goes on serving, since the new one cannot be used: %v", err))
		return
	}
	s.noting.Lock()
	next.Data, err = s.options.Describe(next.model)
	s.noting.Unlock()
	if err != nil {
		s.note(fmt.Sprintf("the new model's things are shown by their ids alone: %v", err))
	}
	earlier := s.current.Load()
	// A job's own error is for the requests that need it.
	_, _ = next.index.wait(s.life)
	if earlier.recommender.started.Load() {
		_, _ = next.recommender.wait(s.life)
	}
	s.current.Store(next)
	earlier.retire()
	s.note("loaded the new " + s.options.Model)
}
