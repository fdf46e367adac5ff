package server

import (
	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/dataset"
)

func (s *Server) health(r *request) (any, error) {
	return &reply.Health{Loaded: r.loaded.UTC(), Stale: s.stale.Load()}, nil
}

func (*Server) info(r *request) (any, error) { return reply.Info(new(r.model.Info())), nil }

func (*Server) similar(r *request) (any, error) {
	ids, err := r.ids("id", maxIDs)
	if err != nil {
		return nil, err
	}
	if len(ids) == 0 {
		return nil, malformed("name a thing, as in /v1/similar?id=ID")
	}
	var options eigenpair.SimilarOptions
	if options.N, err = r.count(); err != nil {
		return nil, err
	}
	if options.On, err = r.chosenSide(); err != nil {
		return nil, err
	}
	if _, err := r.index.wait(r.ctx); err != nil {
		return nil, err
	}
	lists, err := r.model.Similar(r.ctx, ids, options)
	return reply.NewSimilar(lists, r.captionsOf(options.On).Line), err
}

func (*Server) recommend(r *request) (any, error) {
	ids, err := r.ids("id", maxIDs)
	if err != nil {
		return nil, err
	}
	items, err := r.ids("item", maxThings)
	if err != nil {
		return nil, err
	}
	if (len(ids) == 0) == (len(items) == 0) {
		return nil, malformed("give either id, or item for a group that the model has not seen")
	}
	var options eigenpair.RecommendOptions
	if options.N, err = r.count(); err != nil {
		return nil, err
	}
	model, err := r.recommender.wait(r.ctx)
	if err != nil {
		return nil, err
	}
	result := &reply.Recommend{}
	if len(items) > 0 {
		result.Recommendations, err = model.RecommendFor(r.ctx, items, options)
	} else {
		result.Recommendations, err = model.Recommend(r.ctx, ids, options)
	}
	if err != nil {
		return nil, err
	}
	result.Caption(r.captionsOf(eigenpair.SideItems).Line)
	return result, nil
}

// captionsOf returns nil for a side that the data is not about.
func (m *snapshot) captionsOf(side eigenpair.Side) *dataset.Captions {
	if side != m.shown.side {
		return nil
	}
	return m.Captions
}
