package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// hasWheel reports whether the platform's program goes into a wheel. For Linux that is the static one.
func (p platform) hasWheel() bool { return p.static || p.os != "linux" }

// wheel builds the Python package around a staged program, in that program's folder. See python/hatch_build.py.
func (p platform) wheel(staged string) (name string, content []byte, err error) {
	python := cmp.Or(os.Getenv("EIGENPAIR_PYTHON"), "python3")
	folder := filepath.Join(staged, "wheel")
	cmd := exec.Command(python, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder)
	cmd.Dir = "python"
	cmd.Env = append(os.Environ(), "EIGENPAIR_STAGED="+staged, "EIGENPAIR_PLATFORM="+p.os+"/"+p.arch)
	if said, err := cmd.CombinedOutput(); err != nil {
		return "", nil, fmt.Errorf("building the wheel with hatchling: %w\n%s", err, said)
	}
	built, err := os.ReadDir(folder)
	if err != nil {
		return "", nil, err
	}
	content, err = os.ReadFile(filepath.Join(folder, built[0].Name()))
	return built[0].Name(), content, err
}
