package modelfile

import "strconv"

// Version is the format that is written. Raise it whenever an older release would misread a file,
// and add a migration from the one before.
const Version = 2

const (
	formatKey, formatName = "format", "eigenpair"
	versionKey            = "format_version"
	// AttachmentsKey lists the attachments, so that a reader can refuse one that it does not know.
	AttachmentsKey = "attachments"
	// WordRuleKey holds the version of the rule that split the words of a model of text.
	WordRuleKey = "word_rule"
)

// migrations[v] turns what a reader sees of a file of format v into format v + 1.
var migrations = map[int]func(r *Reader){1: fromFormat1}

// fromFormat1 adds the two keys that it lacks.
func fromFormat1(r *Reader) {
	r.Metadata[WordRuleKey] = "1"
	names := []string{}
	if r.Has("alignment") {
		names = append(names, "alignment")
	}
	if _, has := r.Metadata["probe"]; has {
		names = append(names, "probe")
	}
	r.Metadata[AttachmentsKey] = JSONText(names)
}

// migrate checks the file's format, and brings it up to the newest.
func (r *Reader) migrate() {
	switch version, err := strconv.Atoi(r.Metadata[versionKey]); {
	case r.Metadata[formatKey] != formatName || err != nil || version < 1:
		r.Fail("not an eigenpair model")
	case version > Version:
		r.Fail("written in format %d by a newer eigenpair; this one reads up to format %d", version, Version)
	default:
		for ; version < Version; version++ {
			migrations[version](r)
		}
	}
}
