package dataset

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"

	"github.com/eigenpair/eigenpair"
)

func writeFolder(t *testing.T, files map[string][]byte) string {
	t.Helper()
	folder := t.TempDir()
	for name, content := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func encodeImage(encode func(io.Writer, image.Image) error, picture image.Image) []byte {
	var file bytes.Buffer
	if err := encode(&file, picture); err != nil {
		panic(err)
	}
	return file.Bytes()
}

func encodeJPEG(w io.Writer, m image.Image) error {
	return jpeg.Encode(w, m, &jpeg.Options{Quality: 100})
}

func painted(picture draw.Image, c color.Color) image.Image {
	draw.Draw(picture, picture.Bounds(), image.NewUniform(c), image.Point{}, draw.Src)
	return picture
}

func withPNGChunk(file []byte, at int, kind string, data []byte) []byte {
	body := append([]byte(kind), data...)
	chunk := binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), body...),
		crc32.ChecksumIEEE(body))
	return slices.Concat(file[:at], chunk, file[at:])
}

func mustReadImages(t *testing.T, path string, opts SampleOptions) (images *eigenpair.Images, notes string) {
	t.Helper()
	opts.Note = func(note string) { notes += note + "\n" }
	input, err := ReadSamples(t.Context(), path, opts)
	if err != nil {
		t.Fatal(err)
	}
	return input.(*eigenpair.Images), notes
}

func closeBytes(a, b []byte) bool {
	return slices.EqualFunc(a, b, func(x, y byte) bool { return max(x, y)-min(x, y) <= 2 })
}

func TestAMixedFolderLoadsEveryGoodImage(t *testing.T) {
	box := func(width, height int) image.Rectangle { return image.Rect(0, 0, width, height) }
	orange := color.RGBA{255, 102, 0, 255}
	photo := encodeImage(encodeJPEG, painted(image.NewRGBA(box(200, 150)), orange))
	paletted := painted(image.NewPaletted(box(16, 16), palette.WebSafe), orange)
	folder := writeFolder(t, map[string][]byte{
		"a/grey.png":    encodeImage(png.Encode, painted(image.NewGray(box(16, 40)), color.Gray{90})),
		"a/half.jpg":    photo[:len(photo)*3/4],
		"a/photo.JPG":   photo,
		"a/renamed.png": photo,
		"b/alpha.png":   encodeImage(png.Encode, painted(image.NewNRGBA(box(9, 9)), color.NRGBA{0, 0, 255, 51})),
		"b/deep/16.png": encodeImage(png.Encode, painted(image.NewRGBA64(box(33, 16)), orange)),
		"b/palette.gif": encodeImage(func(w io.Writer, m image.Image) error { return gif.Encode(w, m, nil) },
			paletted),
		"b/palette.png": encodeImage(png.Encode, paletted),
		"b/scan.tiff": encodeImage(func(w io.Writer, m image.Image) error { return tiff.Encode(w, m, nil) },
			painted(image.NewGray16(box(16, 16)), color.Gray{90})),
		"loose.bmp":      encodeImage(bmp.Encode, painted(image.NewRGBA(box(1, 1)), orange)),
		"empty.png":      nil,
		"notes.txt":      []byte("hello"),
		"phone.HEIC":     []byte("\x00\x00\x00\x18ftypheic"),
		"a/._photo.JPG":  []byte("resource fork"),
		".cache/tmp.jpg": photo,
	})
	if err := os.Symlink(folder, filepath.Join(folder, "b", "loop")); err != nil {
		t.Log("no links here:", err)
	}
	images, notes := mustReadImages(t, folder, SampleOptions{})
	ids := strings.Fields("a/grey.png a/photo.JPG a/renamed.png b/alpha.png b/deep/16.png " +
		"b/palette.gif b/palette.png b/scan.tiff loose.bmp")
	if !slices.Equal(images.IDs, ids) || images.Shape != (eigenpair.Shape{Height: 16, Width: 16, Channels: 3}) {
		t.Fatalf("read %v as %v", images.IDs, images.Shape)
	}
	for i, id := range ids {
		want, special := map[string][]byte{"a/grey.png": {90, 90, 90}, "b/scan.tiff": {90, 90, 90},
			"b/alpha.png": {204, 204, 255}}[id]
		if !special {
			want = []byte{255, 102, 0}
		}
		if got := images.Pixels[768*i:][:768]; !closeBytes(got, bytes.Repeat(want, 256)) {
			t.Errorf("%s starts with %v, want %v throughout", id, got[:3], want)
		}
	}
	for _, want := range []string{"2 images that cannot be decoded", `"a/half.jpg"`, `"empty.png"`,
		`JPEG or PNG: "phone.HEIC"`, `"notes.txt"`} {
		if !strings.Contains(notes, want) {
			t.Errorf("the notes lack %s:\n%s", want, notes)
		}
	}
	labels, err := ReadLabels(t.Context(), folder, Options{})
	if err != nil || len(labels) != 9 || labels[5] != (eigenpair.Label{ID: "b/deep/16.png", Class: "b"}) {
		t.Errorf("the labels are %v, %v", labels, err)
	}
}

