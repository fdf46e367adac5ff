package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// flagHelp has the help of flags and arguments, by name. It stands apart from their tags, which cannot be wrapped.
type flagHelp map[string]string

// A helpful command has help for its own flags and arguments. The others are in sharedHelp.
type helpful interface {
	flagHelp() flagHelp
}

var sharedHelp = flagHelp{
	"on":         "Which side of a model of groups, baskets or text is meant.",
	"layer":      "The vectors of a trained model: backbone (default), head, or eigenfunctions (the head's, ordered).",
	"mpi":        "Share the work among the ranks that mpirun or srun starts.",
	"report":     "Write a report with plots.",
	"report-ids": "Show ids in the report, which otherwise has none.",
}

// addHelp gives each command's flags and arguments their help, unless a tag has.
func addHelp(parser *kong.Kong) error {
	for _, command := range parser.Model.Children {
		var own flagHelp
		if command, ok := command.Target.Interface().(helpful); ok {
			own = command.flagHelp()
		}
		for _, flag := range command.Flags {
			if slices.ContainsFunc(command.Positional, func(v *kong.Value) bool { return v.Name == flag.Name }) {
				flag.Help = readingHelp[flag.Name] // the command's own is for the argument
			}
		}
		for _, value := range valuesOf(command) {
			value.Help = cmp.Or(value.Help, own[value.Name], sharedHelp[value.Name], readingHelp[value.Name])
		}
	}
	return nil
}

// valuesOf lists a command's arguments and flags.
func valuesOf(command *kong.Node) []*kong.Value {
	values := slices.Clone(command.Positional)
	for _, flag := range command.Flags {
		values = append(values, flag.Value)
	}
	return values
}

// examples is the help of a command: some command lines that use it.
func examples(lines ...string) string {
	heading := "Examples:"
	if len(lines) == 1 {
		heading = "Example:"
	}
	return heading + "\n\n\t" + strings.Join(lines, "\n\t")
}
