package server

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/sheet"
)

const (
	maxCheckSize = 100_000
	shownWaiting = 12
)

// terms are what the user asks to be promised, and the size of the check sample.
type terms struct {
	MaxError   float64 `json:"maxError"`
	MinRecall  float64 `json:"minRecall"`
	Positive   string  `json:"positive"`
	Confidence float64 `json:"confidence"`
	Size       int     `json:"size"`
}

// A promise holds for one look at one sample. So its terms are fixed before the sample is drawn, the labels are
// frozen from then on, and the answers and the classifier are frozen once the result has been seen.
type promise struct {
	terms
	Basis    string `json:"basis"` // the fingerprint of what the sample was drawn from
	Revealed bool   `json:"revealed"`
	Seen     string `json:"seen"` // that of the answers and the predictions, once their result has been shown
}

// A judgement is what follows from a promise, for one state of the model and the files.
type judgement struct {
	key     string
	basis   string
	verdict *job[verdict]
}

type verdict struct {
	*eigenpair.ProbeResult
	seen string // as in a promise
}

// fingerprint hashes lists, whatever the order within each: a spreadsheet may have sorted a file.
func fingerprint(lists ...[]string) []byte {
	hash := sha256.New()
	for _, list := range lists {
		fmt.Fprintf(hash, "%q", slices.Sorted(slices.Values(list)))
	}
	return hash.Sum(nil)
}

// spell writes each element of a list as text.
func spell[T any](list []T) (texts []string) {
	for _, element := range list {
		texts = append(texts, fmt.Sprint(element))
	}
	return texts
}

// basis is a fingerprint of the model's things, the labels and the sample's ids.
func (d *desk) basis(m *snapshot) string {
	return hex.EncodeToString(fingerprint(m.shown.ids, spell(d.labels.labels), d.checks.ids()))
}

// judgement returns that of the promise. Its job is for when the result is revealed.
func (d *desk) judgement(m *snapshot) (*judgement, error) {
	p := d.memo.Promise
	if p == nil {
		return nil, conflict("no check sample has been drawn")
	}
	if key := fmt.Sprint(m.name, d.labels.version, d.checks.version); d.judged == nil || d.judged.key != key {
		learned := d.labels.labels
		options := eigenpair.ProbeOptions{
			Test:       d.checks.labels,
			On:         m.shown.side,
			MaxError:   p.MaxError,
			MinRecall:  p.MinRecall,
			Positive:   p.Positive,
			Confidence: p.Confidence,
			Seed:       d.server.options.Seed,
		}
		judge := func(ctx context.Context, _ eigenpair.Progress) (verdict, error) {
			result, err := m.model.Probe(ctx, learned, options)
			if err != nil {
				return verdict{}, err
			}
			return verdict{result, hex.EncodeToString(fingerprint(spell(options.Test), spell(result.Predictions)))}, nil
		}
		d.judged = &judgement{key, d.basis(m), newJob(d.server.life, judge)}
	}
	switch {
	case d.judged.basis != p.Basis:
		return nil, conflict("the labels, the check sample or the model's things have changed since the sample was " +
			"drawn, so it can no longer judge the classifier")
	case p.Revealed && len(d.checks.labels) < p.Size:
		return nil, conflict("%s has lost some of its answers", d.checks.path)
	}
	return d.judged, nil
}

func (d *desk) startPromise(r *request, given terms) error {
	learned := r.known(d.labels.labels)
	if err := given.check(learned, len(r.shown.ids)-len(learned)); err != nil {
		return err
	}
	switch p := d.memo.Promise; {
	case p != nil && p.terms == given: // the page sends a change again if it got no answer
		return nil
	case p != nil:
		return conflict("a check sample has been drawn, and its terms cannot change")
	}
	// Other terms or labels get another sample, and the same ones cannot draw again for a luckier one.
	seed := d.server.options.Seed ^ binary.LittleEndian.Uint64(fingerprint(spell(learned), spell([]terms{given})))
	options := eigenpair.SuggestOptions{N: given.Size, Random: true, On: r.shown.side, Seed: seed}
	sample, err := r.model.Suggest(r.ctx, learned, options)
	if err != nil {
		return err
	}
	isOwn := len(d.checks.labels) == 0 && slices.Equal(d.checks.ids(), sample.IDs) // left by a crash just here
	if len(d.checks.rows) > 0 && !isOwn {
		return conflict("%s holds another sample, which a new one would replace: move it away", d.checks.path)
	}
	if err := d.checks.ask(sample.IDs); err != nil {
		return err
	}
	next := d.memo
	next.Promise = &promise{terms: given, Basis: d.basis(r.snapshot)}
	return d.remember(next)
}

// check refuses now what probe would refuse once the whole sample has been labelled.
func (t terms) check(learned []eigenpair.Label, unlabelled int) error {
	var classes ident.Table
	classes.AddAll(nil, classesOf(learned))
	isShare := func(value float64) bool { return value > 0 && value < 1 }
	switch {
	case classes.Len() < 2:
		return conflict("a promise is about a classifier, which needs labels of two classes")
	case !isShare(t.MaxError+t.MinRecall) || t.MaxError*t.MinRecall != 0 || !isShare(2*t.Confidence-1):
		return malformed("give a confidence above 0.5, and either an error or a recall, each between 0 and 1")
	case (t.Positive != "" || t.MinRecall != 0) && !classes.Has(t.Positive):
		return malformed("no label is of the class %q", t.Positive)
	case t.Size > maxCheckSize:
		return fault.Limitf("a check sample has at most %d things", maxCheckSize)
	case t.Size < 1 || t.Size > unlabelled:
		return malformed("the check sample must have from 1 to %d things, the number without a label", unlabelled)
	}
	return nil
}

