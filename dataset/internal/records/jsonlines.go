package records

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
	"github.com/eigenpair/eigenpair/dataset/internal/text"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/ident"
)

const (
	maxJSONDepth = 32
	maxKeyBytes  = 1 << 10 // with those of the objects that it is in
	// arrayName is that of the one field of a line that is an array.
	arrayName = "value"
)

// IsJSONLines reports whether the first line is a JSON object, or an array in a file that is named as JSON lines.
// A .json file of one line is a document.
func IsJSONLines(s *grid.Source) bool {
	first, rest := text.CutLine(strings.TrimSpace(s.Head()))
	for isNoRecord(first) && rest != "" {
		first, rest = text.CutLine(rest)
	}
	first = strings.TrimSpace(first)
	named := slices.Contains([]string{".jsonl", ".ndjson"}, s.Extension())
	switch {
	case named && strings.HasPrefix(first, "[") && first != "[" && !strings.Contains(first, "{"):
		return true
	case !strings.HasPrefix(first, "{"):
		return false
	case rest == "": // the line may go on beyond the head
		return named || s.Extension() != ".json" && strings.HasPrefix(strings.TrimSpace(first[1:]), `"`)
	}
	return named || json.Valid([]byte(standardJSON(first)))
}

// isNoRecord reports whether a line is blank, a comment, or the fence that Markdown puts around a block.
func isNoRecord(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#' || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "```")
}