func TestImagesAreTurnedUpright(t *testing.T) {
	// The upright picture is 1 2 3 above 4 5 6. These are its stored rows, as in the EXIF standard.
	stored := []string{"123/456", "321/654", "654/321", "456/123", "14/25/36", "36/25/14", "63/52/41", "41/52/63"}
	files := map[string][]byte{}
	for i, text := range stored {
		rows := strings.Split(text, "/")
		picture := image.NewGray(image.Rect(0, 0, len(rows[0]), len(rows)))
		for j, digit := range strings.Join(rows, "") {
			picture.Pix[j] = byte(40 * (digit - '0'))
		}
		big := []byte("MM\x00*\x00\x00\x00\x08\x00\x02" + "\x01\x00\x00\x03\x00\x00\x00\x01\x00\x07\x00\x00" +
			"\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(rune(i+1)) + "\x00\x00")
		little := []byte("II*\x00\x08\x00\x00\x00\x01\x00" + "\x12\x01\x03\x00\x01\x00\x00\x00" + string(rune(i+1)) +
			"\x00\x00\x00")
		photo := encodeImage(encodeJPEG, picture)
		files[fmt.Sprint(i+1, ".jpg")] = slices.Concat(photo[:2], []byte("\xff\xe1\x00\x05xmp\xff\xe1\x00"),
			[]byte{byte(8 + len(big))}, []byte("Exif\x00\x00"), big, photo[2:])
		files[fmt.Sprint(i+1, ".png")] = withPNGChunk(encodeImage(png.Encode, picture), 33, "eXIf", little)
		files[fmt.Sprint(i+1, ".tif")] = tiffFile(picture.Rect.Size(), picture.Pix, 0, [2]uint16{274, uint16(i + 1)})
	}
	images, _ := mustReadImages(t, writeFolder(t, files), SampleOptions{})
	if images.Shape != (eigenpair.Shape{Height: 2, Width: 3, Channels: 1}) || len(images.IDs) != 24 {
		t.Fatalf("read %v as %v", images.IDs, images.Shape)
	}
	for i, id := range images.IDs {
		if got := images.Pixels[6*i:][:6]; !closeBytes(got, []byte{40, 80, 120, 160, 200, 240}) {
			t.Errorf("%s is %v", id, got)
		}
	}
}

// tiffFile returns a grey picture whose tags may be changed or added to, with the offset of a next page.
func tiffFile(size image.Point, data []byte, next uint32, changes ...[2]uint16) []byte {
	values := map[uint16]uint16{
		256: uint16(size.X), 257: uint16(size.Y), 258: 8, 259: 1, 262: 1, 273: 8, 278: uint16(size.Y),
		279: uint16(len(data)),
	}
	for _, change := range changes {
		values[change[0]] = change[1]
	}
	order := binary.LittleEndian
	file := append(order.AppendUint32([]byte("II*\x00"), uint32(8+len(data))), data...)
	file = order.AppendUint16(file, uint16(len(values)))
	for _, tag := range slices.Sorted(maps.Keys(values)) {
		file = append(order.AppendUint16(file, tag), 3, 0, 1, 0, 0, 0) // one short
		file = order.AppendUint32(file, uint32(values[tag]))
	}
	return order.AppendUint32(file, next)
}

// faxFile returns a row of eight zeros in Group 4: one vertical code, and the end of the data.
func faxFile(photometric uint16) []byte {
	return tiffFile(image.Pt(8, 1), []byte{0x80, 0x08, 0x00, 0x80}, 0, [2]uint16{258, 1}, [2]uint16{259, 4},
		[2]uint16{262, photometric})
}

// lossyWebP is what libwebp makes of 16 × 16 pixels of white, at quality 100.
const lossyWebP = "\x52\x49\x46\x46\x26\x00\x00\x00\x57\x45\x42\x50\x56\x50\x38\x20\x1a\x00\x00\x00\x30\x01\x00" +
	"\x9d\x01\x2a\x10\x00\x10\x00\x00\x00\x00\x25\xa4\x00\x03\x70\x00\xfe\xff\xde\xdc\xf0\x00\x00"

func deepPNG(samples ...uint16) []byte {
	picture := image.NewGray16(image.Rect(0, 0, len(samples), 1))
	for x, sample := range samples {
		picture.SetGray16(x, 0, color.Gray16{sample})
	}
	return encodeImage(png.Encode, picture)
}

func TestLevelsAreThoseThatTheFileMeans(t *testing.T) {
	model := &eigenpair.Shape{Height: 1, Width: 2, Channels: 1}
	white := func(value float64) SampleOptions { return SampleOptions{Options: Options{White: value}, Shape: model} }
	for name, c := range map[string]struct {
		file []byte
		opts SampleOptions
		want []byte // the first pixels
		says string // in a note or, without pixels, in the error
	}{
		"white.webp":      {file: []byte(lossyWebP), want: []byte{255, 255, 255}},
		"white zeros.tif": {file: faxFile(0), want: []byte{255, 255}},
		"black zeros.tif": {file: faxFile(1), want: []byte{0, 0}},
		"pages.tif": {file: tiffFile(image.Pt(1, 1), []byte{9}, 9), want: []byte{9},
			says: "only the first page"},
		"12 bits.png":      {file: deepPNG(0, 161, 4095), want: []byte{0, 10, 255}, says: "`White: 4095`"},
		"16 bits.png":      {file: deepPNG(2570, 65535), opts: white(0), want: []byte{10, 255}},
		"new and dark.png": {file: deepPNG(0, 1000), opts: white(0), says: "`White: 1023` or `White: 65535`"},
		"new and told.png": {file: deepPNG(161, 5000), opts: white(4095), want: []byte{10, 255}},
		"8 bits.tif":       {file: faxFile(0), opts: white(9), says: "these have 8 bits"},
		"12 bits.npy":      {file: imageArray("<u2", "1, 1, 2", []uint16{161, 4095}), want: []byte{10, 255}},
		"floats.npy":       {file: imageArray("<f4", "1, 1, 2", []float32{0, 51}), says: "`White: 255`"},
		"floats told.npy":  {file: imageArray("<f4", "1, 1, 2", []float32{1, 0}), opts: white(255), want: []byte{1, 0}},
		"bits.npy":         {file: imageArray("<i8", "1, 1, 2", []int64{0, 1}), says: "`White: 1`"},
		"bits told.npy":    {file: imageArray("|u1", "1, 1, 2", []byte{0, 1}), opts: white(1), want: []byte{0, 255}},
		"table.csv": {file: []byte("1,2\n"), opts: SampleOptions{Options: Options{White: 1}},
			says: "is a table"},
	} {
		said := ""
		c.opts.Note = func(note string) { said += note }
		input, err := ReadSamples(t.Context(), tempFile(t, name, string(c.file)), c.opts)
		var got []byte
		if err != nil {
			said = err.Error()
		} else {
			got = input.(*eigenpair.Images).Pixels[:max(1, len(c.want))]
		}
		if !bytes.Equal(got, c.want) || !strings.Contains(said, c.says) {
			t.Errorf("%s: got %v and %q, want %v and %q", name, got, said, c.want, c.says)
		}
	}
}

func FuzzImage(f *testing.F) {
	for _, file := range [][]byte{faxFile(1), tiffFile(image.Pt(1, 1), []byte{9}, 9), []byte(lossyWebP),
		deepPNG(1, 2)} {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		config, _, err := image.DecodeConfig(bytes.NewReader(file))
		if err == nil && int64(config.Width)*int64(config.Height) > 1<<20 {
			t.Skip("too slow to decode")
		}
		images, err := ReadImage(t.Context(), bytes.NewReader(file), "fuzz", SampleOptions{Size: 4})
		if _, bad := errors.AsType[*eigenpair.InputError](err); !bad && (err != nil || len(images.Pixels) == 0) {
			t.Errorf("got %v, %v", images, err)
		}
	})
}

