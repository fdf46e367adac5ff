package server

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/dataset"
	"github.com/eigenpair/eigenpair/internal/atomicfile"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/sheet"
)

const maxClassName = 100

// A store is a file of labels whose first columns are id and label. It changes only the cell of a label, so further
// columns, blank labels and ids that the model lacks all stay. The file is the truth: a change counts once it is on
// the disk, and what another program writes there is taken up.
type store struct {
	path      string
	status    fs.FileInfo // of the file as it was last read or written; nil if there was none
	separator byte
	header    []string
	rows      [][]string
	// labels are those that probe would read, in the file's order. The slice is replaced and never changed.
	labels  []eigenpair.Label
	classOf map[string]string
	version int // grows with each change
}

func openStore(path string) (*store, error) {
	if extension := strings.ToLower(filepath.Ext(path)); extension != ".csv" && extension != ".tsv" {
		return nil, fault.Errorf("%s is to hold the page's labels: name it .csv or .tsv", path)
	}
	s := emptyStore(path)
	return s, s.refresh(nil)
}

func emptyStore(path string) *store {
	s := &store{path: path, header: []string{"id", "label"}, separator: ','}
	if strings.EqualFold(filepath.Ext(path), ".tsv") {
		s.separator = '\t'
	}
	return s
}

// refresh reads the file again if it has changed. Labels that are gone from it go to rescue, unless that is nil.
func (s *store) refresh(rescue func(gone []eigenpair.Label) error) error {
	status, err := os.Stat(s.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if unchanged(status, s.status) {
		return nil
	}
	read := emptyStore(s.path)
	read.status, read.version = status, s.version+1
	if status != nil {
		if err := read.read(); err != nil {
			return err
		}
	}
	stays := func(label eigenpair.Label) bool { return read.classOf[label.ID] != "" }
	if gone := slices.DeleteFunc(slices.Clone(s.labels), stays); len(gone) > 0 && rescue != nil {
		if err := rescue(gone); err != nil {
			return err
		}
	}
	*s = *read
	return nil
}

// read takes the labels from package dataset, and the cells from the file as it stands.
func (s *store) read() error {
	rows, err := s.readCells()
	if err != nil || len(rows) == 0 {
		return err
	}
	hasLabel := func(row []string) bool { return strings.TrimSpace(row[1]) != "" }
	if slices.Equal(rows[0][:2], s.header) && !slices.ContainsFunc(rows[1:], hasLabel) {
		s.header, s.rows = rows[0], rows[1:]
		return nil
	}
	labels, err := dataset.ReadLabels(context.Background(), s.path, dataset.Options{})
	if err != nil {
		return err
	}
	s.setLabels(labels)
	if s.classOf[ident.Clean(rows[0][0])] == "" && hasLabel(rows[0]) || len(rows[0]) > 2 {
		s.header, rows = rows[0], rows[1:]
	}
	s.rows = rows
	return s.checkLayout()
}

func (s *store) readCells() ([][]string, error) {
	data, err := os.ReadFile(s.path)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(data) {
		return nil, s.cannotKeep("it is not UTF-8")
	}
	// The first separator is the file's own. A wrong one gives labels that checkLayout refuses.
	if at := bytes.IndexAny(data, ",;\t"); at >= 0 {
		s.separator = data[at]
	}
	reader := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))))
	reader.Comma, reader.FieldsPerRecord = rune(s.separator), -1
	rows, err := reader.ReadAll()
	if err != nil {
		return nil, s.cannotKeep(err.Error())
	}
	rows = slices.DeleteFunc(rows, func(row []string) bool { return strings.TrimSpace(strings.Join(row, "")) == "" })
	for _, row := range rows {
		if len(row) < 2 || len(row) != len(rows[0]) {
			return nil, s.cannotKeep("the row of " + strconv.Quote(row[0]) + " lacks a column, or has one too many")
		}
		for j, cell := range row {
			row[j] = sheet.Restore(cell)
		}
	}
	return rows, nil
}

// checkLayout makes sure that the labels which were read are those of the first two columns, one for each id.
func (s *store) checkLayout() error {
	if slices.Contains(s.header, "checked") {
		return s.cannotKeep("its column checked decides which labels count")
	}
	written := map[string]string{}
	for _, row := range s.rows {
		if class := ident.Clean(row[1]); class != "" {
			written[ident.Clean(row[0])] = class
		}
	}
	for _, label := range s.labels {
		cell := written[label.ID]
		switch {
		case s.classOf[label.ID] != label.Class:
			return s.cannotKeep(strconv.Quote(label.ID) + " has two labels")
		case cell != label.Class && !strings.HasPrefix(cell, label.Class+".0"):
			return s.cannotKeep("the label " + strconv.Quote(label.Class) + " does not stand right after an id")
		}
	}
	return nil
}

