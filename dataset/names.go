package dataset

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A role lists the usual names of one kind of column, the most telling first.
type role []string

var (
	sourceRole  = role(strings.Fields("source src from origin head citing follower sender parent first left"))
	targetRole  = role(strings.Fields("target dst dest destination tgt to tail cited followee recipient receiver child second right neighbor neighbour"))
	groupRole   = role(strings.Fields("group basket message document doc session order transaction invoice playlist user customer"))
	itemRole    = role(strings.Fields("item word token term product sku movie track song artist tag view"))
	weightRole  = role(strings.Fields("weight weights count counts frequency freq strength quantity qty rating similarity score value plays"))
	classRole   = role(strings.Fields("label labels class category community cluster topic target type"))
	textRole    = role(strings.Fields("text message body content sentence review comment tweet sms document description"))
	idRole      = role(strings.Fields("id node vertex key name index"))
	timeRole    = role(strings.Fields("timestamp time date datetime year"))
	measureRole = role(strings.Fields("wt distance dist probability prob amount correlation affinity"))
	answerRole  = role(strings.Fields("question answer"))

	// thingRole holds every name for a column of ids.
	thingRole = slices.Concat(idRole, itemRole, groupRole)
	usualRole = slices.Concat(thingRole, sourceRole, targetRole, weightRole, classRole, textRole, timeRole, answerRole)
)

// has reports whether name is one of the role's.
func (r role) has(name string) bool { return slices.Contains(r, stem(name)) }

// rank returns how telling name is of the role, from 0, or -1 if it is not at all.
// A name such as "edge_weight" counts by its last word, after all the plain ones.
func (r role) rank(name string) int {
	name = stem(name)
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
	gluedID      = regexp.MustCompile(`^(user|item|node|movie|product|customer|order|session|doc|source|target|group)id$`)
)

// spell returns the words of a name in lower case, with one space between them:
// "FromNodeId" and "from_node_id" are both "from node id".
func spell(name string) string {
	name = strings.ToLower(wordStart.ReplaceAllString(strings.TrimPrefix(name, "#"), "$1 $2"))
	words := strings.FieldsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || r == '_' || r == '-' })
	return gluedID.ReplaceAllString(strings.Join(words, " "), "$1 id")
}

// longestUsualName spares long cells the work of stem.
const longestUsualName = 40

// stem returns what tells a name's role: "node" for "Node_1", "user" for "userId".
func stem(name string) string {
	if len(name) > longestUsualName {
		return name
	}
	return genericWords.ReplaceAllString(nameEnding.ReplaceAllString(spell(name), ""), "")
}

// endsInID reports whether name is like "id" or "patient_id".
func endsInID(name string) bool {
	return len(name) <= longestUsualName && strings.HasSuffix(" "+spell(name), " id")
}

// isMeasure reports whether name is that of a weight, or of another number that belongs to a pair.
func isMeasure(name string) bool {
	return !endsInID(name) && (weightRole.rank(name) >= 0 || measureRole.rank(name) >= 0)
}

func isUsualName(name string) bool { return usualRole.has(name) || endsInID(name) }

// isUnnamed reports whether name is one that pandas or R leaves on a row index.
func isUnnamed(name string) bool {
	return name == "" || name == "Unnamed: 0" || name == "__index_level_0__"
}