func TestShrinkingAveragesAndKeepsProportions(t *testing.T) {
	stripes := image.NewGray(image.Rect(0, 0, 512, 256))
	for i := range stripes.Pix {
		stripes.Pix[i] = byte(200 * (i % 2))
	}
	folder := writeFolder(t, map[string][]byte{"stripes.png": encodeImage(png.Encode, stripes)})
	for want, opts := range map[eigenpair.Shape]SampleOptions{
		{Height: 32, Width: 64, Channels: 1}: {},
		{Height: 5, Width: 10, Channels: 1}:  {Size: 10},
		{Height: 8, Width: 4, Channels: 3}:   {Shape: &eigenpair.Shape{Height: 8, Width: 4, Channels: 3}},
	} {
		images, _ := mustReadImages(t, folder, opts)
		if images.Shape != want || slices.Min(images.Pixels) < 90 || slices.Max(images.Pixels) > 110 {
			t.Errorf("got %v with values %d to %d, want %v", images.Shape, slices.Min(images.Pixels),
				slices.Max(images.Pixels), want)
		}
	}
}

func imageArray(dtype, shape string, values any) []byte {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }\n", dtype, shape)
	file, err := binary.Append(append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY"+"\x01\x00"),
		uint16(len(header))), header...), binary.LittleEndian, values)
	if err != nil {
		panic(err)
	}
	return file
}

