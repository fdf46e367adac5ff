package dataset

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eigenpair/eigenpair/dataset/internal/grid"
)

// python runs a script in folder.
func python(t *testing.T, folder, script string, args ...string) {
	t.Helper()
	interpreter := os.Getenv("EIGENPAIR_PYTHON")
	if interpreter == "" {
		t.Skip("set EIGENPAIR_PYTHON to a Python that has numpy, scipy, pandas, pyarrow and gensim")
	}
	cmd := exec.CommandContext(t.Context(), interpreter, append([]string{"-c", script}, args...)...)
	cmd.Dir = folder
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestPythonOpensExports(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"v.csv", "v.tsv", "v.npy", "v.parquet", "v.vec"} {
		if err := WriteVectors(filepath.Join(folder, name), awkwardVectors, nil); err != nil {
			t.Fatal(err)
		}
	}
	want, err := json.Marshal(awkwardVectors)
	if err != nil {
		t.Fatal(err)
	}
	python(t, folder, `
import json, re, sys, numpy as np, pandas as pd, pyarrow.parquet as pq
from gensim.models import KeyedVectors

want = json.loads(sys.argv[1])
ids, values = want["IDs"], np.float32(want["Values"]).reshape(-1, 2)
defused = ["'" + i if re.match("'*[=@]", i) else i for i in ids]
sheet = lambda name, sep: pd.read_csv(name, sep=sep, dtype={"id": str}, keep_default_na=False)

stored = pq.read_table("v.parquet").to_pandas()
for table, names in (sheet("v.csv", ","), defused), (sheet("v.tsv", "\t"), defused), (stored, ids):
    assert list(table) == ["id", "f1", "f2", "label", "confidence"], list(table)
    assert list(table.id) == names, list(table.id)
    np.testing.assert_allclose(table[["f1", "f2"]], values, rtol=2e-7)
np.testing.assert_allclose(np.load("v.npy"), values, rtol=2e-7, strict=True)
assert list(sheet("v.ids.csv", ",").id) == defused
words = KeyedVectors.load_word2vec_format("v.vec")
assert words.index_to_key == [re.sub(r"\s", "_", i) for i in ids]
np.testing.assert_allclose(words.vectors, values, rtol=2e-7)
`, string(want))
}

