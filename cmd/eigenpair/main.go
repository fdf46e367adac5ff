// Command eigenpair makes embeddings from pairs, classifiers from a few labels, and
// certificates of how wrong those can be. Run "eigenpair demo" to see it work.
package main

import (
	"os"

	"github.com/eigenpair/eigenpair/cmd/eigenpair/internal/cli"
	"github.com/eigenpair/eigenpair/internal/budget"
)

func main() {
	budget.Enforce()
	os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
}