// check takes an answer about one thing of the sample.
func (d *desk) check(r *request, given answer) error {
	if _, err := d.judgement(r.snapshot); err != nil {
		return err
	}
	label, err := d.vet(r.snapshot, given)
	switch {
	case err != nil:
		return err
	case d.memo.Promise.Revealed:
		return conflict("the result has been seen, so the answers cannot change")
	case !slices.Contains(d.checks.ids(), label.ID):
		return conflict("%q is not in the check sample", label.ID)
	}
	if err := given.follows(d.checks.classOf[label.ID]); err != nil {
		return err
	}
	return d.checks.put(label)
}

func (d *desk) reveal(r *request, _ struct{}) error {
	if _, err := d.judgement(r.snapshot); err != nil {
		return err
	}
	if waiting := d.checks.waiting(); len(waiting) > 0 {
		return conflict("every thing of the sample needs an answer, and %s have none", fault.Examples(waiting))
	}
	next := d.memo
	next.Promise = new(*next.Promise)
	next.Promise.Revealed = true
	return d.remember(next)
}

// reopen ends the promise. Its answers judge nothing from then on, so they join the labels.
// After a crash between two steps every answer is in one file or both, and reopen can be run again.
func (d *desk) reopen(*request, struct{}) error {
	if d.memo.Promise == nil {
		return nil
	}
	var fresh []eigenpair.Label
	for _, label := range d.checks.labels {
		if d.labels.classOf[label.ID] == "" {
			fresh = append(fresh, label)
		}
	}
	if err := d.labels.put(fresh...); err != nil {
		return err
	}
	if err := os.Remove(d.checks.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	next := d.memo
	next.Promise = nil
	return errors.Join(d.checks.refresh(nil), d.remember(next))
}

type promiseState struct {
	terms
	Revealed bool           `json:"revealed"`
	Answered int            `json:"answered"`
	Waiting  []card         `json:"waiting"` // the next few
	Problem  string         `json:"problem"`
	Result   *promiseResult `json:"result"`
}

type promiseResult struct {
	Guarantee *eigenpair.Acceptance `json:"guarantee"`
	Command   string                `json:"command"`
}

func (p *promiseState) isBeingJudged() bool { return p.Revealed && p.Result == nil && p.Problem == "" }

func (d *desk) promiseState(v view) *promiseState {
	p := d.memo.Promise
	state := &promiseState{
		terms:    p.terms,
		Revealed: p.Revealed,
		Answered: len(d.checks.labels),
		Waiting:  v.wholes(d.checks.waiting(), shownWaiting),
	}
	result, err := d.result(v.snapshot)
	switch {
	case err != nil:
		_, state.Problem = d.server.explain(err)
	case result != nil:
		// The reply is respelled, so it gets a guarantee of its own.
		state.Result = &promiseResult{new(*result.Guarantee), d.command()}
	}
	return state
}

// result returns nil until the promise has been revealed and judged. The first result that it gives is the only one.
func (d *desk) result(m *snapshot) (*eigenpair.ProbeResult, error) {
	judged, err := d.judgement(m)
	if err != nil || !d.memo.Promise.Revealed || !judged.verdict.peek() {
		return nil, err
	}
	v, err := judged.verdict.poll()
	if err != nil {
		return nil, err
	}
	if d.memo.Promise.Seen == "" {
		next := d.memo
		next.Promise = new(*next.Promise)
		next.Promise.Seen = v.seen
		if err := d.remember(next); err != nil {
			return nil, err
		}
	}
	if d.memo.Promise.Seen != v.seen {
		return nil, conflict("the answers, the model, `Seed` or `Layer` have changed since the result was seen, and " +
			"a sample is good for one look: put them back, or end this promise and draw another")
	}
	return v.ProbeResult, nil
}

// command is the line that gives the same result, and the same file as the download.
func (d *desk) command() string {
	p, options := d.memo.Promise, d.server.options
	line := []string{"eigenpair probe", shellWord(options.Model), shellWord(d.labels.path)}
	add := func(flag string, value any, usual any) {
		if value != usual {
			line = append(line, flag, shellWord(fmt.Sprint(value)))
		}
	}
	add("--test", d.checks.path, "")
	add("--positive", p.Positive, "")
	add("--max-error", p.MaxError, 0.0)
	add("--min-recall", p.MinRecall, 0.0)
	add("--confidence", p.Confidence, 0.95)
	if m := d.server.current.Load(); m.other != nil {
		add("--on", string(m.shown.side), "")
	}
	add("--layer", string(options.Layer), "")
	add("--seed", strconv.FormatUint(options.Seed, 10), "0")
	return strings.Join(line, " ") + " --predictions predictions.csv"
}

var plainWord = regexp.MustCompile(`^[\w./:+-]+$`)

// shellWord quotes text for a POSIX shell, if it needs that.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// download sends what probe writes with --predictions.
func (s *Server) download(r *request) (any, error) {
	if s.desk == nil {
		return nil, conflict("this server keeps no labels: start it with `Labels`")
	}
	var result *eigenpair.ProbeResult
	var positive string
	_, err := s.desk.attend(r.snapshot, func() (err error) {
		if result, err = s.desk.result(r.snapshot); err == nil {
			positive = s.desk.memo.Promise.Positive
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if result == nil {
		return nil, conflict("the check sample has no result yet")
	}
	var table bytes.Buffer
	w := sheet.NewWriter(&table, ',')
	columns, cells := reply.PredictionTable(result, positive != "")
	w.Row(columns...)
	for _, prediction := range result.Predictions {
		w.Row(cells(prediction)...)
	}
	err = w.Flush()
	return &content{"text/csv; charset=utf-8", table.Bytes()}, err
}