func TestReadsWhatPythonWrites(t *testing.T) {
	folder := t.TempDir()
	python(t, folder, `
import decimal, os, uuid, numpy as np, pandas as pd, pyarrow as pa, pyarrow.parquet as pq, scipy.io, scipy.sparse

cube = np.arange(12).reshape(2, 3, 2)
for i, dtype in enumerate("u1 i1 <u2 >i2 i4 u4 i8 >u8 f2 f4 >f4 f8".split()):
    np.save(f"cube-c{i}.npy", cube.astype(dtype))
    np.save(f"cube-f{i}.npy", np.asfortranarray(cube.astype(dtype)))
np.save("names.npy", np.array(["cat", "émeu"]))

n = 3000
pairs = pa.table({"weight": [i % 7 + 1.5 for i in range(n)], "target": range(n),
                  "source": [f"s{i // 9}" for i in range(n)], "spare": [None if i % 5 else True for i in range(n)]})
for codec in "none snappy gzip brotli zstd lz4".split():
    for version in "1.0", "2.0":
        pq.write_table(pairs, f"pairs-{codec}{version}.parquet", compression=codec, data_page_version=version,
                       row_group_size=1100, data_page_size=2000)
pq.write_table(pairs, "pairs-delta.parquet", use_dictionary=False,
               column_encoding={"target": "DELTA_BINARY_PACKED", "source": "DELTA_BYTE_ARRAY",
                                "weight": "BYTE_STREAM_SPLIT"})
pq.write_table(pairs, "pairs-lengths.parquet", use_dictionary=False,
               column_encoding={"source": "DELTA_LENGTH_BYTE_ARRAY"})
os.mkdir("pairs-parts")
open("pairs-parts/_SUCCESS", "w").close()
for i, part in enumerate([pairs[:0], pairs[:100], pairs[100:]]):
    pq.write_table(part, f"pairs-parts/part-{i}.parquet")

pd.DataFrame({"x": [1.5, None], "hue": pd.Categorical(["red", None]), "on": [True, False], "n": [-1, 2]},
             index=["a", "b"]).to_parquet("table.parquet")
pq.write_table(pa.table({"id": pa.array([2**64 - 1], pa.uint64()), "embedding": [[0.5, 2.0]], "half": np.float16([1.5]),
                         "price": [decimal.Decimal("-1.25")]}), "lists.parquet")
pq.write_table(pa.table({"basket_id": ["t1", "t2", "t3"], "items": [["a", "b"], [], ["c"]]}), "baskets.parquet")
pq.write_table(pa.table({"id": pa.array([uuid.UUID(int=1).bytes], pa.uuid()), "text": ["Hi you"]}), "text.parquet")
scipy.io.mmwrite("graph.mtx", scipy.sparse.coo_array([[0, 2.5], [2.5, 1]]), symmetry="symmetric")
for layout in "csr", "csc", "coo":
    matrix = scipy.sparse.coo_array([[4, 0, 5], [0, 0, 6.5]]).asformat(layout)
    scipy.sparse.save_npz(f"sparse-{layout}.npz", matrix)
np.savez_compressed("cube-z.npz", cube)

frame = pd.DataFrame({"u": [1, 1, 2], "v": [7, 7, 8]})
frame.iloc[1:].to_parquet("slice.parquet")
frame.groupby(["u", "v"]).size().to_frame("times").to_parquet("grouped.parquet")
frame.to_parquet("keyed", partition_cols=["u"])
frame.to_json("frame.jsonl.bz2", orient="records", lines=True)

flags = pa.table({"on": [None if i % 101 == 0 else i // 13 % 2 == 0 for i in range(n)]})
lists = pa.table({"items": [[f"i{i + j}" for j in range(i % 4)] if i % 7 else None for i in range(n)]})
for version in "1.0", "2.0":
    pq.write_table(flags, f"flags-{version}.parquet", data_page_version=version)
    pq.write_table(lists, f"ragged-{version}.parquet", data_page_version=version, data_page_size=100,
                   write_batch_size=50, row_group_size=1100)
`)
	var pairs, flags, lists []string
	for i := range 3000 {
		pairs = append(pairs, fmt.Sprintf("s%d>%d:%d.5", i/9, i, i%7+1))
		flags = append(flags, "="+[]string{"", fmt.Sprint(1 - i/13%2)}[min(1, i%101)])
		for j := range i % 4 * min(1, i%7) {
			lists = append(lists, fmt.Sprintf("%d>i%d", i+1, i+j))
		}
	}
	for _, c := range []struct {
		pattern string
		read    reader
		want    string
	}{
		{"cube-*", asVectors, "0[0 1 2 3 4 5] | 1[6 7 8 9 10 11]"},
		{"names.npy", asLabels, "=cat | =émeu"},
		{"pairs-*", asPairs, strings.Join(pairs, " | ")},
		{"table.parquet", asTable, "x,hue[red],on,n | a[1.5 0 1 -1] | b[NaN NaN 0 2]"},
		{"lists.parquet", asTable, "embedding[0],embedding[1],half,price | 18446744073709551615[0.5 2 1.5 -1.25]"},
		{"baskets.parquet", asBaskets, "t1>a | t1>b | t3>c"},
		{"text.parquet", asText, "00000000-0000-0000-0000-000000000001>hi | 00000000-0000-0000-0000-000000000001>you"},
		{"sparse-*", asVectors, "0[4 0 5] | 1[0 0 6.5]"},
		{"slice.parquet", asTable, "u,v | 1[1 7] | 2[2 8]"},
		{"grouped.parquet", asPairs, "1>7:2 | 2>8:1"},
		{"keyed", asGroups, "1>7 | 1>7 | 2>8"},
		{"frame.jsonl.bz2", asPairs, "1>7 | 1>7 | 2>8"},
		{"flags-*", asLabels, strings.Join(flags, " | ")},
		{"ragged-*", asBaskets, strings.Join(lists, " | ")},
		{"graph.mtx", asPairs, "2>1:2.5 | 1>2:2.5 | 2>2:1"},
	} {
		paths, _ := filepath.Glob(filepath.Join(folder, c.pattern))
		if len(paths) == 0 {
			t.Errorf("no file matches %s", c.pattern)
		}
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) { fileCase{want: c.want}.verify(t, c.read, path) })
		}
	}
}

// Every line of these public data sets is data, but for the headers of tables and groups.
func TestRealData(t *testing.T) {
	folder := os.Getenv("EIGENPAIR_DATA")
	if folder == "" {
		t.Skip("set EIGENPAIR_DATA to the folder of public data sets")
	}
	for pattern, read := range map[string]reader{
		"pairs.tsv": asPairs, "labels.tsv": asLabels, "train.tsv": asLabels, "test.tsv": asLabels,
		"groups.tsv": asGroups, "table.csv": asTable,
	} {
		paths, _ := filepath.Glob(filepath.Join(folder, "*", pattern))
		for _, path := range paths {
			got, err := read(t.Context(), path, Options{})
			want := strings.Count(contentOf(t, path), "\n") - grid.OneIf(pattern == "groups.tsv")
			if rows := strings.Count(got, " | ") + 1; err != nil || rows != want {
				t.Errorf("%s: got %d rows and error %v, want %d", path, rows, err, want)
			}
		}
	}
	baskets, err := ReadBaskets(t.Context(), filepath.Join(folder, "groceries", "baskets.csv"), Options{})
	if err != nil || len(baskets.GroupIDs) != 9835 || len(baskets.ItemIDs) != 169 || len(baskets.Item) != 43367 {
		t.Errorf("groceries: got error %v, or the wrong counts", err)
	}
}
