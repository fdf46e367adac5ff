package report_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/eigenpair/eigenpair"
	"github.com/eigenpair/eigenpair/report"
)

func Example() {
	ctx := context.Background()
	triangles := &eigenpair.Pairs{
		IDs:    []string{"a", "b", "c", "x", "y", "z"},
		First:  []int32{0, 1, 2, 3, 4, 5, 2},
		Second: []int32{1, 2, 0, 4, 5, 3, 3},
	}
	model, err := eigenpair.Embed(ctx, triangles, eigenpair.EmbedOptions{K: 2})
	if err != nil {
		log.Fatal(err)
	}
	certificate, err := model.Certify(ctx, nil, eigenpair.CertifyOptions{})
	if err != nil {
		log.Fatal(err)
	}

	var page strings.Builder // or a file, or an HTTP response
	if err := report.Certificate(&page, certificate); err != nil {
		log.Fatal(err)
	}
	_, title, _ := strings.Cut(page.String(), "<title>")
	title, _, _ = strings.Cut(title, "</title>")
	fmt.Println(title)
	// Output: What holds for any task · eigenpair certificate
}
