package cli

import "github.com/eigenpair/eigenpair/cmd/eigenpair/internal/reply"

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish"`
}

func (completionCommand) flagHelp() flagHelp {
	return flagHelp{
		"shell": "bash, zsh or fish.",
	}
}

func (completionCommand) Help() string {
	return "Example, for ~/.bashrc:\n\n\teval \"$(eigenpair completion bash)\""
}

// The shell runs eigenpair with COMP_LINE set, and it prints the candidates.
var completionScripts = map[string]string{
	"bash": "complete -o default -C eigenpair eigenpair",
	"zsh":  "autoload -U +X bashcompinit && bashcompinit && complete -o default -C eigenpair eigenpair",
	"fish": "complete -c eigenpair -a '(env COMP_LINE=(commandline -cp) eigenpair)'",
}

func (k *completionCommand) Run(c *console) error {
	script := completionScripts[k.Shell]
	return c.show(&reply.Completion{Script: script}, func(p *page) { p.line("%s", script) })
}
