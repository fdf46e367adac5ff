package dataset

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func BenchmarkReadPairs(b *testing.B) {
	for _, count := range []int{1_000_000, 10_000_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 2))
			var text strings.Builder
			for range count {
				fmt.Fprintf(&text, "user_%d\tuser_%d\n", random.IntN(count/10), random.IntN(count/10))
			}
			path := tempFile(b, "pairs.tsv", text.String())
			b.SetBytes(int64(text.Len()))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := ReadPairs(b.Context(), path, Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkReadWideTable(b *testing.B) {
	content := strings.Repeat(strings.Repeat("0,0,17,255,", 195)+"0,0,17,255\n", 70_000)
	path := tempFile(b, "pixels.csv", content)
	b.SetBytes(int64(len(content)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := ReadTable(b.Context(), path, Options{}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkWriteVectors(b *testing.B) {
	v := randomVectors(100_000, 64)
	for _, name := range []string{"v.csv", "v.npy", "v.parquet"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				export(b, name, v)
			}
		})
	}
}
