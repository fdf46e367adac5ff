package server

import (
	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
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
	return &reply.Similar{Lists: lists}, err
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
	if len(items) > 0 {
		return model.RecommendFor(r.ctx, items, options)
	}
	return model.Recommend(r.ctx, ids, options)
}