func TestArraysOfImages(t *testing.T) {
	grey, colour := eigenpair.Shape{Height: 1, Width: 2, Channels: 1}, eigenpair.Shape{Height: 1, Width: 2, Channels: 3}
	want := []byte{0, 51, 102, 153, 204, 255}
	for name, c := range map[string]struct {
		file  []byte
		shape eigenpair.Shape
	}{
		"IDX":            {append([]byte{0, 0, 8, 3, 0, 0, 0, 3, 0, 0, 0, 1, 0, 0, 0, 2}, want...), grey},
		"channels last":  {imageArray("|u1", "1, 1, 2, 3", want), colour},
		"channels first": {imageArray("|u1", "1, 3, 1, 2", []byte{0, 153, 51, 204, 102, 255}), colour},
		"opaque":         {imageArray("|u1", "1, 1, 2, 4", []byte{0, 51, 102, 255, 153, 204, 255, 255}), colour},
		"fractions":      {imageArray("<f4", "3, 1, 2, 1", []float32{0, 0.2, 0.4, 0.6, 0.8, 1}), grey},
		"integers":       {imageArray("<i8", "3, 1, 2", []int64{0, 51, 102, 153, 204, 255}), grey},
		"16 bits":        {imageArray("<u2", "3, 1, 2", []uint16{0, 13107, 26214, 39321, 52428, 65535}), grey},
	} {
		images, _ := mustReadImages(t, filepath.Join(writeFolder(t, map[string][]byte{"f": c.file}), "f"),
			SampleOptions{})
		if images.Shape != c.shape || !slices.Equal(images.Pixels, want) || images.IDs[0] != "0" ||
			len(images.IDs) != 3/c.shape.Channels {
			t.Errorf("%s: got %+v", name, images)
		}
	}
}

func TestUnusableImagesAreRefused(t *testing.T) {
	huge := withPNGChunk([]byte("\x89PNG\r\n\x1a\n"), 8, "IHDR",
		[]byte{0, 0, 0x75, 0x30, 0, 0, 0x75, 0x30, 8, 2, 0, 0, 0})
	for _, c := range []struct {
		name, path string
		file       []byte
		size       int
		want       string
	}{
		{"huge.png", ".", huge, 0, `"huge.png" claims 30000 × 30000 pixels`},
		{"cut.png", ".", huge[:20], 0, `no image can be decoded: "cut.png"`},
		{"a.heic", ".", nil, 0, "converted to JPEG"},
		{"a.txt", ".", nil, 0, "holds no images"},
		{"a.png", ".", nil, 513, "from 1 to 512"},
		{"a.csv", "a.csv", []byte("1,2\n3,4\n"), 32, "this is a table"},
		{"a.npy", "a.npy", imageArray("<f4", "2, 1, 1", []float32{0, -1.5}), 0, `row 2: the value "-1.5"`},
		{"a.npy", "a.npy", imageArray("<f4", "1, 1, 1", []float32{float32(math.NaN())}), 0, "not a pixel's"},
		{"a.npy", "a.npy", imageArray("|u1", "1, 2, 2, 2", make([]byte, 8)), 0, "1, 3 or 4 channels"},
		{"a.npy", "a.npy", imageArray("|u1", "900, 28, 28", make([]byte, 8)), 0, "cut short"},
	} {
		_, err := ReadSamples(t.Context(), filepath.Join(writeFolder(t, map[string][]byte{c.name: c.file}), c.path),
			SampleOptions{Size: c.size})
		_, bad := err.(*eigenpair.InputError) //nolint:errorlint // it is not wrapped
		if !bad || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gives %v, want %q", c.name, err, c.want)
		}
	}
}

func TestAnImageFromMemoryIsReadAsItsFileIs(t *testing.T) {
	content := encodeImage(png.Encode, painted(image.NewRGBA(image.Rect(0, 0, 6, 4)), color.RGBA{R: 200, A: 255}))
	opts := SampleOptions{Shape: &eigenpair.Shape{Height: 2, Width: 2, Channels: 3}}
	got, err := ReadImage(t.Context(), bytes.NewReader(content), "upload", opts)
	if err != nil || got.IDs[0] != "upload" || !bytes.Equal(got.Pixels, bytes.Repeat([]byte{200, 0, 0}, 4)) {
		t.Errorf("got %v, %v", got, err)
	}
	_, err = ReadImage(t.Context(), bytes.NewReader(content[:40]), "upload", opts)
	if _, bad := errors.AsType[*eigenpair.InputError](err); !bad {
		t.Errorf("half an image: got %v", err)
	}
}
