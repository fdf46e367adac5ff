// Package role knows the usual names of columns.
package role

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A Role lists the usual names of one kind of column, the most telling first.
type Role []string

// The roles.
var (
	Source = names("source src from origin head citing follower sender parent first left")
	Target = names("target dst dest destination tgt to tail cited followee recipient receiver child second right " +
		"neighbor neighbour")
	Group  = names("group basket message document doc session order transaction invoice playlist user customer")
	Item   = names("item word token term product sku movie track song artist tag view")
	Weight = names("weight weights count counts frequency freq strength quantity qty rating similarity score value " +
		"plays")
	Class  = names("label labels class category community cluster topic target type")
	Text   = names("text message body content sentence review comment tweet sms document description")
	ID     = names("id node vertex key name index")
	Time   = names("timestamp time date datetime year")
	Answer = names("question answer")

	// Thing holds every name for a column of ids.
	Thing = slices.Concat(ID, Item, Group)
	usual = slices.Concat(Thing, Source, Target, Weight, Class, Text, Time, Answer, names("title"))
)

// These roles are too rare, or too much like ids, to show that a row is a header.
var (
	ShortWeight = names("w wt n")
	Distance    = names("distance dist dissimilarity length cost km miles metres meters duration")
	Axis        = names("x y z t f column feature position day month week step age")
	Prose       = slices.Concat(Text, names("abstract title summary bio"))
	Feature     = names("feature variable attribute property key column word token term tag keyword")
	Annotator   = names("annotator rater labeller labeler worker coder judge reviewer")
	// Goods holds the names of what users pick, and Picker those of users.
	Goods = slices.Concat(Item, names("film book isbn asin business restaurant game video article anime album recipe "+
		"course stockcode"))
	Picker  = slices.Concat(Group, names("buyer visitor reviewer shopper client listener viewer"))
	measure = slices.Concat(Weight, names("wt distance dist probability prob amount correlation affinity"))
)

func names(list string) Role { return strings.Fields(list) }

// InAnyWord reports whether a word of name is one of the role's, as in "distance_km".
func (r Role) InAnyWord(name string) bool {
	return !EndsInID(name) && slices.ContainsFunc(strings.Fields(Spell(name)), r.Has)
}

// Has reports whether name is one of the role's.
func (r Role) Has(name string) bool { return slices.Contains(r, Stem(name)) }

// Rank returns how telling name is of the role, from 0, or -1 if it is not at all.
// A name such as "edge_weight" counts by its last word, after all the plain ones.
func (r Role) Rank(name string) int {
	name = Stem(name)
	last := name[strings.LastIndexByte(name, ' ')+1:]
	rank := slices.Index(r, last)
	if rank >= 0 && last != name {
		rank += len(r)
	}
	return rank
}

var (
	wordStart    = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	nameEnding   = regexp.MustCompile(`( ?\d+| [ab])$`)
	genericWords = regexp.MustCompile(`( (id|ids|node|name|no|number))+$`)
	gluedID      = regexp.MustCompile(
		`^(user|item|node|movie|product|customer|order|session|doc|source|target|group)id$`)
)

// Spell returns the words of a name in lower case, with one space between them:
// "FromNodeId" and "from_node_id" are both "from node id".
func Spell(name string) string {
	// A file may have a million names, so each pattern is tried only where it can match.
	name = strings.TrimPrefix(name, "#")
	if strings.ContainsFunc(name, unicode.IsUpper) {
		name = wordStart.ReplaceAllString(name, "$1 $2")
	}
	isGap := func(r rune) bool { return unicode.IsSpace(r) || r == '_' || r == '-' }
	name = strings.Join(strings.FieldsFunc(strings.ToLower(name), isGap), " ")
	if strings.HasSuffix(name, "id") {
		name = gluedID.ReplaceAllString(name, "$1 id")
	}
	return name
}

// longestUsualName spares long cells the work of stem.
const longestUsualName = 40

// Stem returns what tells a name's role: "node" for "Node_1", "user" for "userId".
func Stem(name string) string {
	if len(name) > longestUsualName {
		return name
	}
	return genericWords.ReplaceAllString(nameEnding.ReplaceAllString(Spell(name), ""), "")
}

// IsNumbered reports whether name is one of a series, like "node1" or "id_b".
func IsNumbered(name string) bool { return nameEnding.MatchString(Spell(name)) }

// EndsInID reports whether name is like "id" or "patient_id".
func EndsInID(name string) bool {
	return len(name) <= longestUsualName && strings.HasSuffix(" "+Spell(name), " id")
}

// IsMeasure reports whether name is that of a weight, or of another number that belongs to a pair.
func IsMeasure(name string) bool {
	return !EndsInID(name) && measure.Rank(name) >= 0
}

// IsUsual reports whether name has any role.
func IsUsual(name string) bool { return usual.Has(name) || EndsInID(name) }

// IsUnnamed reports whether name is one that pandas or R leaves on a row index.
func IsUnnamed(name string) bool {
	return name == "" || name == "Unnamed: 0" || name == "__index_level_0__"
}