func (s *store) cannotKeep(reason string) error {
	return &fault.Error{File: s.path, Reason: "the page cannot add to this file, since " + reason +
		"; save a copy as CSV in UTF-8, whose first columns are id and label"}
}

func (s *store) setLabels(labels []eigenpair.Label) {
	s.labels = labels
	s.classOf = make(map[string]string, len(labels))
	for _, label := range labels {
		s.classOf[label.ID] = label.Class
	}
}

// put gives ids their classes. An empty class takes a label back, and leaves a row that waits for one.
func (s *store) put(changes ...eigenpair.Label) error {
	rows := slices.Clone(s.rows)
	classOf := map[string]string{}
	maps.Copy(classOf, s.classOf)
	places := map[string][]int{}
	for i, row := range rows {
		id := ident.Clean(row[0])
		places[id] = append(places[id], i)
	}
	for _, change := range changes {
		if places[change.ID] == nil {
			places[change.ID] = []int{len(rows)}
			rows = append(rows, append([]string{change.ID}, make([]string, len(s.header)-1)...))
		}
		for _, i := range places[change.ID] {
			rows[i] = slices.Clone(rows[i])
			rows[i][1] = change.Class
		}
		classOf[change.ID] = change.Class
	}
	return s.write(rows, classOf)
}

// drop removes an id's row, or only its label if the row has other cells.
func (s *store) drop(id string) error {
	if len(s.header) > 2 {
		return s.put(eigenpair.Label{ID: id})
	}
	classOf := maps.Clone(s.classOf)
	delete(classOf, id)
	isItsRow := func(row []string) bool { return ident.Clean(row[0]) == id }
	return s.write(slices.DeleteFunc(slices.Clone(s.rows), isItsRow), classOf)
}

func (s *store) write(rows [][]string, classOf map[string]string) error {
	err := writeDurably(s.path, func(out io.Writer) error {
		return writeRows(out, s.separator, s.header, rows)
	})
	if err != nil {
		return err
	}
	var labels []eigenpair.Label
	for _, row := range rows {
		if id := ident.Clean(row[0]); classOf[id] != "" {
			labels = append(labels, eigenpair.Label{ID: id, Class: classOf[id]})
		}
	}
	s.rows, s.status = rows, statusOf(s.path)
	s.setLabels(labels)
	s.version++
	return nil
}

// ask replaces all rows by those of these ids, without labels.
func (s *store) ask(ids []string) error {
	rows := make([][]string, len(ids))
	for i, id := range ids {
		rows[i] = append([]string{id}, make([]string, len(s.header)-1)...)
	}
	return s.write(rows, nil)
}

func (s *store) ids() (ids []string) {
	for _, row := range s.rows {
		ids = append(ids, ident.Clean(row[0]))
	}
	return ids
}

// waiting returns the ids whose rows have no label.
func (s *store) waiting() []string {
	return slices.DeleteFunc(s.ids(), func(id string) bool { return s.classOf[id] != "" })
}

func writeRows(out io.Writer, separator byte, header []string, rows [][]string) error {
	w := sheet.NewWriter(out, separator)
	w.Row(header...)
	for _, row := range rows {
		w.Row(row...)
	}
	return w.Flush()
}

// writeDurably also puts the file's new name on the disk, so that it outlasts a cut in power.
func writeDurably(path string, fill func(io.Writer) error) error {
	if err := atomicfile.Write(path, fill); err != nil {
		return err
	}
	if folder, err := os.Open(filepath.Dir(atomicfile.Target(path))); err == nil {
		_ = folder.Sync() // not every system can
		_ = folder.Close()
	}
	return nil
}

// checkNewClass refuses a name that probe would not read back as a class of its own, beside the known ones.
func (s *store) checkNewClass(class string, known []string) error {
	if utf8.RuneCountInString(class) > maxClassName || strings.ContainsFunc(class, unicode.IsControl) {
		return malformed("a class's name is one line of at most %d characters", maxClassName)
	}
	classes := append(slices.Clone(known), class)
	var rows [][]string
	for i, class := range classes {
		rows = append(rows, []string{"thing" + strconv.Itoa(i), class})
	}
	trial, err := os.CreateTemp(filepath.Dir(atomicfile.Target(s.path)), ".eigenpair-*.csv")
	if err != nil {
		return err
	}
	defer os.Remove(trial.Name()) //nolint:errcheck // it is a temporary file
	if err := errors.Join(writeRows(trial, ',', []string{"id", "label"}, rows), trial.Close()); err != nil {
		return err
	}
	labels, _ := dataset.ReadLabels(context.Background(), trial.Name(), dataset.Options{}) // none if it fails
	for i, written := range classes {
		if i >= len(labels) || labels[i].Class != written {
			return malformed("with the class %q, a file of labels would not be read as it is meant: names such as "+
				"NA, ? and -1 mean no label, and 2.0 means 2; choose another name", class)
		}
	}
	return nil
}
