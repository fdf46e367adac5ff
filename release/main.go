// Command release builds an archive and a Python wheel for each platform, and their checksums, in dist/.
//
//	go run ./release [OS/ARCH...]
//
// Run it at the top of a checkout. The version is the commit's tag, or else Go's pseudo-version.
// The wheels need hatchling, in the Python that EIGENPAIR_PYTHON names or else in python3.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const command = "./cmd/eigenpair"

var licenceName = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying|notice)`)

type platform struct {
	os, arch string
	static   bool // without MPI, whose loader needs glibc
}

var platforms = []platform{
	{"linux", "amd64", false}, {"linux", "amd64", true}, {"linux", "arm64", false}, {"linux", "arm64", true},
	{"darwin", "amd64", false}, {"darwin", "arm64", false}, {"windows", "amd64", false},
}

// goTool runs a go command for the platform, and returns what it printed.
func (p platform) goTool(verb string, args ...string) (string, error) {
	if p.static {
		args = slices.Insert(args, 0, "-tags=nompi")
	}
	cmd := exec.Command("go", slices.Insert(args, 0, verb)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch), os.Stderr
	out, err := cmd.Output()
	return string(out), err
}

// notices returns the licences of Go and of the modules that the binary holds.
func (p platform) notices() ([]byte, error) {
	const source = `{{if .Standard}}Go {{.Root}}{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Dir}}{{end}}`
	list, err := p.goTool("list", "-deps", "-f", source, command)
	if err != nil {
		return nil, err
	}
	var all bytes.Buffer
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(list))) {
		name, folder, _ := strings.Cut(strings.TrimSpace(line), " ")
		files, _ := fs.Glob(os.DirFS(folder), "*")
		files = slices.DeleteFunc(files, func(file string) bool { return !licenceName.MatchString(file) })
		if len(files) == 0 {
			return nil, fmt.Errorf("%s has no licence file", name)
		}
		for _, file := range files {
			text, err := os.ReadFile(filepath.Join(folder, file))
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(&all, "==== %s\n\n%s\n", name, text)
		}
	}
	return all.Bytes(), nil
}

// stage fills a folder with what the archive holds, and returns the version.
func (p platform) stage(folder string) (version string, err error) {
	if _, err := p.goTool("build", "-buildvcs=true", "-trimpath", "-ldflags=-s", "-o", folder, command); err != nil {
		return "", err
	}
	built, _ := filepath.Glob(filepath.Join(folder, "eigenpair*"))
	info, err := buildinfo.ReadFile(built[0])
	if err != nil {
		return "", err
	}
	notices, err := p.notices()
	err = errors.Join(err, os.WriteFile(filepath.Join(folder, "THIRD-PARTY.txt"), notices, 0o644))
	for _, name := range []string{"README.md", "LICENSE"} {
		text, readErr := os.ReadFile(name)
		err = errors.Join(err, readErr, os.WriteFile(filepath.Join(folder, name), text, 0o644))
	}
	return info.Main.Version, errors.Join(err, os.CopyFS(filepath.Join(folder, "docs"), os.DirFS("docs")))
}

// pack writes the files in the format that is usual on the platform, and returns its extension.
func (p platform) pack(w io.Writer, files fs.FS) (extension string, err error) {
	if p.os == "windows" {
		archive := zip.NewWriter(w)
		return ".zip", errors.Join(archive.AddFS(files), archive.Close())
	}
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	return ".tar.gz", errors.Join(archive.AddFS(files), archive.Close(), compressed.Close())
}

// checksum returns a file's line for sha256sum.
func checksum(name string, content []byte) string {
	return fmt.Sprintf("%x  %s\n", sha256.Sum256(content), name)
}

// release writes the platform's archive and any wheel, and returns their lines for sha256sum.
func (p platform) release(dist string) (string, error) {
	staging, err := os.MkdirTemp("", "eigenpair")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	staged := filepath.Join(staging, "eigenpair")
	version, err := p.stage(staged + string(filepath.Separator))
	if err != nil {
		return "", err
	}
	var archive bytes.Buffer
	extension, err := p.pack(&archive, os.DirFS(staging))
	if err != nil {
		return "", err
	}
	if p.static {
		extension = "_static" + extension
	}
	name := fmt.Sprintf("eigenpair_%s_%s_%s%s", version, p.os, p.arch, extension)
	sums := checksum(name, archive.Bytes())
	err = os.WriteFile(filepath.Join(dist, name), archive.Bytes(), 0o644)
	if err != nil || !p.hasWheel() {
		return sums, err
	}
	name, wheel, err := p.wheel(staged)
	if err != nil {
		return "", err
	}
	return sums + checksum(name, wheel), os.WriteFile(filepath.Join(dist, name), wheel, 0o644)
}

func main() {
	log.SetFlags(0)
	wanted := os.Args[1:]
	chosen := slices.DeleteFunc(platforms, func(p platform) bool {
		return len(wanted) > 0 && !slices.Contains(wanted, p.os+"/"+p.arch)
	})
	if len(chosen) == 0 {
		log.Fatalf("%q names no platform that is released, such as linux/amd64", wanted)
	}
	const dist = "dist"
	if err := os.MkdirAll(dist, 0o755); err != nil {
		log.Fatal(err)
	}
	var sums []byte
	for _, p := range chosen {
		line, err := p.release(dist)
		if err != nil {
			log.Fatalf("%s/%s: %v", p.os, p.arch, err)
		}
		fmt.Print(line)
		sums = append(sums, line...)
	}
	if err := os.WriteFile(filepath.Join(dist, "SHA256SUMS"), sums, 0o644); err != nil {
		log.Fatal(err)
	}
}
