package cli

import (
	"regexp"
	"strings"

	"github.com/eigenpair/eigenpair/internal/fault"
)

// irregularFlags has the library's names whose flag is not the name in lower case with dashes.
var irregularFlags = map[string]string{
	"K":   "-k",
	"N":   "-n",
	"ID":  "--id",
	"Job": "--mpi",

	"Header: HeaderPresent": "--header",
	"Header: HeaderAbsent":  "--no-header",

	"ReadPairs":   "--as pairs",
	"ReadGroups":  "--as groups",
	"ReadBaskets": "--as baskets",
	"ReadText":    "--as text",
	"ReadTable":   "--as table",
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// flagFor spells one of the library's options as a flag. The value may be empty.
func flagFor(name, value string) string {
	if flag, ok := irregularFlags[name+": "+value]; ok {
		return flag
	}
	flag, ok := irregularFlags[name]
	if !ok {
		flag = "--" + strings.ToLower(wordStart.ReplaceAllString(name, "$1-$2"))
	}
	if value == "" {
		return flag
	}
	return flag + " " + value
}

// withFlags returns a message of the library with flags in place of its options.
func withFlags(message string) string { return fault.Respell(message, flagFor) }

// withMarkedFlags keeps each flag and its value in backquotes, so that a caller can spell them in its own way.
func withMarkedFlags(message string) string {
	return fault.Respell(message, func(name, value string) string { return "`" + flagFor(name, value) + "`" })
}

// spell returns a message of the library as it is shown.
func (c *console) spell(message string) string {
	if c.caller != nil {
		return withMarkedFlags(message)
	}
	return withFlags(message)
}