// stringOrConstant matches a JSON string, or a word that Python's json module writes for a number and JSON lacks.
var stringOrConstant = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|Infinity`)

// standardJSON respells NaN as null, and Infinity as a number beyond any range.
func standardJSON(line string) string {
	constants := map[string]string{"NaN": "null", "Infinity": "1e999"}
	return stringOrConstant.ReplaceAllStringFunc(line, func(match string) string {
		return cmp.Or(constants[match], match)
	})
}

// OpenJSONLines gives a row for each line. The keys of the first lines are the columns.
func OpenJSONLines(s *grid.Source) (*grid.Grid, error) {
	lines, err := text.NewLines(s)
	if err != nil {
		return nil, err
	}
	j := &jsonLines{source: s, lines: lines, numbers: map[string]int{}, keeping: true, learning: true}
	for read := 0; read < grid.SampleRows && err == nil; read++ {
		err = j.Next()
	}
	if err := grid.UnlessEOF(err); err != nil {
		return nil, err
	}
	if len(j.fields) == 0 {
		return nil, errors.New("the first lines have no values")
	}
	j.learning = false
	j.given = 0
	return Open(s, "JSON lines", j.fields, j)
}

// jsonLines reads a record from each line. The key "b" of an object under the key "a" is the field "a.b".
type jsonLines struct {
	source   *grid.Source
	lines    *text.Lines
	fields   []Field
	numbers  map[string]int // of the fields, by name; -1 for a key that came too late
	learning bool           // a new key makes a field
	late     grid.Tally

	keeping bool // lines are kept, to be given again
	kept    []keptLine
	given   int // of the kept lines

	line   int
	values [][]json.Token // of each field
}

type keptLine struct {
	text   string
	number int
}

func (j *jsonLines) Next() error {
	line, err := j.nextLine()
	if errors.Is(err, io.EOF) && !j.keeping {
		j.late.Report(j.source, fmt.Sprintf("left out keys that none of the first %d lines has", grid.SampleRows))
	}
	if err != nil {
		return err
	}
	j.line = line.number
	if err := j.parse(line.text); err != nil {
		return j.source.FaultAt(j.line, "%w", err)
	}
	return nil
}

// nextLine returns the next line that holds a record.
func (j *jsonLines) nextLine() (keptLine, error) {
	if j.given < len(j.kept) {
		j.given++
		return j.kept[j.given-1], nil
	}
	if err := j.lines.SkipWhile(isNoRecord); err != nil {
		return keptLine{}, err
	}
	content, err := j.lines.Peek()
	if err != nil {
		return keptLine{}, err
	}
	line := keptLine{content, j.lines.Number}
	j.lines.Skip()
	if !j.keeping {
		return line, nil
	}
	j.kept = append(j.kept, line)
	j.given++
	return line, j.source.Hold(len(content))
}

func (j *jsonLines) Rewind() error {
	j.keeping = false
	j.given = 0
	return nil
}

// parse makes a line the current record.
func (j *jsonLines) parse(line string) error {
	for i := range j.values {
		j.values[i] = j.values[i][:0]
	}
	if !json.Valid([]byte(line)) {
		line = standardJSON(line)
		if err := json.Unmarshal([]byte(line), new(json.RawMessage)); err != nil {
			return fmt.Errorf("this is not a whole JSON object: %w", err)
		}
	}
	tokens := json.NewDecoder(strings.NewReader(line))
	tokens.UseNumber()
	return j.walk(tokens, Field{}, 0)
}

// walk adds the next JSON value to a field, or what it holds to the fields below that one.
func (j *jsonLines) walk(tokens *json.Decoder, field Field, depth int) error {
	if depth > maxJSONDepth || len(field.Name) > maxKeyBytes {
		return fault.Limitf("it is nested beyond the limit of %d levels, or %d bytes of keys", maxJSONDepth,
			maxKeyBytes)
	}
	token, err := tokens.Token()
	if err != nil {
		return err
	}
	opening, nested := token.(json.Delim)
	switch {
	case !nested && depth == 0:
		return errors.New("this is a single value, not a JSON object")
	case !nested:
		return j.add(field, token)
	}
	for tokens.More() {
		inner := Field{Name: field.Name, List: field.List || opening == '['}
		if opening == '{' {
			key, err := tokens.Token()
			if err != nil {
				return err
			}
			inner.Name = strings.TrimPrefix(field.Name+"."+ident.Clean(fmt.Sprint(key)), ".")
		}
		if err := j.walk(tokens, inner, depth+1); err != nil {
			return err
		}
	}
	_, err = tokens.Token()
	return err
}

func (j *jsonLines) add(field Field, value json.Token) error {
	if value == nil && !field.List { // it may stand for an object, which is no field
		return nil
	}
	field.Name = cmp.Or(field.Name, arrayName)
	number, known := j.numbers[field.Name]
	switch {
	case known:
	case len(j.numbers) == grid.MaxColumns:
		return fault.Limitf("there are more keys than the limit of %d", grid.MaxColumns)
	case j.learning:
		number = len(j.fields)
		j.numbers[field.Name] = number
		j.fields = append(j.fields, field)
		j.values = append(j.values, nil)
	default:
		number = -1
		j.numbers[field.Name] = number
		j.late.Add(grid.Quote(field.Name))
	}
	if number < 0 {
		return nil
	}
	if len(j.values[number]) == grid.MaxColumns {
		return fault.Limitf("%s has more values than the limit of %d", grid.Quote(field.Name), grid.MaxColumns)
	}
	if j.learning && (field.List || len(j.values[number]) > 0) {
		j.fields[number].List = true
	}
	j.values[number] = append(j.values[number], value)
	return nil
}

func (j *jsonLines) Line() int           { return j.line }
func (j *jsonLines) Count(field int) int { return len(j.values[field]) }

func (j *jsonLines) Text(field, value int) string {
	switch v := j.values[field][value].(type) {
	case string:
		return ident.Clean(v)
	case json.Number:
		return string(v)
	case bool:
		return strconv.Itoa(grid.OneIf(v))
	}
	return ""
}

func (j *jsonLines) Number(field, value int) (float64, bool) {
	switch v := j.values[field][value].(type) {
	case json.Number:
		number, err := v.Float64()
		return number, err == nil
	case nil:
		return math.NaN(), true
	}
	return 0, false
}
